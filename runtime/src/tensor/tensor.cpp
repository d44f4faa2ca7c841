#include "tensor/tensor.hpp"

#include <algorithm>
#include <cstdint>

#include "base/error.hpp"

namespace crosstorch::runtime {
namespace {

// With signed or mixed operands, the built-in functions would need clang's own support library on 32-bit targets.
int64_t multiply_add(uint64_t left, uint64_t right, uint64_t addend) {
  uint64_t result = 0;
  const bool overflows =
      __builtin_mul_overflow(left, right, &result) || __builtin_add_overflow(result, addend, &result);
  require(!overflows && result <= INT64_MAX, "a tensor is too large", Cause::kOutOfMemory);
  return static_cast<int64_t>(result);
}

}  // namespace

int64_t element_size(int32_t type) {
  const ElementType* found = find_element_type(type);
  require(found != nullptr, "the element type is not supported", Cause::kUnsupported);
  return found->size;
}

size_t storage_size(const Shape& sizes, const Shape& strides, int64_t offset, int32_t type) {
  const auto is_negative = [](int64_t number) { return number < 0; };
  require(offset >= 0 && std::ranges::none_of(sizes, is_negative) && std::ranges::none_of(strides, is_negative),
          "a size, a stride or an offset is negative");
  int64_t elements = offset;
  if (std::ranges::count(sizes, 0) == 0) {
    ++elements;
    for (size_t dim = 0; dim < sizes.size(); ++dim) elements = multiply_add(sizes[dim] - 1, strides[dim], elements);
  }
  require(elements <= PTRDIFF_MAX / element_size(type), "a tensor is too large", Cause::kOutOfMemory);
  return elements * element_size(type);
}

Shape contiguous_strides(const Shape& sizes) {
  Shape strides(sizes.size(), 1);
  for (size_t dim = sizes.size(); dim-- > 1;) {
    strides[dim - 1] = multiply_add(strides[dim], std::max<int64_t>(sizes[dim], 1), 0);
  }
  return strides;
}

Tensor empty(BufferPool* pool, const Shape& sizes, int32_t type) {
  return empty_strided(pool, sizes, contiguous_strides(sizes), type);
}

Tensor empty_strided(BufferPool* pool, const Shape& sizes, const Shape& strides, int32_t type) {
  const size_t size = storage_size(sizes, strides, 0, type);
  return {std::make_shared<Storage>(Storage::Kind::kTemporary, pool, size), type, sizes, strides};
}

Tensor zeros(BufferPool* pool, const Shape& sizes) {
  const Tensor zero = empty(pool, {});
  *zero.floats() = 0;
  return zero.expand(sizes);
}

}  // namespace crosstorch::runtime

using crosstorch::runtime::require;

std::byte* AtenTensorOpaque::data() const {
  require(storage != nullptr, "a tensor is undefined");
  return storage->data() + offset * crosstorch::runtime::element_size(type);
}

float* AtenTensorOpaque::floats() const {
  require(type == crosstorch::runtime::type_float32, "only float32 is supported",
          crosstorch::runtime::Cause::kUnsupported);
  return reinterpret_cast<float*>(data());
}

int64_t AtenTensorOpaque::numel() const {
  // The product may wrap around before it meets a size of 0.
  uint64_t count = 1;
  for (const int64_t size : sizes) count *= size;
  return static_cast<int64_t>(count);
}

bool AtenTensorOpaque::is_contiguous() const {
  if (numel() == 0) return true;
  int64_t expected = 1;
  for (size_t dim = sizes.size(); dim-- > 0; expected *= sizes[dim]) {
    if (sizes[dim] != 1 && strides[dim] != expected) return false;
  }
  return true;
}

AtenTensorOpaque AtenTensorOpaque::view(const Shape& wanted) const {
  return {storage, type, wanted, crosstorch::runtime::contiguous_strides(wanted), offset};
}

AtenTensorOpaque AtenTensorOpaque::permute(const Shape& order) const {
  require(order.size() == sizes.size(), "a tensor has the wrong number of dimensions");
  AtenTensorOpaque result = *this;
  for (size_t dim = 0; dim < order.size(); ++dim) {
    result.sizes[dim] = sizes[order[dim]];
    result.strides[dim] = strides[order[dim]];
  }
  return result;
}

AtenTensorOpaque AtenTensorOpaque::expand(const Shape& wanted) const {
  require(wanted.size() >= sizes.size(), "the sizes of two tensors do not match");
  AtenTensorOpaque result{storage, type, wanted, Shape(wanted.size(), 0), offset};
  const size_t added = wanted.size() - sizes.size();
  for (size_t dim = 0; dim < sizes.size(); ++dim) {
    require(sizes[dim] == 1 || sizes[dim] == wanted[added + dim], "the sizes of two tensors do not match");
    if (sizes[dim] != 1) result.strides[added + dim] = strides[dim];
  }
  return result;
}

AtenTensorOpaque AtenTensorOpaque::unsqueeze(int dim) const {
  AtenTensorOpaque result = *this;
  result.sizes.insert(result.sizes.begin() + dim, 1);
  result.strides.insert(result.strides.begin() + dim, 0);
  return result;
}

AtenTensorOpaque AtenTensorOpaque::split(int dim, int64_t parts) const {
  AtenTensorOpaque result = unsqueeze(dim);
  result.sizes[dim] = parts;
  result.sizes[dim + 1] /= parts;
  result.strides[dim] = result.sizes[dim + 1] * strides[dim];
  return result;
}

AtenTensorOpaque AtenTensorOpaque::slice(int dim, int64_t first, int64_t count, int64_t step) const {
  AtenTensorOpaque result = *this;
  result.offset += first * strides[dim];
  result.sizes[dim] = count;
  result.strides[dim] *= step;
  return result;
}
