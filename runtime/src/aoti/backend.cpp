#include "aoti/backend.hpp"

#include <cstring>
#include <utility>

#include "aoti/status.hpp"
#include "base/error.hpp"
#include "platform/cores.hpp"
#include "tensor/copy.hpp"

namespace crosstorch::runtime {
namespace {

// `memory` is a pointer to borrow, or a pool.
template <typename Memory>
Handle tensor_on(Storage::Kind kind, Memory memory, const TensorLayout& layout) {
  const Shape sizes(layout.sizes.begin(), layout.sizes.end());
  const Shape strides(layout.strides.begin(), layout.strides.end());
  const size_t size = storage_size(sizes, strides, 0, layout.type);
  return Handle(new Tensor{std::make_shared<Storage>(kind, memory, size), layout.type, sizes, strides});
}

class PoolExecutor final : public Executor {
 public:
  explicit PoolExecutor(int threads) : context_(threads) {}

  void run(const std::function<void()>& work) override {
    const ThreadScope scope(&context_);
    context_.failure = nullptr;
    try {
      work();
    } catch (...) {
      if (context_.failure) std::rethrow_exception(std::exchange(context_.failure, nullptr));
      throw;
    }
    context_.buffers->trim();
  }

 private:
  Context context_;
};

}  // namespace

void HandleDeleter::operator()(Tensor* tensor) const noexcept { delete tensor; }

Handle weight_tensor(const void* data, const TensorLayout& layout, bool is_mapped) {
  return tensor_on(is_mapped ? Storage::Kind::kMappedWeight : Storage::Kind::kWeight, const_cast<void*>(data), layout);
}

Handle state_tensor(const TensorLayout& layout) {
  Handle state = tensor_on(Storage::Kind::kState, static_cast<BufferPool*>(nullptr), layout);
  std::memset(state->data(), 0, state->storage->size());
  return state;
}

Handle input_tensor(void* data, const TensorLayout& layout) { return tensor_on(Storage::Kind::kInput, data, layout); }

Handle share(Tensor* tensor) { return Handle(new Tensor(*tensor)); }

Handle contiguous_output(Tensor* tensor) {
  require(tensor->storage != nullptr, "an output is undefined");
  const bool is_own = tensor->storage->kind() == Storage::Kind::kTemporary;
  return Handle(new Tensor(is_own ? contiguous(current_pool(), *tensor) : contiguous_copy(current_pool(), *tensor)));
}

void* data_of(Tensor* tensor) { return tensor->data(); }

TensorLayout layout_of(Tensor* tensor) { return {tensor->type, tensor->sizes, tensor->strides}; }

std::unique_ptr<Executor> Executor::create(int threads) {
  require(threads >= 0, "the number of threads is negative", Cause::kBadArgument);
  return std::make_unique<PoolExecutor>(threads == 0 ? usable_cores() : threads);
}

}  // namespace crosstorch::runtime
