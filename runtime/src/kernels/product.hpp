// Products of matrices, on which the linear layers, the convolutions and attention are built.
#pragma once

#include <algorithm>

#include "kernels/packed_filter.hpp"
#include "kernels/vector.hpp"

namespace crosstorch::runtime {

// With at most this many rows on the left, packing the right matrix takes longer than it saves.
inline constexpr int64_t kFewRows = 4;

// The strides are in elements.
struct Matrix {
  float* data;
  int64_t rows;
  int64_t columns;
  int64_t row_stride;
  int64_t column_stride = 1;

  float* row(int64_t index) const { return data + index * row_stride; }
  Matrix some_rows(int64_t first, int64_t count) const {
    return {row(first), count, columns, row_stride, column_stride};
  }
  Matrix transposed() const { return {data, columns, rows, column_stride, row_stride}; }
  // As the right side of a product.
  FilterView as_filter() const { return {data, {columns, 1, 1, rows}, {column_stride, 0, 0, row_stride}}; }
};

// The last two dimensions of a tensor, at an offset in elements.
Matrix matrix_of(const Tensor& tensor, int64_t offset = 0);

// In these three, the left matrix and the output have a column stride of 1. An addend has the strides of the output,
// and is added before the activation.

// Reads the right matrix where it is, and nothing past the end of either. It uses the calling thread.
void multiply_in_place(const Matrix& left, const Matrix& right, const Matrix& output);
// The left matrix is padded and has columns, and so has the output. It uses the calling thread.
void multiply_packed(const Matrix& left, const float* panels, const Matrix& output, Clamp clamp = kNoClamp,
                     const float* addend = nullptr);
// The left tensor is a padded [groups, rows, inputs], and the output is [groups, rows, outputs].
void multiply(Context& context, const Tensor& left, const PackedFilter& filter, const Tensor& output,
              const float* addend = nullptr);

// How many tasks to make of this many multiplications. Several for each thread even out cores of different speeds.
int64_t task_count(const Context& context, double multiplications);

// Some tiles of rows and some outputs of one group.
struct ProductPart {
  int64_t group;
  int64_t first_tile;
  int64_t end_tile;
  int64_t first;
  int64_t count;
};

// The parts of a product whose rows make `tiles` tiles. The inputs of a part's rows stay in the level 2 cache.
class ProductParts {
 public:
  ProductParts(const Context& context, const PackedFilter& filter, int64_t tiles);

  // Each task computes some consecutive parts.
  EvenSplit tasks() const;
  ProductPart operator[](int64_t index) const;

 private:
  const PackedFilter& filter_;
  int64_t wanted_;
  EvenSplit tiles_{1, 1};
  EvenSplit panels_{1, 1};
};

// Divides a product whose rows make `tiles` tiles among the threads.
template <typename Compute>
void for_each_part(Context& context, const PackedFilter& filter, int64_t tiles, const Compute& compute) {
  const ProductParts parts(context, filter, tiles);
  const EvenSplit tasks = parts.tasks();
  context.threads.run(tasks.parts(), [&](int64_t task) {
    for (int64_t part = tasks.start(task); part < tasks.start(task + 1); ++part) compute(parts[part]);
  });
}

// Calls multiply(first, count, panels, prefetch) for each slice of the columns. A slice's panels stay in the cache for
// all tiles of rows, and meanwhile those load the next slice.
template <typename Multiply>
void for_each_slice(int64_t tiles, int64_t columns, const float* panels, int64_t panel_floats,
                    const Multiply& multiply) {
  constexpr int64_t kFloatsAtOnce = 8 * 1024;
  const int64_t width = product_panel_shape().width;
  const int64_t panels_at_once = std::max<int64_t>(1, kFloatsAtOnce / panel_floats);
  const uintptr_t step = std::min(kCacheLine, divide_up(kPrefetchInterval * width * int64_t{sizeof(float)}, tiles));
  for (int64_t first = 0; first < columns; first += panels_at_once * width) {
    const float* slice = panels + first / width * panel_floats;
    const int64_t count = std::min(panels_at_once * width, columns - first);
    const auto start = reinterpret_cast<uintptr_t>(slice);
    const uintptr_t bytes = panels_at_once * panel_floats * sizeof(float);
    multiply(first, count, slice, first + count == columns ? Prefetch{start, 0} : Prefetch{start + bytes, step});
  }
}

}  // namespace crosstorch::runtime
