#include "kernels/patch_convolution.hpp"

#include <algorithm>

#include "kernels/product.hpp"

namespace crosstorch::runtime {
namespace {

// Copies the inputs of the output pixels from `first` on. It may write up to a vector past the last row.
void copy_patches(const Window& window, int64_t first, const Matrix& patches) {
  const int64_t height = window.input.sizes[1];
  const int64_t width = window.input.sizes[2];
  const int64_t channels = window.input.sizes[3];
  const int64_t rows = window.filter.sizes[2];
  const int64_t columns = window.filter.sizes[3];
  const int64_t length = columns * channels;
  const auto [vertical, horizontal] = window.axes;
  const float* input = window.input.floats();
  float* to = patches.data;
  OutputPixel pixel(window.output.sizes, first);
  for (int64_t left = patches.rows; left > 0; --left, pixel.advance(window.output.sizes)) {
    const int64_t x = horizontal.position(pixel.x, 0);
    const int64_t y = vertical.position(pixel.y, 0);
    int64_t from = ((pixel.image * height + y) * width + x) * channels;
    const bool is_inside = x >= 0 && x + columns <= width && y >= 0 && vertical.position(pixel.y, rows - 1) < height;
    for (int64_t row = 0; row < rows; ++row, to += length, from += vertical.dilation * width * channels) {
      if (is_inside) {
#pragma nounroll
        for (int64_t index = 0; index < length; index += kLanes) store(to + index, load(input + from + index));
        continue;
      }
      std::fill_n(to, length, 0.0F);
      const int64_t start = std::max<int64_t>(0, -x) * channels;
      const int64_t end = std::min(columns, width - x) * channels;
      const int64_t from_y = vertical.position(pixel.y, row);
      if (from_y >= 0 && from_y < height && start < end) std::copy_n(input + (from + start), end - start, to + start);
    }
  }
}

}  // namespace

bool has_few_channels(const Window& window) {
  const Shape& filter = window.filter.sizes;
  return filter[0] == 1 && filter[4] < 16 && window.axes[0].dilation > 0 && window.axes[1].dilation == 1 &&
         window.output.is_contiguous() && product_panel_shape().shuffle == 1;
}

void convolve_patches(Context& context, const Window& window, const PackedFilter& filter) {
  const int64_t depth = filter.taps() * filter.inputs();
  const int64_t pixels = window.output.numel() / filter.outputs();
  const EvenSplit tiles(pixels, divide_up(pixels, tallest_tile()));
  for_each_part(context, filter, tiles.parts(), [&](const ProductPart& part) {
    const int64_t first = tiles.start(part.first_tile);
    const int64_t rows = tiles.start(part.end_tile) - first;
    const Tensor buffer = empty(context.pool(), {rows * depth + kLanes});
    const Matrix patches = {buffer.floats(), rows, depth, depth};
    copy_patches(window, first, patches);
    const int64_t place = first * filter.outputs() + part.first;
    const Matrix sums = {window.output.floats() + place, rows, part.count, filter.outputs()};
    multiply_packed(patches, filter.panels(0, part.first), sums, filter.clamp(),
                    window.addend == nullptr ? nullptr : window.addend + place);
    filter.finish(0, part.first, part.count, sums.data, rows, sums.row_stride);
  });
}

}  // namespace crosstorch::runtime
