#include "kernels/step_noise.hpp"

#include <algorithm>

#include "kernels/vector.hpp"

namespace crosstorch::runtime {
namespace {

// One step of SplitMix64.
uint64_t mix_wide(uint64_t bits) {
  bits += 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31);
}

// The last step of MurmurHash3, which vector instructions can compute.
uint32_t mix_narrow(uint32_t bits) {
  bits = (bits ^ (bits >> 16)) * 0x85ebca6bU;
  bits = (bits ^ (bits >> 13)) * 0xc2b2ae35U;
  return bits ^ (bits >> 16);
}

}  // namespace

Tensor step_noise(Context& context, uint64_t seed, uint64_t step, uint64_t draw, int64_t count) {
  constexpr int64_t kTask = 64 * 1024;
  const uint64_t key = mix_wide(mix_wide(mix_wide(seed) + step) + draw);
  Tensor result = empty(context.pool(), {count});
  context.threads.run(divide_up(count, kTask), [&](int64_t task) {
    float* values = result.floats() + task * kTask;
    const auto first = static_cast<uint32_t>(key + task * kTask);
    const auto high = static_cast<uint32_t>(key >> 32);
    const auto length = static_cast<uint32_t>(std::min(kTask, count - task * kTask));
    for (uint32_t index = 0; index < length; ++index) {
      values[index] =
          static_cast<float>(static_cast<int32_t>(mix_narrow(mix_narrow(first + index) ^ high) >> 8)) * 0x1p-24F;
    }
  });
  return result;
}

}  // namespace crosstorch::runtime
