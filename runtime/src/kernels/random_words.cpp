#include "kernels/random_words.hpp"

#include <array>
#include <bit>

#include "kernels/rows.hpp"

namespace crosstorch::runtime {
namespace {

// Threefry-2x32 with 13 rounds.
std::array<uint32_t, 2> threefry(uint64_t seed, uint32_t left, uint32_t right) {
  constexpr std::array kRotations = {13, 15, 26, 6, 17, 29, 16, 24};
  const auto low = static_cast<uint32_t>(seed);
  const auto high = static_cast<uint32_t>(seed >> 32);
  const std::array<uint32_t, 3> keys = {low, high, low ^ high ^ 0x1BD11BDA};
  left += keys[0];
  right += keys[1];
#pragma unroll
  for (uint32_t round = 1; round <= 13; ++round) {
    left += right;
    right = std::rotl(right, kRotations[(round - 1) % 8]) ^ left;
    if (round % 4 != 0) continue;
    left += keys[round / 4 % 3];
    right += keys[(round / 4 + 1) % 3] + round / 4;
  }
  return {left, right};
}

}  // namespace

Tensor random_words(BufferPool* pool, const Tensor& state, int64_t count) {
  require(state.type == type_int64 && state.sizes == Shape{2}, "the state of the generator is not two int64 numbers");
  const uint64_t seed = row_at<uint64_t>(state, 0)[0];
  const uint64_t draw = row_at<uint64_t>(state, 0)[1];
  Tensor result = empty(pool, {2, count}, type_int64);
  auto* words = reinterpret_cast<int64_t*>(result.data());
  for (int64_t index = 0; index < count; ++index) {
    const auto [left, right] = threefry(seed, static_cast<uint32_t>(index ^ (draw >> 32)), static_cast<uint32_t>(draw));
    words[index] = left;
    words[count + index] = right;
  }
  return result;
}

}  // namespace crosstorch::runtime
