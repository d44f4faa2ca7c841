#include "kernels/packing.hpp"

#include <algorithm>

#include "kernels/vector.hpp"

namespace crosstorch::runtime {
namespace {

bool is_contiguous_filter(const FilterView& filter) {
  int64_t expected = 1;
  for (size_t dim = filter.sizes.size(); dim-- > 0; expected *= filter.sizes[dim]) {
    if (filter.sizes[dim] != 1 && filter.strides[dim] != expected) return false;
  }
  return true;
}

// Packs one tap of `outputs` channels, and returns the end of what it wrote.
float* pack_tap(const FilterView& filter, const float* tap, int64_t outputs, PanelShape shape, float* packed) {
  const int64_t inputs = filter.sizes[FilterView::kInputs];
  const int64_t input_stride = filter.strides[FilterView::kInputs];
  const int64_t output_stride = filter.strides[FilterView::kOutputs];
  const int64_t within_group = shape.shuffle - 1;
  for (int64_t place = 0; place < round_up(inputs, shape.shuffle); ++place, packed += shape.width) {
    if (shape.shuffle > 1) {
      for (int64_t output = 0; output < outputs; ++output) {
        const int64_t input = (place & ~within_group) + ((place + output) & within_group);
        packed[output] = input < inputs ? tap[output * output_stride + input * input_stride] : 0;
      }
    } else {
      const float* weights = tap + place * input_stride;
      for (int64_t output = 0; output < outputs; ++output) packed[output] = weights[output * output_stride];
    }
    std::fill(packed + outputs, packed + shape.width, 0.0F);
  }
  return packed;
}

}  // namespace

int64_t floats_per_panel(const FilterView& filter, PanelShape shape) {
  const auto [outputs, rows, columns, inputs] = filter.sizes;
  return shape.width * (1 + rows * columns * round_up(inputs, shape.shuffle));
}

void pack_panels(const FilterView& filter, const float* bias, PanelShape shape, float* panels) {
  const auto [outputs, rows, columns, inputs] = filter.sizes;
  int64_t first = 0;
  // XNNPACK packs faster, but leaves the unused channels of a last panel unset. They might hold slow denormal numbers.
  if (shape == product_panel_shape() && shape.shuffle == 1 && is_contiguous_filter(filter) && outputs >= shape.width) {
    first = outputs - outputs % shape.width;
    pack_contiguous(first, rows * columns * inputs, filter.data, bias, panels);
    panels += first / shape.width * floats_per_panel(filter, shape);
  }
  for (; first < outputs; first += shape.width) {
    const int64_t count = std::min(shape.width, outputs - first);
    std::fill_n(panels, shape.width, 0.0F);
    if (bias != nullptr) std::copy_n(bias + first, count, panels);
    panels += shape.width;
    const float* weights = filter.data + first * filter.strides[FilterView::kOutputs];
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < columns; ++column) {
        const int64_t tap = row * filter.strides[FilterView::kRows] + column * filter.strides[FilterView::kColumns];
        panels = pack_tap(filter, weights + tap, count, shape, panels);
      }
    }
  }
}

}  // namespace crosstorch::runtime
