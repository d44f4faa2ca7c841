// A convolution as a product whose left rows are gathered through pointers to the input's pixels.
#include <algorithm>
#include <vector>

#include "kernels/product.hpp"
#include "kernels/window.hpp"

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

// Sets pointers[tap * height + row] for `rows` output pixels from `first` on, counted through all images. The rows of
// the tile beyond those repeat the last.
void point_at_pixels(const Window& window, const float* input, const float* zero, int64_t first, int64_t rows,
                     int64_t height, const float** pointers) {
  const Shape& in = window.input.sizes;
  const Shape& out = window.output.sizes;
  const auto [vertical, horizontal] = window.axes;
  const int64_t tap_rows = window.filter.sizes[2];
  const int64_t tap_columns = window.filter.sizes[3];
  const auto is_within = [](uint64_t position, uint64_t size) { return position < size; };
  int64_t x = first % out[2];
  int64_t y = first / out[2] % out[1];
  int64_t image = first / out[2] / out[1];
  for (int64_t row = 0; row < height; ++row) {
    const float** pointer = pointers + row;
    for (int64_t tap_row = 0; tap_row < tap_rows; ++tap_row) {
      const int64_t from_y = vertical.position(y, tap_row);
      const int64_t width = is_within(from_y, in[1]) ? in[2] : 0;
      const int64_t line = (image * in[1] + from_y) * in[2];
      for (int64_t tap_column = 0; tap_column < tap_columns; ++tap_column) {
        const int64_t from_x = horizontal.position(x, tap_column);
        pointer[(tap_row * tap_columns + tap_column) * height] =
            is_within(from_x, width) ? input + (line + from_x) * in[3] : zero;
      }
    }
    if (row + 1 >= rows || ++x < out[2]) continue;
    x = 0;
    if (++y < out[1]) continue;
    y = 0;
    ++image;
  }
}

}  // namespace

void convolve_dense(Context& context, const Window& window) {
  const PackedFilter filter(context, window.filter, window.bias, window.activation);
  const Tensor& output = window.output;
  const int64_t pixels = output.numel() / output.sizes[3];
  if (is_pointwise(window)) {
    multiply(context, window.input.view({pixels, filter.groups(), filter.inputs()}).permute({1, 0, 2}), filter,
             output.view({pixels, filter.groups(), filter.outputs()}).permute({1, 0, 2}));
    return;
  }
  const Tensor zero_pixel = empty(context.pool(), {filter.inputs()});
  float* zero = zero_pixel.floats();
  std::fill_n(zero, filter.inputs(), 0.0F);
  // The pixels of a tile must lie at equal distances in the output, so a tile does not cross from one run to the next.
  const bool is_one_run = output.is_contiguous();
  const int64_t run = is_one_run ? pixels : output.sizes[2];
  const int64_t stride = is_one_run ? output.sizes[3] : output.strides[2];
  const int64_t tiles_per_run = divide_up(run, tallest_tile());
  for_each_part(context, filter, pixels / run * tiles_per_run, [&](const ProductPart& part) {
    const TileKernel kernel(run, true);
    std::vector<const float*> pointers(filter.taps() * kernel.height());
    const float* input = window.input.floats();
    const float* panels = filter.panels(part.group, part.first);
    float* channels = output.floats() + part.group * filter.outputs() + part.first;
    for (int64_t tile = part.first_tile; tile < part.end_tile; ++tile) {
      const int64_t line = tile / tiles_per_run;
      const int64_t start = tile % tiles_per_run * kernel.height();
      const int64_t rows = std::min(kernel.height(), run - start);
      float* sums = channels + line / output.sizes[1] * output.strides[0] + line % output.sizes[1] * output.strides[1] +
                    start * stride;
      point_at_pixels(window, input, zero, line * run + start, rows, kernel.height(), pointers.data());
      kernel.multiply_indirect(rows, part.count, filter.inputs(), filter.taps(), pointers.data(),
                               part.group * filter.inputs(), zero, panels, sums, stride, filter.clamp());
      filter.finish(part.group, part.first, part.count, sums, rows, stride);
    }
  });
}

}  // namespace crosstorch::runtime
