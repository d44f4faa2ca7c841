// A seeded clamp and activation, which the runtime's operators include and libtorch's do not.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include "side.hpp"

struct Finish {
  static constexpr std::array kActivations = {"", "gelu", "tanh", "sigmoid", "hardswish", "silu"};

  Finish() = default;
  explicit Finish(Side& side) {
    if (side.either()) lowest = -0.25;
    if (side.either()) highest = 0.5;
    activation = kActivations[std::max<int64_t>(0, side.between(-4, 5))];
  }

  // torch's definitions, in double precision.
  double operator()(double x) const {
    const std::string_view name = activation;
    x = std::clamp(x, lowest, highest);
    if (name == "gelu") return x / 2 * (1 + std::erf(x / std::sqrt(2)));
    if (name == "tanh") return std::tanh(x);
    if (name == "sigmoid") return 1 / (1 + std::exp(-x));
    if (name == "silu") return x / (1 + std::exp(-x));
    return name == "hardswish" ? x * std::clamp(x + 3, 0.0, 6.0) / 6 : x;
  }

  // Does to libtorch's result what the runtime's operator has done itself.
  void apply(const Side& side, Handle tensor) const {
    if (!side.is_runtime) side.for_each(tensor, [&](float& value) { value = static_cast<float>((*this)(value)); });
  }

  double lowest = -HUGE_VAL;
  double highest = HUGE_VAL;
  const char* activation = "";
};
