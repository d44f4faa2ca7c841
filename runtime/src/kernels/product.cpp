#include "kernels/product.hpp"

#include <array>

namespace crosstorch::runtime {
namespace {

// Less work than this takes about as long as handing it to another thread.
constexpr double kSmallestTask = 100'000;
constexpr int kTasksPerThread = 8;

float dot(const float* left, const float* right, int64_t stride, int64_t count) {
  std::array<Floats, 2> sums{};
  int64_t index = 0;
  for (; stride == 1 && index + 2 * kLanes <= count; index += 2 * kLanes) {
    sums[0] += load(left + index) * load(right + index);
    sums[1] += load(left + index + kLanes) * load(right + index + kLanes);
  }
  const Floats both = sums[0] + sums[1];
  float sum = 0;
  for (int lane = 0; lane < kLanes; lane += 4) sum += (both[lane] + both[lane + 1]) + (both[lane + 2] + both[lane + 3]);
  for (; index < count; ++index) sum += left[index] * right[index * stride];
  return sum;
}

// Sets `Count` vectors of the output to the sum of the right matrix's rows, each times its factor.
template <int Count>
void add_rows(const float* factors, const Matrix& right, int64_t column, float* output) {
  std::array<Floats, Count> sums{};
  for (int64_t row = 0; row < right.rows; ++row) {
    const float* values = right.row(row) + column;
    for (int index = 0; index < Count; ++index) sums[index] += factors[row] * load(values + index * kLanes);
  }
  for (int index = 0; index < Count; ++index) store(output + column + index * kLanes, sums[index]);
}

}  // namespace

Matrix matrix_of(const Tensor& tensor, int64_t offset) {
  const size_t last = tensor.sizes.size() - 1;
  return {tensor.floats() + offset, tensor.sizes[last - 1], tensor.sizes[last], tensor.strides[last - 1],
          tensor.strides[last]};
}

void multiply_in_place(const Matrix& left, const Matrix& right, const Matrix& output) {
  for (int64_t row = 0; row < left.rows; ++row) {
    const float* factors = left.row(row);
    float* sums = output.row(row);
    int64_t column = 0;
    if (right.column_stride == 1) {
      for (; column + 8 * kLanes <= right.columns; column += 8 * kLanes) add_rows<8>(factors, right, column, sums);
      for (; column + kLanes <= right.columns; column += kLanes) add_rows<1>(factors, right, column, sums);
    }
    for (; column < right.columns; ++column) {
      sums[column] = dot(factors, right.data + column * right.column_stride, right.row_stride, right.rows);
    }
  }
}

void multiply_packed(const Matrix& left, const float* panels, const Matrix& output, Clamp clamp) {
  TileKernel kernel(left.rows, false);
  for (int64_t row = 0; row < left.rows; row += kernel.height()) {
    const int64_t rows = std::min(kernel.height(), left.rows - row);
    if (row > 0 && rows < kernel.height()) kernel = TileKernel(rows, false);
    kernel.multiply(rows, output.columns, left.columns, left.row(row), left.row_stride, panels, output.row(row),
                    output.row_stride, clamp);
  }
}

void multiply(Context& context, const Tensor& left, const PackedFilter& filter, const Tensor& output) {
  // The sums of this many tiles are still in the cache when the activation reads them.
  constexpr int64_t kTilesAtOnce = 16;
  const int64_t height = tallest_tile();
  for_each_part(context, filter, divide_up(left.sizes[1], height), [&](const ProductPart& part) {
    const Matrix inputs = matrix_of(left, part.group * left.strides[0]);
    Matrix sums = matrix_of(output, part.group * output.strides[0] + part.first);
    sums.columns = part.count;
    const int64_t end = std::min(part.end_tile * height, inputs.rows);
    for (int64_t row = part.first_tile * height; row < end; row += kTilesAtOnce * height) {
      const int64_t rows = std::min(kTilesAtOnce * height, end - row);
      multiply_packed(inputs.some_rows(row, rows), filter.panels(part.group, part.first), sums.some_rows(row, rows),
                      filter.clamp());
      filter.finish(part.group, part.first, part.count, sums.row(row), rows, sums.row_stride);
    }
  });
}

int64_t task_count(const Context& context, double multiplications) {
  if (context.threads.size() == 1) return 1;
  const double most = context.threads.size() * kTasksPerThread;
  return static_cast<int64_t>(std::clamp(multiplications / kSmallestTask, 1.0, most));
}

}  // namespace crosstorch::runtime
