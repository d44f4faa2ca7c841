// A convolution as a product whose left rows are gathered through pointers to the input's pixels.
#include <algorithm>
#include <vector>

#include "kernels/patch_convolution.hpp"
#include "kernels/product.hpp"
#include "kernels/window.hpp"
#include "kernels/winograd.hpp"

namespace crosstorch::runtime {
namespace {

bool is_pointwise(const Window& window) {
  for (int axis = 0; axis < 2; ++axis) {
    const WindowAxis& along = window.axes[axis];
    if (window.filter.sizes[2 + axis] != 1 || along.start != 0 || along.stride != 1) return false;
    if (window.input.sizes[1 + axis] != window.output.sizes[1 + axis]) return false;
  }
  return window.output.is_contiguous();
}

// Sets pointers[tap * height + row] for `rows` output pixels from `first` on. The rows of the tile beyond those repeat
// the last.
void point_at_pixels(const Window& window, const float* input, const float* zero, int64_t first, int64_t rows,
                     int64_t height, const float** pointers) {
  const Shape& in = window.input.sizes;
  const auto [vertical, horizontal] = window.axes;
  const int64_t tap_rows = window.filter.sizes[2];
  const int64_t tap_columns = window.filter.sizes[3];
  const auto is_within = [](uint64_t position, uint64_t size) { return position < size; };
  OutputPixel pixel(window.output.sizes, first);
  for (int64_t row = 0; row < height; ++row) {
    const float** pointer = pointers + row;
    for (int64_t tap_row = 0; tap_row < tap_rows; ++tap_row) {
      const int64_t from_y = vertical.position(pixel.y, tap_row);
      const int64_t width = is_within(from_y, in[1]) ? in[2] : 0;
      const int64_t line = (pixel.image * in[1] + from_y) * in[2];
#pragma clang loop unroll(disable) vectorize(disable)
      for (int64_t tap_column = 0; tap_column < tap_columns; ++tap_column) {
        const int64_t from_x = horizontal.position(pixel.x, tap_column);
        pointer[(tap_row * tap_columns + tap_column) * height] =
            is_within(from_x, width) ? input + (line + from_x) * in[3] : zero;
      }
    }
    if (row + 1 < rows) pixel.advance(window.output.sizes);
  }
}

// Where a tile starts in the output, and its rows.
struct TilePlace {
  int64_t start;
  int64_t rows;
};

void convolve_through_pointers(Context& context, const Window& window, const PackedFilter& filter) {
  const Tensor zero = empty(context.pool(), {filter.inputs()});
  std::fill_n(zero.floats(), filter.inputs(), 0.0F);
  const Tensor& output = window.output;
  const int64_t pixels = output.numel() / output.sizes[3];
  // The pixels of a tile must lie at equal distances in the output, so a tile does not cross from one run to the next.
  const bool is_one_run = output.is_contiguous();
  const int64_t run = is_one_run ? pixels : output.sizes[2];
  const int64_t stride = is_one_run ? output.sizes[3] : output.strides[2];
  const EvenSplit tiles(run, divide_up(run, tallest_tile()));
  for_each_part(context, filter, pixels / run * tiles.parts(), [&](const ProductPart& part) {
    const TileKernel kernel(run, true);
    const int64_t per_tile = filter.taps() * kernel.height();
    std::vector<TilePlace> places(part.end_tile - part.first_tile);
    std::vector<const float*> pointers(places.size() * per_tile);
    const float* input = window.input.floats() + part.group * filter.inputs();
    for (int64_t index = 0; index < std::ssize(places); ++index) {
      const int64_t line = (part.first_tile + index) / tiles.parts();
      const int64_t tile = (part.first_tile + index) % tiles.parts();
      point_at_pixels(window, input, zero.floats(), line * run + tiles.start(tile), tiles.size(tile), kernel.height(),
                      &pointers[index * per_tile]);
      const int64_t start = line / output.sizes[1] * output.strides[0] + line % output.sizes[1] * output.strides[1];
      places[index] = {start + tiles.start(tile) * stride + part.group * filter.outputs() + part.first,
                       tiles.size(tile)};
    }
    float* sums = output.floats();
    const auto multiply = [&](int64_t first, int64_t count, const float* panels, Prefetch prefetch) {
      const int64_t inputs = filter.taps() * filter.inputs() * (count / filter.panel_width());
      for (int64_t index = 0; index < std::ssize(places); ++index, prefetch = prefetch.after(inputs)) {
        const auto [start, rows] = places[index];
        kernel.multiply_indirect(rows, count, filter.inputs(), filter.taps(), &pointers[index * per_tile], panels,
                                 sums + start + first, stride, filter.clamp(),
                                 {window.addend == nullptr ? nullptr : window.addend + start + first, prefetch});
      }
    };
    for_each_slice(std::ssize(places), part.count, filter.panels(part.group, part.first), filter.panel_floats(),
                   multiply);
    for (const auto [start, rows] : places)
      filter.finish(part.group, part.first, part.count, sums + start, rows, stride);
  });
}

}  // namespace

void convolve_dense(Context& context, const Window& window) {
  const PackedFilter filter(context, window.filter, window.bias, window.activation);
  const int64_t pixels = window.output.numel() / window.output.sizes[3];
  if (is_pointwise(window)) {
    multiply(context, window.input.view({pixels, filter.groups(), filter.inputs()}).permute({1, 0, 2}), filter,
             window.output.view({pixels, filter.groups(), filter.outputs()}).permute({1, 0, 2}), window.addend);
  } else if (has_few_channels(window)) {
    convolve_patches(context, window, filter);
  } else if (!try_winograd(context, window, filter)) {
    convolve_through_pointers(context, window, filter);
  }
}

}  // namespace crosstorch::runtime
