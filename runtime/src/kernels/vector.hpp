// The widest vector of floats that every CPU of the target has, and arithmetic on counts.
#pragma once

#include <cstdint>
#include <cstring>

namespace crosstorch::runtime {

#ifdef __AVX__
inline constexpr int64_t kLanes = 8;
#else
inline constexpr int64_t kLanes = 4;
#endif

using Floats [[gnu::vector_size(kLanes * sizeof(float))]] = float;

inline Floats load(const float* values) {
  Floats vector;
  std::memcpy(&vector, values, sizeof(vector));
  return vector;
}

inline void store(float* values, Floats vector) { std::memcpy(values, &vector, sizeof(vector)); }

constexpr int64_t divide_up(int64_t count, int64_t step) { return (count + step - 1) / step; }
constexpr int64_t round_up(int64_t count, int64_t step) { return divide_up(count, step) * step; }

}  // namespace crosstorch::runtime
