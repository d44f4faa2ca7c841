#include "kernels/integer_weights.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "kernels/vector.hpp"

namespace crosstorch::runtime {
namespace {

// A deeper block could overflow its 32-bit sums with activations of 10 bits.
constexpr int64_t kDeepestBlock = 16384;

}  // namespace

IntegerWeights::IntegerWeights(const Tensor& value_tensor, const Tensor& scale_tensor, int64_t output_count,
                               int64_t input_count)
    : storage(*value_tensor.storage),
      values(reinterpret_cast<const int8_t*>(value_tensor.data())),
      scales(scale_tensor.data()),
      has_short_scales(scale_tensor.type == type_bfloat16),
      bits(value_tensor.type == type_int8 ? 8 : 4),
      outputs(output_count),
      inputs(input_count) {
  require((bits == 8 || value_tensor.type == type_uint8) && (has_short_scales || scale_tensor.type == type_float32),
          "quantised weights have the wrong element type");
  const auto is_whole = [](const Tensor& each) {
    return each.sizes.size() == 4 && each.numel() > 0 && each.is_contiguous();
  };
  require(is_whole(value_tensor) && is_whole(scale_tensor), "quantised weights have the wrong layout");
  matrices = value_tensor.sizes[0];
  panels = divide_up(outputs, kIntegerPanelWidth);
  depth = value_tensor.sizes[2] * 32 / bits;
  blocks = scale_tensor.sizes[2];
  block_depth = depth / blocks;
  require(value_tensor.sizes[1] == panels && value_tensor.sizes[3] == kIntegerStepBytes &&
              scale_tensor.sizes == Shape{matrices, panels, blocks, kIntegerPanelWidth} && depth % (16 * blocks) == 0 &&
              block_depth <= kDeepestBlock,
          "quantised weights have the wrong layout");
  require(inputs > depth - block_depth && inputs <= depth, "the input's features do not match the weight");
}

void IntegerWeights::read_scales(int64_t panel, int64_t block, float* result) const {
  const int64_t first = (panel * blocks + block) * kIntegerPanelWidth;
  if (has_short_scales) {
    const auto* halves = reinterpret_cast<const uint16_t*>(scales) + first;
    std::transform(halves, halves + kIntegerPanelWidth, result,
                   [](uint32_t half) { return __builtin_bit_cast(float, half << 16); });
  } else {
    std::copy_n(reinterpret_cast<const float*>(scales) + first, kIntegerPanelWidth, result);
  }
}

void IntegerWeights::dequantize_row(int64_t output, float* result) const {
  const int64_t column = output % kIntegerPanelWidth;
  const int8_t* bytes = panel(output / kIntegerPanelWidth) + 4 * column;
  std::array<float, kIntegerPanelWidth> factors;
  for (int64_t block = 0; block < blocks; ++block) {
    read_scales(output / kIntegerPanelWidth, block, factors.data());
    const int64_t end = std::min(inputs, (block + 1) * block_depth);
    for (int64_t index = block * block_depth; index < end; ++index) {
      const int weight = bits == 8 ? weight_at<8>(bytes, index) : weight_at<4>(bytes, index);
      result[index] = factors[column] * static_cast<float>(weight);
    }
  }
}

}  // namespace crosstorch::runtime
