// The activations over the whole range of float32.
#include "kernels/activation.hpp"

#include "check.hpp"
#include "finish.hpp"

namespace {

void whole_range(Side& side) {
  std::vector<float> inputs = {NAN, INFINITY, -INFINITY, 0};
  for (int step = -2000; step <= 2000; ++step) inputs.push_back(static_cast<float>(step) / 100);
  for (int exponent = -140; exponent < 124; ++exponent) {
    for (const float factor : {-1.4F, -1.0F, 1.0F, 1.4F}) inputs.push_back(std::ldexp(factor, exponent));
  }
  for (const char* name : Finish::kActivations) {
    Finish finish;
    finish.activation = name;
    Handle values = side.empty({std::ssize(inputs)});
    auto* data = static_cast<float*>(side.data(values));
    std::ranges::copy(inputs, data);
    const crosstorch::runtime::Activation activation(crosstorch::runtime::kNoClamp, name);
    if (side.is_runtime) {
      activation.apply_clamp(data, std::ssize(inputs));
      activation.apply_function(data, std::ssize(inputs));
    }
    finish.apply(side, values);
    side.record(values);
  }
}

void undefined_limit() {
  float value = 1;
  crosstorch::runtime::Activation({NAN, 2}, "").apply_function(&value, 1);
  EXPECT(std::isnan(value));
}

}  // namespace

void test_activation() {
  compare("activations", 1, whole_range, 2e-6);
  check("a clamp to NaN", undefined_limit);
}
