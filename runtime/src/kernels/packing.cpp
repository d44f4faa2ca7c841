#include "kernels/packing.hpp"

#include <algorithm>

#include "kernels/vector.hpp"

namespace crosstorch::runtime {
namespace {

using Quad [[gnu::vector_size(4 * sizeof(float)), gnu::aligned(sizeof(float)), gnu::may_alias]] = float;

void transpose_four_by_four(const float* from, int64_t from_stride, float* to, int64_t to_stride) {
  const auto row = [&](int index) { return *reinterpret_cast<const Quad*>(from + index * from_stride); };
  const Quad left_above = __builtin_shufflevector(row(0), row(1), 0, 4, 1, 5);
  const Quad left_below = __builtin_shufflevector(row(2), row(3), 0, 4, 1, 5);
  const Quad right_above = __builtin_shufflevector(row(0), row(1), 2, 6, 3, 7);
  const Quad right_below = __builtin_shufflevector(row(2), row(3), 2, 6, 3, 7);
  *reinterpret_cast<Quad*>(to) = __builtin_shufflevector(left_above, left_below, 0, 1, 4, 5);
  *reinterpret_cast<Quad*>(to + to_stride) = __builtin_shufflevector(left_above, left_below, 2, 3, 6, 7);
  *reinterpret_cast<Quad*>(to + 2 * to_stride) = __builtin_shufflevector(right_above, right_below, 0, 1, 4, 5);
  *reinterpret_cast<Quad*>(to + 3 * to_stride) = __builtin_shufflevector(right_above, right_below, 2, 3, 6, 7);
}

// Packs as many inputs of a whole panel as vectors can, and returns their number.
int64_t pack_with_vectors(const FilterView& filter, const float* tap, int64_t width, float* packed) {
  const int64_t inputs = filter.sizes[FilterView::kInputs];
  const int64_t input_stride = filter.strides[FilterView::kInputs];
  const int64_t output_stride = filter.strides[FilterView::kOutputs];
  int64_t input = 0;
  for (; input_stride == 1 && input + 4 <= inputs; input += 4) {
    for (int64_t output = 0; output < width; output += 4) {
      transpose_four_by_four(tap + output * output_stride + input, output_stride, packed + input * width + output,
                             width);
    }
  }
  for (; output_stride == 1 && input < inputs; ++input) {
#pragma nounroll
    for (int64_t output = 0; output < width; output += 4) {
      *reinterpret_cast<Quad*>(packed + input * width + output) =
          *reinterpret_cast<const Quad*>(tap + input * input_stride + output);
    }
  }
  return input;
}

// Packs one tap of `outputs` channels, and returns the end of what it wrote.
float* pack_tap(const FilterView& filter, const float* tap, int64_t outputs, PanelShape shape, float* packed) {
  const int64_t inputs = filter.sizes[FilterView::kInputs];
  const int64_t input_stride = filter.strides[FilterView::kInputs];
  const int64_t output_stride = filter.strides[FilterView::kOutputs];
  const int64_t within_group = shape.shuffle - 1;
  const bool is_plain = shape.shuffle == 1 && outputs == shape.width && outputs % 4 == 0;
  int64_t place = is_plain ? pack_with_vectors(filter, tap, shape.width, packed) : 0;
  for (packed += place * shape.width; place < ((inputs + within_group) & ~within_group);
       ++place, packed += shape.width) {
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
  for (int64_t first = 0; first < outputs; first += shape.width) {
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
