// The widest vector of floats that every CPU of the target has, and arithmetic on counts.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#ifdef __aarch64__
#include <arm_neon.h>
#endif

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

inline Floats splat(float value) { return value - Floats{}; }

// In both, a value that is NaN stays NaN. Each is one instruction on x86 and on 64-bit Arm.
#ifdef __aarch64__
inline Floats at_least(Floats values, Floats limit) { return vmaxq_f32(values, limit); }
inline Floats at_most(Floats values, Floats limit) { return vminq_f32(values, limit); }
#else
inline Floats at_least(Floats values, Floats limit) { return limit > values ? limit : values; }
inline Floats at_most(Floats values, Floats limit) { return limit < values ? limit : values; }
#endif

// Copies fewer than 16 values, for which a call of memcpy would take several times as long.
inline void copy_few(const float* from, int64_t count, float* to) {
#pragma unroll
  for (int size = 8; size > 0; size /= 2) {
    if ((count & size) == 0) continue;
    std::memcpy(to, from, size * sizeof(float));
    from += size;
    to += size;
  }
}

// These two touch only the first `count` values in memory, if those are fewer than a vector's.
inline Floats load_up_to(const float* values, int64_t count) {
  if (count >= kLanes) return load(values);
  float some[kLanes] = {};
  copy_few(values, count & (kLanes - 1), some);
  return load(some);
}

inline void store_up_to(float* values, int64_t count, Floats vector) {
  if (count >= kLanes) {
    store(values, vector);
  } else {
    float all[kLanes];
    store(all, vector);
    copy_few(all, count & (kLanes - 1), values);
  }
}

constexpr int64_t divide_up(int64_t count, int64_t step) { return (count + step - 1) / step; }
constexpr int64_t round_up(int64_t count, int64_t step) { return divide_up(count, step) * step; }

// Divides `count` items into parts whose sizes differ by at most 1.
class EvenSplit {
 public:
  EvenSplit(int64_t count, int64_t parts) : parts_(parts), size_(count / parts), longer_(count % parts) {}

  int64_t parts() const { return parts_; }
  // The parts before this one have one more item than the others.
  int64_t first_short() const { return longer_; }
  int64_t start(int64_t part) const { return part * size_ + std::min(part, longer_); }
  int64_t size(int64_t part) const { return size_ + (part < longer_ ? 1 : 0); }

 private:
  int64_t parts_;
  int64_t size_;
  int64_t longer_;
};

}  // namespace crosstorch::runtime
