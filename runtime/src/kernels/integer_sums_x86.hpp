// The loops of integer_sums.hpp for SSE2 and AVX2. They multiply 16-bit numbers, because the instruction for 8-bit
// ones saturates.
#pragma once

#include <immintrin.h>

#include "kernels/integer_vectors.hpp"

namespace crosstorch::runtime {

using Level = int16_t;
inline constexpr int kIntegerRows = kIntegerLanes / 2;

using Shorts [[gnu::vector_size(4 * kIntegerLanes)]] = int16_t;

// The CPU does not fetch across pages by itself. A product with one row reads each weight once, and is faster if the
// weights bypass the outer caches.
template <int Rows>
void prefetch_weights(const int8_t* weights) {
  constexpr uintptr_t kDistance = Rows == 1 ? 4096 : 2048;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie beyond the weights.
  const auto* address = reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(weights) + kDistance);
  __builtin_prefetch(address, 0, Rows == 1 ? 0 : 3);
}

// The sums of the products of neighbouring pairs.
inline IntegerSums multiply_pairs(Shorts left, Shorts right) {
#ifdef __AVX2__
  return reinterpret_cast<IntegerSums>(
      _mm256_madd_epi16(reinterpret_cast<__m256i>(left), reinterpret_cast<__m256i>(right)));
#else
  return reinterpret_cast<IntegerSums>(
      _mm_madd_epi16(reinterpret_cast<__m128i>(left), reinterpret_cast<__m128i>(right)));
#endif
}

inline Shorts repeat_pair(const Level* pair) {
  return reinterpret_cast<Shorts>(IntegerSums{} + load_vector<uint32_t>(pair));
}

// The signed number that starts at this bit of each element.
template <int Bits>
Shorts bit_field(Shorts packed, int first) {
  return (packed << (16 - Bits - first)) >> (16 - Bits);
}

// Puts each four levels into the order 0, 2, 1, 3, in which bit_field gives their weights. Returns the sum of the
// products of levels 0 and 1 and of levels 2 and 3, which add_paired_products adds to each sum of the row.
inline uint32_t interleave_levels(Level* row, ptrdiff_t count) {
  IntegerSums sums{};
  for (ptrdiff_t index = 0; index < count; index += 2 * ptrdiff_t{kIntegerLanes}) {
    const auto levels = load_vector<Shorts>(row + index);
    sums += multiply_pairs(levels, reinterpret_cast<Shorts>(reinterpret_cast<IntegerSums>(levels) >> 16));
#ifdef __AVX2__
    const Shorts order = __builtin_shufflevector(levels, levels, 0, 2, 1, 3, 4, 6, 5, 7, 8, 10, 9, 11, 12, 14, 13, 15);
#else
    const Shorts order = __builtin_shufflevector(levels, levels, 0, 2, 1, 3, 4, 6, 5, 7);
#endif
    std::memcpy(row + index, &order, sizeof order);
  }
  uint32_t sum = 0;
  for (int lane = 0; lane < kIntegerLanes; ++lane) sum += sums[lane];
  return sum;
}

template <int Rows, int Bits>
[[gnu::always_inline]] inline void add_products(const Level* rows, ptrdiff_t stride, const int8_t* weights,
                                                ptrdiff_t count, TileSums<Rows>& sums) {
#pragma GCC unroll 1
  for (const Level* end = rows + count; rows < end; rows += 32 / Bits, weights += kIntegerStepBytes) {
    prefetch_weights<Rows>(weights);
#pragma GCC unroll 4
    for (int pair = 0; pair < 16 / Bits; ++pair) {
#pragma GCC unroll 4
      for (int part = 0; part < kPanelVectors; ++part) {
        const auto packed = load_vector<Shorts>(weights + part * sizeof(Shorts));
        const Shorts factors = bit_field<Bits>(packed, pair % 2 * 8 + pair / 2 * 4);
#pragma GCC unroll 4
        for (int row = 0; row < Rows; ++row) {
          sums[row][part] += multiply_pairs(repeat_pair(rows + row * stride + ptrdiff_t{2} * pair), factors);
        }
      }
    }
  }
}

// Winograd's inner product for 8-bit weights: (a0 + w1) * (a1 + w0) has a0 * w0 + a1 * w1 with one multiplication, and
// a CPU has more adders than multipliers. The caller subtracts the sums of a0 * a1 and of w0 * w1.
template <int Rows>
[[gnu::always_inline]] inline void add_paired_products(const Level* rows, ptrdiff_t stride, const int8_t* weights,
                                                       ptrdiff_t count, TileSums<Rows>& sums) {
#pragma GCC unroll 1
  for (const Level* end = rows + count; rows < end; rows += 4, weights += kIntegerStepBytes) {
    prefetch_weights<Rows>(weights);
    std::array<Shorts, kPanelVectors> even;
    std::array<Shorts, kPanelVectors> odd;
#pragma GCC unroll 4
    for (int part = 0; part < kPanelVectors; ++part) {
      const auto packed = load_vector<Shorts>(weights + part * sizeof(Shorts));
      even[part] = bit_field<8>(packed, 0);
      odd[part] = bit_field<8>(packed, 8);
    }
#pragma GCC unroll 4
    for (int row = 0; row < Rows; ++row) {
      const Shorts first = repeat_pair(rows + row * stride);
      const Shorts second = repeat_pair(rows + row * stride + 2);
#pragma GCC unroll 4
      for (int part = 0; part < kPanelVectors; ++part) {
        sums[row][part] += multiply_pairs(first + odd[part], second + even[part]);
      }
    }
  }
}

}  // namespace crosstorch::runtime
