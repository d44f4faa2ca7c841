// One convolution, for each backend to compute.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "check.hpp"
#include "tensors.hpp"

namespace selftest {

// Calls an operator that has no C++ function, as a TorchScript model would.
inline c10::IValue call(const char* name, const char* overload, std::vector<c10::IValue> stack) {
  c10::Dispatcher::singleton().findSchemaOrThrow(name, overload).callBoxed(&stack);
  return stack.at(0);
}

// Noise on a grid of this step is quantised without loss.
inline constexpr double kStep = 1.0 / 64;

inline Values grid_noise(std::size_t count, unsigned seed) {
  return mapped(noise(count, seed), [](double v) { return std::floor(v / kStep) * kStep; });
}

inline at::Tensor quantised(const at::Tensor& tensor, at::ScalarType type) {
  return at::quantize_per_tensor(tensor, kStep, type == at::kQUInt8 ? 128 : 0, type);
}

// A 3 x 3 convolution without padding or bias, and its result by plain loops.
struct Convolution {
  static constexpr int kIn = 3, kOut = 10, kSize = 9, kResultSize = kSize - 2;
  Values image = grid_noise(kIn * kSize * kSize, 1);
  Values kernels = grid_noise(kOut * kIn * 9, 2);

  at::Tensor input() const { return tensor_of(image, {1, kIn, kSize, kSize}); }
  at::Tensor weight() const { return tensor_of(kernels, {kOut, kIn, 3, 3}); }

  Values result() const {
    Values patches;
    for (int tap = 0; tap < kIn * 9; ++tap) {
      for (int y = 0; y < kResultSize; ++y) {
        const int start = (tap / 9 * kSize + y + tap / 3 % 3) * kSize + tap % 3;
        const auto row = image.begin() + start;
        patches.insert(patches.end(), row, row + kResultSize);
      }
    }
    return matrix_product(kernels, patches, kIn * 9);
  }
};

inline void expect_int8_convolution(at::QEngine engine) {
  at::globalContext().setQEngine(engine);
  constexpr double kOutputStep = 1.0 / 16;
  const std::vector<std::int64_t> ones = {1, 1}, zeros = {0, 0};
  const Convolution layer;
  const c10::IValue packed = call("quantized::conv2d_prepack", "",
                                  {quantised(layer.weight(), at::kQInt8), c10::IValue(), ones, zeros, ones, 1});
  const c10::IValue output =
      call("quantized::conv2d", "new", {quantised(layer.input(), at::kQUInt8), packed, kOutputStep, 128});
  expect_tensor("int8 conv2d", output.toTensor().dequantize(), layer.result(), kOutputStep);
}

}  // namespace selftest
