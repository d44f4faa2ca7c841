// Attention, against libtorch's kernel for the CPU.
#include "kernels/attention.hpp"

#include <cmath>

#include "aoti/backend.hpp"
#include "aoti/operators.hpp"
#include "check.hpp"
#include "side.hpp"

namespace {

// libtorch's kernel does not broadcast, and takes it for granted that the last stride is 1.
Handle for_each_head(Side& side, Handle tensor, int64_t batch, int64_t heads) {
  const Sizes own = side.sizes(tensor);
  const Sizes strides = side.strides(tensor);
  const Sizes repeated = {batch, own[1], heads / own[1], own[2], own[3]};
  CALL(side, aoti_torch__reinterpret_tensor, tensor, 5, repeated.data(),
       Sizes{own[0] == 1 ? 0 : strides[0], strides[1], 0, strides[2], strides[3]}.data(), 0, &tensor);
  Handle copy = side.expanded(side.keep(tensor), repeated);
  const int64_t matrix = own[2] * own[3];
  CALL(side, aoti_torch__reinterpret_tensor, copy, 4, Sizes{batch, heads, own[2], own[3]}.data(),
       Sizes{heads * matrix, matrix, own[3], 1}.data(), 0, &copy);
  return side.keep(copy);
}

void attend(Side& side, int64_t queries, int64_t keys, int64_t channels, int64_t most_heads) {
  int64_t batch = side.between(1, 2);
  const int64_t key_heads = side.between(1, most_heads);
  int64_t heads = key_heads * side.between(1, 2);
  const auto or_one = [&](int64_t size) { return side.between(0, 3) == 0 ? 1 : size; };
  const std::array<Sizes, 3> sizes = {{{or_one(batch), or_one(heads), queries, channels},
                                       {or_one(batch), or_one(key_heads), keys, channels},
                                       {or_one(batch), or_one(key_heads), keys, channels}}};
  batch = std::max({sizes[0][0], sizes[1][0], sizes[2][0]});
  heads = std::max({sizes[0][1], sizes[1][1], sizes[2][1]});
  Handle query = side.operand(sizes[0]);
  Handle key = side.operand(sizes[1]);
  Handle value = side.operand(sizes[2]);
  // With fewer keys than a vector holds, libtorch's kernel can take a row of NaN for a masked one. Its other kernel,
  // like the runtime, gives NaN.
  side.with_special_values(std::array{value, query, key}[side.between(0, keys < 16 ? 0 : 2)]);
  Handle mask = side.operand({or_one(batch), or_one(heads), or_one(queries), or_one(keys)});
  // With most keys masked, some queries have no key left.
  const int64_t masked = side.between(0, 9);
  side.for_each(mask, [&](float& entry) { entry = side.between(0, 9) < masked ? -INFINITY : entry; });
  const int32_t is_causal = side.between(0, 3) == 0 ? 1 : 0;
  Handle* optional_mask = is_causal == 0 && side.between(0, 3) != 0 ? &mask : nullptr;
  double scale = static_cast<double>(side.between(1, 8)) / 4;
  Handle result = nullptr;
  if (side.is_runtime) {
    CALL(side, aoti_torch_cpu_fused_attention, query, key, value, optional_mask, is_causal, scale, &result);
  } else {
    Handle sums = nullptr;
    mask = side.expanded(mask, {batch, heads, queries, keys});
    CALL_TORCH(aoti_torch_cpu__scaled_dot_product_flash_attention_for_cpu, for_each_head(side, query, batch, heads),
               for_each_head(side, key, batch, heads), for_each_head(side, value, batch, heads), 0, is_causal,
               optional_mask, &scale, &result, &sums);
    side.keep(sums);
  }
  side.record(side.keep(result));
}

void small_attention(Side& side) {
  const Sizes sizes = {side.between(1, side.either() ? 4 : 35), side.between(1, 40), side.between(1, 20)};
  attend(side, sizes[0], sizes[1], sizes[2], 3);
}

// The threads share the heads, or the queries of a head.
void long_attention(Side& side) { attend(side, side.either() ? 2 : 140, 150, 72, 2); }

// libtorch's kernel does not take these sizes. The expected values are those of scaled_dot_product_attention.
void empty_attention(Side& side) {
  const auto result_for = [&](const Sizes& query, const Sizes& key, const Sizes& value, float expected) {
    Handle values = side.tensor(value);
    side.for_each(values, [](float& element) { element = 3; });
    Handle result = side.empty({query[0], query[1], query[2], value[3]});
    side.for_each(result, [&](float& element) { element = expected; });
    if (side.is_runtime) {
      CALL(side, aoti_torch_cpu_fused_attention, side.tensor(query), side.tensor(key), values, nullptr, 0, INFINITY,
           &result);
      side.keep(result);
    }
    side.record(result);
  };
  for (const int64_t queries : {0, 2, 9}) {
    result_for({1, 2, queries, 3}, {1, 2, 0, 3}, {1, 2, 0, 5}, 0);
    result_for({1, 2, queries, 0}, {1, 2, 4, 0}, {1, 2, 4, 5}, 3);
    result_for({1, 2, queries, 3}, {1, 2, 4, 3}, {1, 2, 4, 0}, 0);
    result_for({0, 2, queries, 3}, {0, 2, 4, 3}, {0, 2, 4, 5}, 0);
    result_for({1, 2, queries, 3}, {0, 2, 4, 3}, {0, 2, 4, 5}, 0);
    result_for({1, 0, queries, 3}, {1, 0, 4, 3}, {1, 0, 4, 5}, 0);
  }
}

// A copy of even one head of the cache would take 256 kB of the pool.
void cache_in_place() {
  namespace runtime = crosstorch::runtime;
  runtime::Context context(1);
  const Sizes sizes = {1, 2, 1000, 64};
  const runtime::Handle cache = runtime::state_tensor({runtime::type_float32, sizes, Sizes{128000, 64, 128, 1}});
  runtime::attention(context, runtime::zeros(nullptr, {1, 6, 2, 64}), *cache, *cache, nullptr, false, 1);
  EXPECT(context.buffers->held_bytes() < 32'000);
}

}  // namespace

void test_attention() {
  compare("attention", 150, small_attention, kTolerance);
  compare("long attention", 5, long_attention, kTolerance);
  compare("attention without elements", 1, empty_attention, kTolerance);
  check("attention reads a cache in place", cache_in_place);
}
