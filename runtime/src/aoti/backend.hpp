// What runtime/src/model needs from the library that defines the aoti_torch_* functions. That library is either this
// runtime (backend.cpp) or libtorch (libtorch/backend.cpp). A failure throws a std::exception: Error for a known cause,
// or std::bad_alloc.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

struct AtenTensorOpaque;

namespace crosstorch::runtime {

struct HandleDeleter {
  void operator()(AtenTensorOpaque* tensor) const noexcept;
};
using Handle = std::unique_ptr<AtenTensorOpaque, HandleDeleter>;

struct TensorLayout {
  std::int32_t type;  // A value of c10::ScalarType.
  std::span<const std::int64_t> sizes;
  std::span<const std::int64_t> strides;
};

// A weight on memory that never changes, outlives the tensor and is followed by 64 readable bytes. Threads may use it
// at the same time. If the memory is a mapped file, its pages may be released once the weight is packed.
Handle weight_tensor(const void* data, const TensorLayout& layout, bool is_mapped);
// A state tensor on new memory, filled with zeros.
Handle state_tensor(const TensorLayout& layout);
// A tensor on the caller's memory.
Handle input_tensor(void* data, const TensorLayout& layout);

// Another handle of the same elements.
Handle share(AtenTensorOpaque* tensor);
// The same if the tensor is contiguous and owns its memory as a temporary, and otherwise a contiguous copy.
Handle contiguous_output(AtenTensorOpaque* tensor);

// These stay valid as long as the handle.
void* data_of(AtenTensorOpaque* tensor);
TensorLayout layout_of(AtenTensorOpaque* tensor);

// The threads, buffers and operators of one instance. It must be destroyed before the weights that it has used.
class Executor {
 public:
  // With 0 threads it takes as many as the affinity mask and the CPU quota allow.
  static std::unique_ptr<Executor> create(int threads);

  virtual ~Executor() = default;

  // Calls `work`, which may call the functions above, the aoti_torch_* functions and OpenMP's. If `work` throws because
  // an aoti_torch_* function failed, this throws the cause of that failure instead.
  virtual void run(const std::function<void()>& work) = 0;
};

}  // namespace crosstorch::runtime
