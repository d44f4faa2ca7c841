#include "kernels/tile_kernels.hpp"

#include <array>
#include <utility>

#include "kernels/vector.hpp"

// A bundle for any x86-64 CPU also has these kernels.
#ifdef __x86_64__
#pragma clang attribute push(__attribute__((target("avx2,fma,prfchw"))), apply_to = function)
#endif

namespace crosstorch::runtime {
namespace {

#ifdef __x86_64__
constexpr int64_t kTileLanes = 8;
#else
constexpr int64_t kTileLanes = 4;
#endif
constexpr int64_t kTileWidth = kOwnPanel.width;
using TileFloats [[gnu::vector_size(kTileLanes * sizeof(float)), gnu::aligned(sizeof(float)), gnu::may_alias]] = float;

[[gnu::always_inline]] inline TileFloats vector_at(const float* values) {
  return *reinterpret_cast<const TileFloats*>(values);
}

// Arm advances a pointer within the load that uses it, but the compiler prefers offsets from a shared index.
[[gnu::always_inline]] inline void keep_in_register([[maybe_unused]] const float*& pointer) {
#ifdef __aarch64__
  asm("" : "+r"(pointer));
#endif
}

template <int Rows, int IsForWriting>
[[gnu::always_inline]] inline void prefetch_rows(const float* first, int64_t stride) {
#pragma unroll
  for (int row = 0; row < Rows; ++row) __builtin_prefetch(first + row * stride, IsForWriting);
}

// The sums of `Rows` rows and of the first `Width` columns of a panel. All loops over them are unrolled.
template <int Rows, int Width>
class TileSums {
 public:
  using Inputs = std::array<const float*, Rows>;

  [[gnu::always_inline]] explicit TileSums(const float* bias) {
#pragma unroll
    for (int index = 0; index < Rows * kVectors; ++index)
      sums_[index] = vector_at(bias + index % kVectors * kTileLanes);
  }

  // Returns the end of the weights.
  [[gnu::always_inline]] const float* add_products(Inputs inputs, int64_t depth, const float* weights,
                                                   Prefetch& prefetch) {
#pragma nounroll
    for (uint64_t left = depth / uint64_t{kPrefetchInterval}; left > 0; --left) {
      __builtin_prefetch(reinterpret_cast<const void*>(prefetch.address), 0, 2);  // NOLINT(performance-no-int-to-ptr)
      prefetch.address += prefetch.step;
      add_four(inputs, weights);
    }
#pragma nounroll
    for (uint64_t place = 0; place < depth % uint64_t{kPrefetchInterval}; ++place) {
      add_one(weights, [&](int row) { return inputs[row][place]; });
    }
    return weights;
  }

  [[gnu::always_inline]] void add_matrix(const float* addend, int64_t stride) {
#pragma unroll
    for (int index = 0; index < Rows * kVectors; ++index) {
      sums_[index] += vector_at(addend + index / kVectors * stride + index % kVectors * kTileLanes);
    }
  }

  // NaN stays NaN.
  [[gnu::always_inline]] void clamp(Clamp limits) {
    const TileFloats lowest = limits.lowest - TileFloats{};
    const TileFloats highest = limits.highest - TileFloats{};
#pragma unroll
    for (TileFloats& sum : sums_) {
#ifdef __x86_64__
      sum = lowest > sum ? lowest : sum;
      sum = highest < sum ? highest : sum;
#else
      sum = at_most(at_least(sum, lowest), highest);
#endif
    }
  }

  [[gnu::always_inline]] void write(float* output, int64_t stride) const {
#pragma unroll
    for (int index = 0; index < Rows * kVectors; ++index) {
      *reinterpret_cast<TileFloats*>(output + index / kVectors * stride + index % kVectors * kTileLanes) = sums_[index];
    }
  }

 private:
  static constexpr int kVectors = Width / kTileLanes;

  // Adds the products of one input, whose value in each row is factor(row), and advances past its weights.
  template <typename Factor>
  [[gnu::always_inline]] void add_one(const float*& weights, const Factor& factor) {
    // With so few rows, the time is that of reading the weights from memory.
    if (Rows <= 2) __builtin_prefetch(weights + 32 * kTileWidth);
#ifdef __aarch64__
    const float32x4x4_t values = vld1q_f32_x4(weights);
#endif
#pragma unroll
    for (int index = 0; index < Rows * kVectors; ++index) {
#ifdef __aarch64__
      sums_[index] += factor(index / kVectors) * values.val[index % kVectors];
#else
      sums_[index] += factor(index / kVectors) * vector_at(weights + index % kVectors * kTileLanes);
#endif
    }
    weights += kTileWidth;
    keep_in_register(weights);
  }

