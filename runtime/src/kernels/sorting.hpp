// Sorting and searching along the last dimension. NaN counts as the largest value. Each result is contiguous int64.
#pragma once

#include "tensor/tensor.hpp"

namespace crosstorch::runtime {

// The indices that sort each row. Equal values keep their order.
Tensor argsort_rows(BufferPool* pool, const Tensor& input, bool is_descending);

// The indices that sort the rows of a matrix as words are sorted. Equal rows keep their order.
Tensor argsort_lexically(BufferPool* pool, const Tensor& matrix);

// The indices of the `count` largest or smallest values of each row.
Tensor topk_rows(BufferPool* pool, const Tensor& input, int64_t count, bool is_largest, bool is_sorted);

// Where each value belongs in its row of `sorted`, or in its only row: before equal values, or after if `is_right`.
Tensor search_rows(BufferPool* pool, const Tensor& sorted, const Tensor& values, bool is_right);

}  // namespace crosstorch::runtime
