// backend.hpp over libtorch, in which a handle is a pointer to an at::Tensor on the heap.
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty_strided.h>
#include <ATen/ops/from_blob.h>
#include <c10/core/GradMode.h>
#include <c10/core/InferenceMode.h>
#include <c10/core/impl/LocalDispatchKeySet.h>

#include <string_view>

#include "base/error.hpp"
#include "executor.hpp"

// The cause of the calling thread's last failure in an aoti_torch_* function. Releases before 2.13 lack this function,
// and print the cause on standard error.
extern "C" [[gnu::weak]] const char* torch_exception_get_what_without_backtrace();

namespace crosstorch::runtime {
namespace {

at::Tensor& tensor_of(AtenTensorOpaque* handle) { return *reinterpret_cast<at::Tensor*>(handle); }

Handle handle_of(at::Tensor tensor) {
  return Handle(reinterpret_cast<AtenTensorOpaque*>(new at::Tensor(std::move(tensor))));
}

at::IntArrayRef array_of(std::span<const std::int64_t> values) { return {values.data(), values.size()}; }

at::TensorOptions options_of(const TensorLayout& layout) { return at::dtype(static_cast<at::ScalarType>(layout.type)); }

}  // namespace

void HandleDeleter::operator()(AtenTensorOpaque* tensor) const noexcept { delete &tensor_of(tensor); }

Handle weight_tensor(const void* data, const TensorLayout& layout, bool /*is_mapped*/) {
  return input_tensor(const_cast<void*>(data), layout);
}

Handle state_tensor(const TensorLayout& layout) {
  return handle_of(at::empty_strided(array_of(layout.sizes), array_of(layout.strides), options_of(layout)).zero_());
}

Handle input_tensor(void* data, const TensorLayout& layout) {
  return handle_of(at::from_blob(data, array_of(layout.sizes), array_of(layout.strides), options_of(layout)));
}

Handle share(AtenTensorOpaque* tensor) { return handle_of(tensor_of(tensor)); }

Handle contiguous_output(AtenTensorOpaque* tensor) {
  const at::Tensor& output = tensor_of(tensor);
  // The storage of a weight or an input is not resizable, and that of a state tensor has a second owner.
  const bool is_temporary = output.use_count() == 1 && output.storage().unique() && output.storage().resizable();
  if (is_temporary && output.is_contiguous() && !output.is_conj() && !output.is_neg()) return share(tensor);
  return handle_of(output.clone(at::MemoryFormat::Contiguous));
}

void* data_of(AtenTensorOpaque* tensor) { return tensor_of(tensor).data_ptr(); }

TensorLayout layout_of(AtenTensorOpaque* tensor) {
  const at::IntArrayRef sizes = tensor_of(tensor).sizes();
  const at::IntArrayRef strides = tensor_of(tensor).strides();
  return {static_cast<std::int32_t>(tensor_of(tensor).scalar_type()),
          {sizes.data(), sizes.size()},
          {strides.data(), strides.size()}};
}

void LibtorchExecutor::run(const std::function<void()>& work) {
  // The caller's modes must not reach the model: state that was made in inference mode could not be written outside it,
  // and autocast would give the generated code tensors of another type.
  const c10::InferenceMode ordinary_tensors(false);
  const c10::AutoGradMode no_gradients(false);
  const c10::impl::ExcludeDispatchKeyGuard no_autocast(c10::autocast_dispatch_keyset);
  try {
    work();
  } catch (const c10::Error& error) {
    throw Error(Cause::kModelFailed, error.what_without_backtrace());
  } catch (const std::runtime_error& error) {
    // The first text is that of generated/wrapper.hpp, and the second that of torch's own headers.
    const std::string_view text = error.what();
    const bool is_failed_call =
        text == "an operator of the model failed" || text.find("API call failed") != std::string_view::npos;
    if (!is_failed_call || &torch_exception_get_what_without_backtrace == nullptr) throw;
    throw Error(Cause::kModelFailed, torch_exception_get_what_without_backtrace());
  }
}

}  // namespace crosstorch::runtime
