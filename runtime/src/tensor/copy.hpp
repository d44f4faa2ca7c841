// Copies of tensors. A `pool` in this file may be null.
#pragma once

#include "tensor/tensor.hpp"

namespace crosstorch::runtime {

// Broadcasts the source to the destination's sizes, and converts it to the destination's type.
void copy(const Tensor& destination, const Tensor& source);

Tensor contiguous_copy(BufferPool* pool, const Tensor& tensor);
// The tensor itself if it is contiguous, or else a copy.
Tensor contiguous(BufferPool* pool, const Tensor& tensor);
// The same, but also a copy if vector code must not read past the tensor's end.
Tensor padded_contiguous(BufferPool* pool, const Tensor& tensor);
// The tensor itself if it is padded and its last stride is 1, or else a contiguous copy.
Tensor padded_rows(BufferPool* pool, const Tensor& tensor);

}  // namespace crosstorch::runtime
