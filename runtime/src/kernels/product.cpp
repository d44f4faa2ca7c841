#include "kernels/product.hpp"

#include <array>

namespace crosstorch::runtime {
namespace {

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

void multiply_packed(const Matrix& left, const float* panels, const Matrix& output, Clamp clamp, const float* addend) {
  const TileKernel kernel(left.rows, false);
  // A last tile of one or two rows would take almost as long as a whole one.
  const EvenSplit tiles(left.rows, divide_up(left.rows, kernel.height()));
  const int64_t panel_floats = floats_per_panel({nullptr, {1, 1, 1, left.columns}, {}}, product_panel_shape());
  for_each_slice(tiles.parts(), output.columns, panels, panel_floats,
                 [&](int64_t first, int64_t count, const float* slice, Prefetch prefetch) {
                   kernel.multiply(tiles, count, left.columns, left.data, left.row_stride, slice, output.data + first,
                                   output.row_stride, clamp, {addend == nullptr ? nullptr : addend + first, prefetch});
                 });
}

void multiply(Context& context, const Tensor& left, const PackedFilter& filter, const Tensor& output,
              const float* addend) {
  const EvenSplit tiles(left.sizes[1], divide_up(left.sizes[1], tallest_tile()));
  for_each_part(context, filter, tiles.parts(), [&](const ProductPart& part) {
    const int64_t row = tiles.start(part.first_tile);
    const int64_t rows = tiles.start(part.end_tile) - row;
    const int64_t place = part.group * output.strides[0] + row * output.strides[1] + part.first;
    const Matrix sums = {output.floats() + place, rows, part.count, output.strides[1]};
    multiply_packed(matrix_of(left, part.group * left.strides[0]).some_rows(row, rows),
                    filter.panels(part.group, part.first), sums, filter.clamp(),
                    addend == nullptr ? nullptr : addend + place);
    filter.finish(part.group, part.first, part.count, sums.data, rows, sums.row_stride);
  });
}

ProductParts::ProductParts(const Context& context, const PackedFilter& filter, int64_t tiles) : filter_(filter) {
  constexpr int64_t kInputFloatsAtOnce = 32 * 1024;
  // With fewer tiles, a part would wait for its weights. With more, its sums would leave the cache before the
  // activation.
  constexpr int64_t kFewestTiles = 8;
  constexpr int64_t kMostTiles = 32;
  const int64_t threads = context.threads.size();
  const int64_t rows = tiles * tallest_tile();
  const int64_t weights = filter.groups() * filter.outputs() * filter.taps() * filter.inputs();
  wanted_ = task_count(context, static_cast<double>(rows) * static_cast<double>(weights));
  const int64_t for_each_group = divide_up(wanted_, filter.groups());
  const int64_t panels = divide_up(filter.outputs(), filter.panel_width());
  const int64_t fitting = kInputFloatsAtOnce / (tallest_tile() * filter.inputs());
  int64_t blocks = divide_up(tiles, std::clamp(fitting, kFewestTiles, kMostTiles));
  // A thread that has rows of its own finds them in its cache, but it reads all weights.
  if (for_each_group > 1 && (tiles >= kFewestTiles * threads || panels < threads)) {
    const int64_t most = panels < threads ? tiles : tiles / (2 * kFewestTiles);
    blocks = std::min(tiles, round_up(std::max(blocks, std::min(for_each_group, most)), threads));
  }
  const int64_t each = divide_up(for_each_group, blocks);
  const int64_t ranges = each == 1 || blocks % threads == 0 ? each : round_up(each, threads);
  tiles_ = {tiles, blocks};
  panels_ = {panels, std::min(panels, ranges)};
}

EvenSplit ProductParts::tasks() const {
  const int64_t parts = filter_.groups() * tiles_.parts() * panels_.parts();
  return {parts, parts < 4 * wanted_ && wanted_ > 1 ? parts : wanted_};
}

ProductPart ProductParts::operator[](int64_t index) const {
  const int64_t range = index % panels_.parts();
  const int64_t block = index / panels_.parts() % tiles_.parts();
  const int64_t first = panels_.start(range) * filter_.panel_width();
  return {index / panels_.parts() / tiles_.parts(), tiles_.start(block), tiles_.start(block + 1), first,
          std::min(panels_.size(range) * filter_.panel_width(), filter_.outputs() - first)};
}

int64_t task_count(const Context& context, double multiplications) {
  // Less work than this takes about as long as handing it to another thread.
  constexpr double kSmallestTask = 100'000;
  // A task starts without its data in the cache, so a thread gets several only if they are this large.
  constexpr double kLargeTask = 3'000'000;
  constexpr double kMostPerThread = 4;
  const int64_t threads = context.threads.size();
  const double share = multiplications / static_cast<double>(threads);
  if (threads == 1) return 1;
  if (share < kSmallestTask) return static_cast<int64_t>(std::max(1.0, multiplications / kSmallestTask));
  return threads * static_cast<int64_t>(std::clamp(share / kLargeTask, 1.0, kMostPerThread));
}

}  // namespace crosstorch::runtime
