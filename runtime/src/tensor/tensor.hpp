// A tensor is a strided view of a storage. A `pool` in this file may be null.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/element_type.hpp"
#include "tensor/storage.hpp"

namespace crosstorch::runtime {

using Shape = std::vector<int64_t>;

// Throws for a code that is not in the table of element types.
int64_t element_size(int32_t type);

}  // namespace crosstorch::runtime

// torch's headers declare this name, and an AtenTensorHandle points to it.
struct AtenTensorOpaque {
  using Shape = crosstorch::runtime::Shape;

  std::shared_ptr<crosstorch::runtime::Storage> storage;  // Null for an undefined tensor.
  int32_t type = crosstorch::runtime::type_float32;
  Shape sizes;
  Shape strides;  // In elements, like the offset.
  int64_t offset = 0;

  std::byte* data() const;
  // Throws for any other type than float32.
  float* floats() const;
  int64_t numel() const;
  bool is_contiguous() const;

  // The same elements of a contiguous tensor, with other sizes.
  AtenTensorOpaque view(const Shape& wanted) const;
  AtenTensorOpaque permute(const Shape& order) const;
  // Broadcasts to these sizes.
  AtenTensorOpaque expand(const Shape& wanted) const;
  // Inserts a dimension of size 1.
  AtenTensorOpaque unsqueeze(int dim) const;
  // Divides a dimension into two, of which the first has the size `parts`.
  AtenTensorOpaque split(int dim, int64_t parts) const;
  // Keeps `count` indices of a dimension.
  AtenTensorOpaque slice(int dim, int64_t first, int64_t count, int64_t step = 1) const;
};

namespace crosstorch::runtime {

using Tensor = AtenTensorOpaque;

// The bytes that a storage needs for such a view of it. Throws if a size is negative or the result is too large.
size_t storage_size(const Shape& sizes, const Shape& strides, int64_t offset, int32_t type);

Shape contiguous_strides(const Shape& sizes);
Tensor empty(BufferPool* pool, const Shape& sizes, int32_t type = type_float32);
Tensor empty_strided(BufferPool* pool, const Shape& sizes, const Shape& strides, int32_t type);
// A float32 tensor whose elements all are one zero in memory.
Tensor zeros(BufferPool* pool, const Shape& sizes);

}  // namespace crosstorch::runtime
