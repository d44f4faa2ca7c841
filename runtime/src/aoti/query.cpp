// Reading a tensor's properties.
#include "aoti/status.hpp"
#include "base/error.hpp"

namespace crosstorch::runtime {
namespace {

template <typename Value>
int32_t give(Value value, Value* result) {
  *result = value;
  return 0;
}

int32_t give_entry(const Shape& entries, int64_t dim, int64_t* result) {
  return guarded([&] {
    const int64_t rank = std::ssize(entries);
    require(-rank <= dim && dim < rank, "the tensor has no such dimension");
    *result = entries[dim < 0 ? dim + rank : dim];
  });
}

}  // namespace

// NOLINTBEGIN(misc-use-internal-linkage): torch's headers declare these functions.
extern "C" {

int32_t aoti_torch_get_dim(Tensor* tensor, int64_t* result) { return give<int64_t>(std::ssize(tensor->sizes), result); }
int32_t aoti_torch_get_numel(Tensor* tensor, int64_t* result) { return give(tensor->numel(), result); }
int32_t aoti_torch_get_sizes(Tensor* tensor, int64_t** result) { return give(tensor->sizes.data(), result); }
int32_t aoti_torch_get_strides(Tensor* tensor, int64_t** result) { return give(tensor->strides.data(), result); }
int32_t aoti_torch_get_dtype(Tensor* tensor, int32_t* result) { return give(tensor->type, result); }
int32_t aoti_torch_get_storage_offset(Tensor* tensor, int64_t* result) { return give(tensor->offset, result); }
int32_t aoti_torch_get_device_type(Tensor* /*tensor*/, int32_t* result) { return give(0, result); }
int32_t aoti_torch_get_device_index(Tensor* /*tensor*/, int32_t* result) { return give(-1, result); }
int32_t aoti_torch_get_layout(Tensor* /*tensor*/, int32_t* result) { return give(0, result); }
int32_t aoti_torch_is_contiguous(Tensor* tensor, bool* result) { return give(tensor->is_contiguous(), result); }
int32_t aoti_torch_is_defined(Tensor* tensor, bool* result) { return give(tensor->storage != nullptr, result); }

int32_t aoti_torch_get_data_ptr(Tensor* tensor, void** result) {
  return guarded([&] { *result = tensor->data(); });
}

int32_t aoti_torch_get_storage_size(Tensor* tensor, int64_t* result) {
  return give(static_cast<int64_t>(tensor->storage == nullptr ? 0 : tensor->storage->size()), result);
}

int32_t aoti_torch_get_size(Tensor* tensor, int64_t dim, int64_t* result) {
  return give_entry(tensor->sizes, dim, result);
}

int32_t aoti_torch_get_stride(Tensor* tensor, int64_t dim, int64_t* result) {
  return give_entry(tensor->strides, dim, result);
}

}  // extern "C"
// NOLINTEND(misc-use-internal-linkage)
}  // namespace crosstorch::runtime
