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

// In these three, the left matrix and the output have a column stride of 1.

// Reads the right matrix where it is, and nothing past the end of either. It uses the calling thread.
void multiply_in_place(const Matrix& left, const Matrix& right, const Matrix& output);
// The left matrix is padded and has columns, and so has the output. It uses the calling thread.
void multiply_packed(const Matrix& left, const float* panels, const Matrix& output, Clamp clamp = kNoClamp);
// The left tensor is a padded [groups, rows, inputs], and the output is [groups, rows, outputs].
void multiply(Context& context, const Tensor& left, const PackedFilter& filter, const Tensor& output);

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

// Divides a product whose rows make `tiles` tiles among the threads.
template <typename Compute>
void for_each_part(Context& context, const PackedFilter& filter, int64_t tiles, const Compute& compute) {
  const int64_t weights = filter.groups() * filter.outputs() * filter.taps() * filter.inputs();
  const int64_t wanted =
      task_count(context, static_cast<double>(tiles * tallest_tile()) * static_cast<double>(weights));
  // The outputs are divided further than the cache needs only if the rows are too few.
  const int64_t for_threads = divide_up(filter.outputs(), divide_up(wanted, filter.groups() * tiles));
  const int64_t step = std::min(filter.outputs_per_slice(), round_up(for_threads, filter.panel_width()));
  const int64_t slices = divide_up(filter.outputs(), step);
  const int64_t blocks = std::min(tiles, divide_up(wanted, filter.groups() * slices));
  const int64_t parts = filter.groups() * slices * blocks;
  const int64_t tasks = std::min(parts, wanted);
  context.threads.run(tasks, [&](int64_t task) {
    for (int64_t part = parts * task / tasks; part < parts * (task + 1) / tasks; ++part) {
      const int64_t block = part % blocks;
      const int64_t first = part / blocks % slices * step;
      compute(ProductPart{part / blocks / slices, tiles * block / blocks, tiles * (block + 1) / blocks, first,
                          std::min(step, filter.outputs() - first)});
    }
  });
}

}  // namespace crosstorch::runtime
