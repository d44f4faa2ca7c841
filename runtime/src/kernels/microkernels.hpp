// The micro-kernels for this CPU, which are XNNPACK's or those of tile_kernels.hpp.
// Each may read a few bytes past the end of an input.
//
// The runtime calls these and not XNNPACK's operators. An operator cannot share its packed weights between threads or
// pack them in parts, and some of them write out of bounds for sizes that torch accepts.
#pragma once

#include <cstdint>
#include <limits>

#include "kernels/vector.hpp"

namespace crosstorch::runtime {

struct Clamp {
  float lowest;
  float highest;

  bool operator==(const Clamp&) const = default;
};

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
inline constexpr Clamp kNoClamp = {-kInfinity, kInfinity};

inline constexpr int64_t kCacheLine = 64;
inline constexpr int64_t kPrefetchInterval = 4;

// A kernel may load memory into the cache while it works. After every kPrefetchInterval inputs of each tile and each
// panel, it advances by `step` bytes. The memory need not exist.
struct Prefetch {
  uintptr_t address = 0;
  uintptr_t step = 0;

  Prefetch after(int64_t inputs) const {
    return {address + step * static_cast<uintptr_t>(inputs) / uintptr_t{kPrefetchInterval}, step};
  }
};

struct TileExtras {
  // Null, or a matrix with the output's stride that is added before the clamp. It may be the output itself.
  const float* addend = nullptr;
  Prefetch prefetch;
};

// A panel is the packed form of `width` output channels: their biases, and then their weights for each input in turn.
// If `shuffle` is above 1, the inputs come in groups of that size, and channel N has each group rotated by N.
struct PanelShape {
  int64_t width;
  int64_t shuffle;

  bool operator==(const PanelShape&) const = default;
};

struct Tiles;

// Computes tiles of up to `height` rows of a product with packed weights. It belongs to the kind of core that the
// thread is on.
class TileKernel {
 public:
  // The fastest kernel for this many rows, or for as many of them as any kernel takes.
  TileKernel(int64_t rows, bool is_indirect);

  int64_t height() const { return height_; }
  // The strides are in elements. `depth` and `columns` must not be 0. No tile may have more than height() rows.
  void multiply(const EvenSplit& tiles, int64_t columns, int64_t depth, const float* input, int64_t input_stride,
                const float* panels, float* output, int64_t output_stride, Clamp clamp, const TileExtras& extras) const;
  // Computes one tile. For each tap, `inputs` has height() pointers to `depth` values.
  void multiply_indirect(int64_t rows, int64_t columns, int64_t depth, int64_t taps, const float** inputs,
                         const float* panels, float* output, int64_t output_stride, Clamp clamp,
                         const TileExtras& extras) const;

 private:
  void multiply_equal_tiles(int64_t rows, const Tiles& tiles) const;
  void call_xnnpack(int64_t rows, const Tiles& tile) const;

  int64_t height_;
  int64_t width_;
  void (*function_)() = nullptr;  // Null for the runtime's own kernels.
};

// Each function here throws if XNNPACK does not support the CPU.
PanelShape product_panel_shape();
int64_t tallest_tile();

// The count must not be 0. The results are right only for inputs of a moderate size, and not for NaN.
void approximate_gelu(int64_t count, const float* input, float* output);
void approximate_sigmoid(int64_t count, const float* input, float* output);
void approximate_tanh(int64_t count, const float* input, float* output);
// Replaces each value by exp(value - largest), and returns the sum of those.
float exponentiate(int64_t count, float* values, float largest);

}  // namespace crosstorch::runtime
