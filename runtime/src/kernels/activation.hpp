// What a layer does to its output after it has added the bias.
#pragma once

#include <cstdint>
#include <string_view>

#include "kernels/microkernels.hpp"

namespace crosstorch::runtime {

// The output is clamped, and then goes through the function. NaN and the infinities give what they give in torch.
class Activation {
 public:
  Activation() = default;
  // `function` is empty or one of the activations in operators.toml.
  Activation(Clamp clamp, std::string_view function);

  Clamp clamp() const { return clamp_; }
  // Both work in place, and may read past the end of the values.
  void apply_clamp(float* values, int64_t count) const;
  void apply_function(float* values, int64_t count) const;
  bool has_function() const { return function_ != nullptr; }

 private:
  Clamp clamp_ = kNoClamp;
  void (*function_)(float* values, int64_t count) = nullptr;
};

}  // namespace crosstorch::runtime