  // Advances the inputs and the weights.
  [[gnu::always_inline]] void add_four(Inputs& inputs, const float*& weights) {
#ifdef __aarch64__
    // Arm multiplies by one lane of a register, so one load serves all four inputs.
    std::array<Floats, Rows> factors;
#pragma unroll
    for (int row = 0; row < Rows; ++row) {
      factors[row] = load(inputs[row]);
      asm("" : "+w"(factors[row]));
    }
#else
    const Inputs factors = inputs;
#endif
#pragma unroll
    for (const float*& input : inputs) keep_in_register(input += 4);
#pragma unroll
    for (int step = 0; step < 4; ++step) add_one(weights, [&](int row) { return factors[row][step]; });
  }

  TileFloats sums_[Rows * kVectors];
};

// The columns are a multiple of `Width`, or at most that many. Each row gets `Width` results from each panel.
template <int Rows, int Width, bool IsIndirect>
void multiply_panels(const Tiles& tiles) {
  Prefetch prefetch = tiles.extras.prefetch;
  const int64_t stride = tiles.output_stride;
  const float* addend = tiles.extras.addend;
  const bool is_clamped = tiles.clamp != kNoClamp;
  for (int64_t tile = 0; tile < (IsIndirect ? 1 : tiles.count); ++tile) {
    std::array<const float*, Rows> inputs;
#pragma unroll
    for (int row = 0; row < (IsIndirect ? 0 : Rows); ++row)
      inputs[row] = tiles.input + (tile * Rows + row) * tiles.input_stride;
    const float* weights = tiles.panels;
    for (int64_t place = tile * Rows * stride, end = place + tiles.columns; place < end; place += Width) {
      TileSums<Rows, Width> sums(weights);
      weights += kTileWidth;
      prefetch_rows<Rows, 1>(tiles.output + place, stride);
      if (addend != nullptr) prefetch_rows<Rows, 0>(addend + place, stride);
      for (int64_t tap = 0; tap < (IsIndirect ? tiles.taps : 1); ++tap) {
#pragma unroll
        for (int row = 0; row < (IsIndirect ? Rows : 0); ++row)
          inputs[row] = tiles.pointers[tap * tiles.input_stride + row];
        weights = sums.add_products(inputs, tiles.depth, weights, prefetch);
      }
      if (addend != nullptr) sums.add_matrix(addend + place, stride);
      if (is_clamped) sums.clamp(tiles.clamp);
      sums.write(tiles.output + place, stride);
    }
  }
}

}  // namespace
}  // namespace crosstorch::runtime

#ifdef __x86_64__
#pragma clang attribute pop
#endif

namespace crosstorch::runtime {
namespace {

template <int Width, bool IsIndirect, int... Row>
constexpr auto kernels_by_height(std::integer_sequence<int, Row...> /*rows*/) {
  return std::array{&multiply_panels<Row + 1, Width, IsIndirect>...};
}

template <int Width>
void multiply_by_width(int64_t height, const Tiles& tiles) {
  constexpr auto kHeights = std::make_integer_sequence<int, kOwnTileHeight>();
  static constexpr auto kDirect = kernels_by_height<Width, false>(kHeights);
  static constexpr auto kIndirect = kernels_by_height<Width, true>(kHeights);
  (tiles.pointers == nullptr ? kDirect : kIndirect)[height - 1](tiles);
}

// There are fewer columns than a panel has.
void multiply_last_panel(int64_t height, const Tiles& tiles) {
  constexpr int kHalf = kTileWidth / 2;
  const auto kernel = tiles.columns <= kHalf ? multiply_by_width<kHalf> : multiply_by_width<kTileWidth>;
  if (tiles.columns == kHalf) {
    kernel(height, tiles);
    return;
  }
  std::array<float, size_t{kOwnTileHeight} * kTileWidth> buffer{};
  Tiles one = tiles;
  one.count = 1;
  one.output = buffer.data();
  one.output_stride = kTileWidth;
  one.extras.addend = tiles.extras.addend == nullptr ? nullptr : buffer.data();
  for (int64_t first = 0; first < tiles.count * height; first += height) {
    if (tiles.input != nullptr) one.input = tiles.input + first * tiles.input_stride;
    for (int64_t row = 0; row < height && one.extras.addend != nullptr; ++row) {
      copy_few(tiles.extras.addend + (first + row) * tiles.output_stride, tiles.columns, &buffer[row * kTileWidth]);
    }
    kernel(height, one);
    for (int64_t row = 0; row < height; ++row) {
      copy_few(&buffer[row * kTileWidth], tiles.columns, tiles.output + (first + row) * tiles.output_stride);
    }
  }
}

}  // namespace

void multiply_own_tiles(int64_t height, const Tiles& tiles) {
  const int64_t whole = tiles.columns & -kTileWidth;
  if (whole == tiles.columns) {
    multiply_by_width<kTileWidth>(height, tiles);
    return;
  }
  Tiles part = tiles;
  part.columns = whole;
  if (whole > 0) multiply_by_width<kTileWidth>(height, part);
  part.columns = tiles.columns - whole;
  part.panels += whole * (1 + tiles.taps * tiles.depth);
  part.output += whole;
  if (part.extras.addend != nullptr) part.extras.addend += whole;
  multiply_last_panel(height, part);
}

}  // namespace crosstorch::runtime
