// Quantised weights, in the order in which the weights file holds them and the kernels of every CPU read them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tensor/tensor.hpp"

namespace crosstorch::runtime {

inline constexpr int kIntegerPanelWidth = 16;
// A step has 4 bytes for each output of a panel.
inline constexpr int kIntegerStepBytes = 4 * kIntegerPanelWidth;

// The weights of a layer are `matrices` of [outputs, depth], one for each group of a convolution.
//
// The values are [matrices, panels, steps, 64]. As int8, a step has 4 consecutive weights of each output. As uint8, it
// has 8 signed weights of 4 bits: the low halves of an output's bytes are the first four, and the high halves the rest.
// The scales are float32 or bfloat16 [matrices, panels, blocks, 16], and each is for an equal part of the depth.
// The outputs and the depth are padded with zeros.
struct IntegerWeights {
  // Throws unless the tensors have that form for this many outputs and inputs of each matrix.
  IntegerWeights(const Tensor& value_tensor, const Tensor& scale_tensor, int64_t output_count, int64_t input_count);

  // The panels of all matrices are counted together.
  const int8_t* panel(int64_t index) const { return values + index * (depth * bits / 8 * kIntegerPanelWidth); }
  // Writes the 16 scales of a block.
  void read_scales(int64_t panel, int64_t block, float* result) const;
  // Writes the `inputs` weights of one output of the first matrix.
  void dequantize_row(int64_t output, float* result) const;

  Storage& storage;
  const int8_t* values;
  const std::byte* scales;
  bool has_short_scales;
  int bits;
  int64_t outputs;
  int64_t inputs;
  int64_t matrices = 0;
  int64_t panels = 0;  // Of one matrix.
  int64_t depth = 0;
  int64_t blocks = 0;
  int64_t block_depth = 0;  // A multiple of 16.
};

// Weight `index` of an output, whose bytes in the first step are at `bytes`.
template <int Bits>
int weight_at(const int8_t* bytes, ptrdiff_t index) {
  const int8_t byte = bytes[index / (32 / Bits) * kIntegerStepBytes + index % 4];
  if constexpr (Bits == 8) return byte;
  return (index % 8 < 4 ? static_cast<int8_t>(byte * 16) : byte) >> 4;
}

}  // namespace crosstorch::runtime
