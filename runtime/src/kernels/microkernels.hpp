// XNNPACK's micro-kernels, as it chooses them for this CPU. Each may read a few bytes past the end of an input.
//
// The runtime calls these and not XNNPACK's operators. An operator cannot share its packed weights between threads or
// pack them in parts, and some of them write out of bounds for sizes that torch accepts.
#pragma once

#include <cstdint>

namespace crosstorch::runtime {

struct Clamp {
  float lowest;
  float highest;
};

// A panel is the packed form of `width` output channels: their biases, and then their weights for each input in turn.
// If `shuffle` is above 1, the inputs come in groups of that size, and channel N has each group rotated by N.
struct PanelShape {
  int64_t width;
  int64_t shuffle;

  bool operator==(const PanelShape&) const = default;
};

// Computes up to `height` rows of a product with packed weights. It belongs to the kind of core that the thread is on.
class TileKernel {
 public:
  // The fastest kernel for this many rows, or for as many of them as any kernel takes.
  TileKernel(int64_t rows, bool is_indirect);

  int64_t height() const { return height_; }
  // The strides are in elements. `depth` and `columns` must not be 0.
  void multiply(int64_t rows, int64_t columns, int64_t depth, const float* input, int64_t input_stride,
                const float* panels, float* output, int64_t output_stride, Clamp clamp) const;
  // For each tap, `inputs` has height() pointers to `depth` values. `offset` is added to all but those equal to `zero`.
  void multiply_indirect(int64_t rows, int64_t columns, int64_t depth, int64_t taps, const float** inputs,
                         int64_t offset, const float* zero, const float* panels, float* output, int64_t output_stride,
                         Clamp clamp) const;

 private:
  int64_t height_;
  int64_t width_;
  void (*function_)() = nullptr;
};

// Each function here throws if XNNPACK does not support the CPU.
PanelShape product_panel_shape();
int64_t tallest_tile();

// Packs a contiguous [outputs, inputs] into panels of product_panel_shape(), if that has no shuffle. `bias` may be
// null.
void pack_contiguous(int64_t outputs, int64_t inputs, const float* weights, const float* bias, float* panels);

// The count must not be 0. The results are right only for inputs of a moderate size, and not for NaN.
void approximate_gelu(int64_t count, const float* input, float* output);
void approximate_sigmoid(int64_t count, const float* input, float* output);
void approximate_tanh(int64_t count, const float* input, float* output);
float largest_of(int64_t count, const float* values);
// Replaces each value by exp(value - largest), and returns the sum of those.
float exponentiate(int64_t count, float* values, float largest);

}  // namespace crosstorch::runtime
