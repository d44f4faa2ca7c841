// The vectors in which the loops of integer_sums.hpp keep their sums.
#pragma once

#include <array>
#include <cstring>

#include "kernels/integer_weights.hpp"

namespace crosstorch::runtime {

#ifdef __AVX2__
inline constexpr int kIntegerLanes = 8;
#else
inline constexpr int kIntegerLanes = 4;
#endif
inline constexpr int kPanelVectors = kIntegerPanelWidth / kIntegerLanes;

// They are unsigned so that they may wrap around.
using IntegerSums [[gnu::vector_size(4 * kIntegerLanes)]] = uint32_t;
template <int Rows>
using TileSums = std::array<std::array<IntegerSums, kPanelVectors>, Rows>;

template <typename Vector>
Vector load_vector(const void* bytes) {
  Vector vector;
  std::memcpy(&vector, bytes, sizeof vector);
  return vector;
}

}  // namespace crosstorch::runtime
