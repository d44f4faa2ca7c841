// Linear layers, against addmm.
#include "aoti/operators.hpp"
#include "check.hpp"
#include "finish.hpp"

namespace {

// Runs one weight several times, with other sizes, biases and options, so that wrongly reused panels would show.
void apply_linear(Side& side, int64_t inputs, int64_t outputs, int64_t most_rows) {
  Handle weight =
      side.with_special_values(side.either() ? side.operand({outputs, inputs}) : side.weight({outputs, inputs}));
  for (int run = 0; run < 3; ++run) {
    const int64_t rows = side.between(0, most_rows);
    const std::array<Sizes, 6> biases = {{{outputs}, {outputs}, {outputs}, {}, {1, outputs}, {rows, 1}}};
    Handle bias = side.with_special_values(side.operand(biases[side.between(0, 5)]));
    const bool has_bias = side.between(0, 3) != 0;
    const Finish finish(side);
    Handle input = side.with_special_values(side.operand({rows, inputs}));
    Handle result = side.empty({rows, outputs});
    if (side.is_runtime) {
      CALL(side, aoti_torch_cpu_fused_linear, input, weight, has_bias ? &bias : nullptr, finish.lowest, finish.highest,
           finish.activation, &result);
      side.keep(result);
    } else {
      const Sizes strides = side.strides(weight);
      Handle flipped = nullptr;
      CALL(side, aoti_torch__reinterpret_tensor, weight, 2, Sizes{inputs, outputs}.data(),
           Sizes{strides[1], strides[0]}.data(), 0, &flipped);
      CALL(side, aoti_torch_cpu_addmm_out, result, bias, input, side.keep(flipped), has_bias ? 1 : 0, 1);
    }
    finish.apply(side, result);
    side.record(result);
  }
}

void linear_layers(Side& side) {
  const Sizes features = side.pair(0, side.either() ? 3 : 70);
  apply_linear(side, features[0], features[1], 20);
}

// The weights are packed in several slices, and the threads share the work.
void wide_linear_layers(Side& side) {
  const Sizes features = side.pair(260, 340);
  apply_linear(side, features[0], features[1], side.either() ? 2 : 30);
}

void tall_linear_layers(Side& side) { apply_linear(side, 40, side.between(10, 40), 600); }

// libtorch's side multiplies by the same rounded weight in float32.
void half_precision_weights(Side& side) {
  const Sizes features = side.pair(1, side.either() ? 20 : 340);
  const Sizes flipped = {features[1], features[0]};
  Handle narrow = side.empty(features, side.either() ? aoti_torch_dtype_float16() : aoti_torch_dtype_bfloat16());
  CALL(side, aoti_torch_copy_, narrow, side.with_special_values(side.tensor(features)), 0);
  Handle input = side.operand({3, features[0]});
  Handle result = side.empty({3, features[1]});
  if (side.is_runtime) {
    CALL(side, aoti_torch__reinterpret_tensor, narrow, 2, flipped.data(), Sizes{1, features[1]}.data(), 0, &narrow);
    CALL(side, aoti_torch_cpu_fused_linear, input, side.keep(narrow), nullptr, -INFINITY, INFINITY, "", &result);
    side.keep(result);
  } else {
    CALL(side, aoti_torch_cpu_mm_out, result, input, side.expanded(narrow, features));
  }
  side.record(result);
}

}  // namespace

void test_linear() {
  compare("linear layers", 120, linear_layers, kTolerance);
  compare("wide linear layers", 5, wide_linear_layers, kTolerance);
  compare("half-precision weights", 12, half_precision_weights, kTolerance);
  compare("tall linear layers", 4, tall_linear_layers, kTolerance);
}
