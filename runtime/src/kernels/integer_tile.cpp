#include "kernels/integer_tile.hpp"

#include <algorithm>
#include <vector>

#include "kernels/integer_sums.hpp"

namespace crosstorch::runtime {
namespace {

using PanelLanes [[gnu::vector_size(4 * kIntegerLanes)]] = float;
using SignedSums [[gnu::vector_size(4 * kIntegerLanes)]] = int32_t;
using PanelFloats = std::array<PanelLanes, kPanelVectors>;

#ifdef __SSE2__
constexpr bool kCanPair = true;
#else
constexpr bool kCanPair = false;
#endif

// A value that is NaN stays NaN.
PanelLanes clamp_lanes(PanelLanes values, PanelLanes lowest, PanelLanes highest) {
#ifdef __aarch64__
  return vminq_f32(vmaxq_f32(values, lowest), highest);
#else
  const PanelLanes raised = lowest > values ? lowest : values;
  return highest < raised ? highest : raised;
#endif
}

template <size_t Rows>
[[gnu::always_inline]] inline void add_scaled(const TileSums<Rows>& sums, const IntegerWeights& weights, int64_t panel,
                                              int64_t block, std::array<PanelFloats, Rows>& totals) {
  std::array<float, kIntegerPanelWidth> scales;
  weights.read_scales(panel, block, scales.data());
#pragma GCC unroll 16
  for (size_t index = 0; index < Rows * kPanelVectors; ++index) {
    const size_t part = index % kPanelVectors;
    const auto sum = reinterpret_cast<SignedSums>(sums[index / kPanelVectors][part]);
    totals[index / kPanelVectors][part] +=
        __builtin_convertvector(sum, PanelLanes) * load_vector<PanelLanes>(&scales[part * kIntegerLanes]);
  }
}

// The products of the rows' levels with the real values of a panel's weights.
template <int Rows, int Bits>
[[gnu::always_inline]] inline std::array<PanelFloats, Rows> scaled_products(const Level* rows, ptrdiff_t stride,
                                                                            const IntegerWeights& weights,
                                                                            int64_t panel) {
  std::array<PanelFloats, Rows> totals{};
  const int8_t* values = weights.panel(panel);
  const ptrdiff_t count = weights.block_depth;
  for (int64_t block = 0; block < weights.blocks; ++block, rows += count, values += count * 2 * Bits) {
    TileSums<Rows> sums{};
    add_products<Rows, Bits>(rows, stride, values, count, sums);
    add_scaled<Rows>(sums, weights, panel, block, totals);
  }
  return totals;
}

#ifdef CROSSTORCH_DOT_PRODUCT
// Replaces the levels by bytes, in the first half of their memory.
void narrow_levels(int16_t* levels, ptrdiff_t count, int offset) {
  for (ptrdiff_t index = 0; index < count; index += 16) {
    const auto* halves = reinterpret_cast<const int8_t*>(levels + index);
    const int8x16_t bytes = vuzp1q_s8(vld1q_s8(halves), vld1q_s8(halves + 16));
    vst1q_s8(reinterpret_cast<int8_t*>(levels) + index, vaddq_s8(bytes, vdupq_n_s8(static_cast<int8_t>(offset))));
  }
}

// Replaces the levels by two rows of bytes, so that a level is its first byte plus 128 times its second.
void split_levels(int16_t* levels, ptrdiff_t count) {
  const std::vector<int16_t> copy(levels, levels + count);
  auto* bytes = reinterpret_cast<int8_t*>(levels);
  std::ranges::transform(copy, bytes, [](int16_t level) { return static_cast<int8_t>(level & 127); });
  std::ranges::transform(copy, bytes + count, [](int16_t level) { return static_cast<int8_t>(level >> 7); });
}
#endif

}  // namespace

struct IntegerKernel::Tile {
  int64_t panel;
  int64_t columns;
  PanelFloats bias{};
  PanelTerms terms{};
};

IntegerKernel::IntegerKernel(const IntegerWeights& weights, InputQuantization options, int64_t rows, Clamp clamp)
    : weights_(weights),
      has_8_bits_(options.has_8_bits()),
      is_paired_(kCanPair && rows > 1 && weights.bits == 8 && weights.blocks == 1),
      clamp_(clamp),
      terms_(has_8_bits_ || is_paired_ ? find_terms() : nullptr) {}

std::shared_ptr<Storage> IntegerKernel::find_terms() const {
  const Shape key = {reinterpret_cast<intptr_t>(weights_.values), reinterpret_cast<intptr_t>(weights_.scales)};
  const std::lock_guard lock(weights_.storage.packed_mutex);
  for (const Storage::Packed& packed : weights_.storage.packed) {
    if (packed.key == key) return packed.storage;
  }
  const int64_t panels = weights_.matrices * weights_.panels;
  const Tensor terms = empty(nullptr, {panels, kIntegerPanelWidth}, type_int32);
  for (int64_t panel = 0; panel < panels; ++panel) reinterpret_cast<PanelTerms*>(terms.data())[panel] = terms_of(panel);
  if (weights_.storage.is_weight()) weights_.storage.packed.push_back({.key = key, .storage = terms.storage});
  return terms.storage;
}

// For paired products these are the sums for a row of zeros. For shifted levels they are the results for a row of ones.
PanelTerms IntegerKernel::terms_of(int64_t panel) const {
  const std::vector<Level> row(weights_.depth, kCanPair ? 0 : 1);
#ifdef __SSE2__
  TileSums<1> sums{};
  add_paired_products<1>(row.data(), 0, weights_.panel(panel), weights_.depth, sums);
  return __builtin_bit_cast(PanelTerms, sums);
#else
  return __builtin_bit_cast(PanelTerms, weights_.bits == 8 ? scaled_products<1, 8>(row.data(), 0, weights_, panel)
                                                           : scaled_products<1, 4>(row.data(), 0, weights_, panel));
#endif
}

RowTerms IntegerKernel::prepare_row([[maybe_unused]] int16_t* levels, Grid grid) const {
#ifdef __SSE2__
  return {grid.step, interleave_levels(levels, weights_.depth)};
#elif defined(CROSSTORCH_DOT_PRODUCT)
  const int32_t offset = -128 - grid.lowest;
  has_8_bits_ ? narrow_levels(levels, weights_.depth, offset) : split_levels(levels, weights_.depth);
  return {grid.step, static_cast<uint32_t>(offset)};
#else
  return {grid.step, 0};
#endif
}

// With two planes, each row is two rows of bytes.
template <int Rows, int Planes, int Bits>
void IntegerKernel::multiply_tile(const IntegerRows& rows, const Tile& tile) const {
  const auto* levels = reinterpret_cast<const Level*>(rows.levels);
  const ptrdiff_t stride = weights_.depth * (kHasDotProduct && Planes == 1 ? 2 : 1);
  std::array<PanelFloats, size_t{Rows} * Planes> totals{};
  if (Bits != 8 || !kCanPair || !is_paired_) {
    totals = scaled_products<Rows * Planes, Bits>(levels, stride, weights_, tile.panel);
  } else {
#ifdef __SSE2__
    TileSums<Rows> sums;
#pragma GCC unroll 16
    for (int index = 0; index < Rows * kPanelVectors; ++index) {
      const size_t part = index % kPanelVectors;
      sums[index / kPanelVectors][part] =
          -load_vector<IntegerSums>(&tile.terms[part * kIntegerLanes]) - rows.terms[index / kPanelVectors].offset;
    }
    add_paired_products<Rows>(levels, stride, weights_.panel(tile.panel), weights_.depth, sums);
    add_scaled<Rows>(sums, weights_, tile.panel, 0, totals);
#endif
  }
  const PanelLanes lowest = PanelLanes{} + clamp_.lowest;
  const PanelLanes highest = PanelLanes{} + clamp_.highest;
#pragma GCC unroll 4
  for (int row = 0; row < Rows; ++row) {
    const RowTerms terms = rows.terms[row];
    PanelFloats results;
#pragma GCC unroll 4
    for (size_t part = 0; part < kPanelVectors; ++part) {
      PanelLanes total = totals[row * Planes][part];
      if constexpr (Planes == 2) {
        total += 128 * totals[row * Planes + 1][part];
      } else if constexpr (kHasDotProduct) {
        const auto offset = static_cast<float>(static_cast<int32_t>(terms.offset));
        total -= offset * load_vector<PanelLanes>(&tile.terms[part * kIntegerLanes]);
      }
      results[part] = clamp_lanes(total * terms.step + tile.bias[part], lowest, highest);
    }
    std::memcpy(rows.output + row * rows.output_stride, &results, sizeof results);
  }
}

template <int Rows, int Planes>
void IntegerKernel::multiply_tiles(IntegerRows rows, const Tile& tile) const {
  for (; rows.count >= Rows; rows.count -= Rows) {
    std::array<float, size_t{Rows} * kIntegerPanelWidth> spare;
    const bool is_whole = tile.columns == kIntegerPanelWidth;
    const IntegerRows part = is_whole ? rows : IntegerRows{rows.levels, rows.terms, Rows, spare.data(), 16};
    weights_.bits == 8 ? multiply_tile<Rows, Planes, 8>(part, tile) : multiply_tile<Rows, Planes, 4>(part, tile);
    for (int row = 0; row < Rows && !is_whole; ++row) {
      std::copy_n(&spare[row * kIntegerPanelWidth], tile.columns, rows.output + row * rows.output_stride);
    }
    if (rows.count == Rows) return;
    rows.levels += Rows * weights_.depth;
    rows.terms += Rows;
    rows.output += Rows * rows.output_stride;
  }
  if constexpr (Rows > 1) multiply_tiles<Rows / 2, Planes>(rows, tile);
}

void IntegerKernel::multiply(IntegerRows rows, int64_t panel, int64_t columns, const float* bias) const {
  Tile tile = {panel, columns};
  if (bias != nullptr) std::memcpy(&tile.bias, bias, columns * sizeof(float));
  if (terms_ != nullptr) tile.terms = reinterpret_cast<const PanelTerms*>(terms_->data())[panel];
  if constexpr (kHasDotProduct) {
    if (!has_8_bits_) {
      multiply_tiles<kIntegerRows / 2, 2>(rows, tile);
      return;
    }
  }
  multiply_tiles<kIntegerRows, 1>(rows, tile);
}

}  // namespace crosstorch::runtime
