// Creating, viewing, copying and deleting tensors.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "aoti/status.hpp"
#include "base/error.hpp"
#include "tensor/copy.hpp"

namespace crosstorch::runtime {
namespace {

Shape shape_of(const int64_t* entries, int64_t rank) { return {entries, entries + rank}; }

void require_cpu(int32_t device) { require(device == 0, "only the CPU is supported", Cause::kUnsupported); }

// A copy without gaps whose dimensions lie in memory in the same order as the original's.
Tensor clone(const Tensor& tensor) {
  Shape order(tensor.sizes.size());
  std::iota(order.begin(), order.end(), 0);
  if (std::ranges::count(tensor.strides, 0) == 0) {
    std::ranges::sort(order, std::less<>(), [&](int64_t dim) { return std::pair(-tensor.strides[dim], dim); });
  }
  Shape inverse(order.size());
  for (int64_t dim = 0; dim < std::ssize(order); ++dim) inverse[order[dim]] = dim;
  return contiguous_copy(current_pool(), tensor.permute(order)).permute(inverse);
}

// The same bytes as another type. If its size differs, so does the last dimension's.
Tensor view_as_type(const Tensor& tensor, int32_t type) {
  const int64_t old_size = element_size(tensor.type);
  const int64_t new_size = element_size(type);
  Tensor view = tensor;
  view.type = type;
  if (old_size == new_size) return view;
  require(!tensor.sizes.empty() && tensor.strides.back() == 1, "a view as another type needs a last stride of 1");
  const auto rescale = [&](int64_t& count) {
    require(count * old_size % new_size == 0, "a view as a larger type does not fit the tensor's layout");
    count = count * old_size / new_size;
  };
  std::for_each(view.strides.begin(), view.strides.end() - 1, rescale);
  rescale(view.sizes.back());
  rescale(view.offset);
  return view;
}

}  // namespace

// NOLINTBEGIN(misc-use-internal-linkage): torch's headers declare these functions.
extern "C" {

int32_t aoti_torch_empty_strided(int64_t rank, const int64_t* sizes, const int64_t* strides, int32_t type,
                                 int32_t device, int32_t /*device_index*/, Tensor** result) {
  return give_new(result, [&] {
    require_cpu(device);
    return empty_strided(current_pool(), shape_of(sizes, rank), shape_of(strides, rank), type);
  });
}

int32_t aoti_torch_create_tensor_from_blob_v2(void* data, int64_t rank, const int64_t* sizes, const int64_t* strides,
                                              int64_t offset, int32_t type, int32_t device, int32_t /*device_index*/,
                                              Tensor** result, int32_t layout, const uint8_t* /*metadata*/,
                                              int64_t /*metadata_size*/) {
  return give_new(result, [&] {
    require_cpu(device);
    require(layout == 0, "only the strided layout is supported", Cause::kUnsupported);
    Tensor tensor{nullptr, type, shape_of(sizes, rank), shape_of(strides, rank), offset};
    if (data == nullptr) return empty_strided(current_pool(), tensor.sizes, tensor.strides, type);
    const size_t size = storage_size(tensor.sizes, tensor.strides, offset, type);
    tensor.storage = std::make_shared<Storage>(Storage::Kind::kInput, data, size);
    return tensor;
  });
}

int32_t aoti_torch_create_tensor_from_blob(void* data, int64_t rank, const int64_t* sizes, const int64_t* strides,
                                           int64_t offset, int32_t type, int32_t device, int32_t device_index,
                                           Tensor** result) {
  return aoti_torch_create_tensor_from_blob_v2(data, rank, sizes, strides, offset, type, device, device_index, result,
                                               0, nullptr, 0);
}

int32_t aoti_torch_new_uninitialized_tensor(Tensor** result) {
  return give_new(result, [] { return Tensor{}; });
}

// NOLINTNEXTLINE(bugprone-reserved-identifier): torch chose the name.
int32_t aoti_torch__reinterpret_tensor(Tensor* tensor, int64_t rank, const int64_t* sizes, const int64_t* strides,
                                       int64_t added_offset, Tensor** result) {
  return give_new(result, [&] {
    return Tensor{tensor->storage, tensor->type, shape_of(sizes, rank), shape_of(strides, rank),
                  tensor->offset + added_offset};
  });
}

int32_t aoti_torch_as_strided(Tensor* tensor, const int64_t* sizes, const int64_t* strides, Tensor** result) {
  return aoti_torch__reinterpret_tensor(tensor, std::ssize(tensor->sizes), sizes, strides, 0, result);
}

int32_t aoti_torch_cpu_view_dtype(Tensor* tensor, int32_t type, Tensor** result) {
  return give_new(result, [&] { return view_as_type(*tensor, type); });
}

int32_t aoti_torch_new_tensor_handle(Tensor* tensor, Tensor** result) {
  return give_new(result, [&] { return *tensor; });
}

int32_t aoti_torch_assign_tensors_out(Tensor* tensor, Tensor** result) {
  return aoti_torch_new_tensor_handle(tensor, result);
}

int32_t aoti_torch_assign_tensors(Tensor* source, Tensor* destination) {
  return guarded([&] { *destination = Tensor(*source); });
}

int32_t aoti_torch_clone(Tensor* tensor, Tensor** result) {
  return give_new(result, [&] { return clone(*tensor); });
}

int32_t aoti_torch_clone_preserve_strides(Tensor* tensor, Tensor** result) {
  return give_new(result, [&] {
    Tensor same = empty_strided(current_pool(), tensor->sizes, tensor->strides, tensor->type);
    if (same.numel() != 0) std::memcpy(same.data(), tensor->data(), same.storage->size());
    return same;
  });
}

// NOLINTNEXTLINE(readability-identifier-naming): torch chose the name.
int32_t aoti_torch_copy_(Tensor* destination, Tensor* source, int32_t /*non_blocking*/) {
  return guarded([&] { copy(*destination, *source); });
}

int32_t aoti_torch_delete_tensor_object(Tensor* tensor) {
  delete tensor;
  return 0;
}

}  // extern "C"
// NOLINTEND(misc-use-internal-linkage)
}  // namespace crosstorch::runtime
