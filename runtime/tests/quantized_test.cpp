// The layers with integer weights, against plain sums in double precision. It needs no libtorch.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "check.hpp"
#include "kernels/quantized_layers.hpp"

namespace quantized_test {
namespace {

using namespace crosstorch::runtime;

struct Choices {
  int64_t between(int64_t least, int64_t most) { return least + static_cast<int64_t>(random() % (most - least + 1)); }
  bool either() { return between(0, 1) == 1; }

  Tensor floats(const Shape& sizes) {
    Tensor tensor = empty(nullptr, sizes);
    const int64_t least = std::array{-3000, 0, -500}[between(0, 2)];
    std::generate_n(tensor.floats(), tensor.numel(), [&] { return static_cast<float>(between(least, 2000)) / 1000; });
    return tensor;
  }

  // A static range may be narrower than the values.
  InputQuantization quantization() {
    return either() ? InputQuantization{either()} : InputQuantization{either(), either() ? -1.0F : 0.0F, 1.5F};
  }

  std::mt19937_64 random;
};

// Random weights, as real numbers and in the packed form. `extreme` replaces each integer unless it is 0.
struct Weights {
  Weights(Choices& choices, int64_t matrices, int64_t outputs, int64_t inputs, int extreme = 0) {
    const int bits = extreme == 0 && choices.between(0, 2) == 0 ? 4 : 8;
    block = extreme == 0 && choices.either() ? 16 * choices.between(1, 4) : (inputs + 15) / 16 * 16;
    const int64_t blocks = (inputs + block - 1) / block;
    const int64_t panels = (outputs + 15) / 16;
    const int64_t steps = blocks * block * bits / 32;
    values = empty(nullptr, {matrices, panels, steps, 64}, bits == 8 ? type_int8 : type_uint8);
    scales = empty(nullptr, {matrices, panels, blocks, 16}, choices.either() ? type_float32 : type_bfloat16);
    std::memset(values.data(), 0, values.numel());
    std::vector<float> factors(scales.numel());
    for (size_t index = 0; index < factors.size(); ++index) {
      factors[index] = static_cast<float>(choices.between(-20, 200)) / 4096;
      const auto half = static_cast<uint16_t>(__builtin_bit_cast(uint32_t, factors[index]) >> 16);
      if (scales.type == type_float32) scales.floats()[index] = factors[index];
      if (scales.type == type_bfloat16) reinterpret_cast<uint16_t*>(scales.data())[index] = half;
    }
    for (int64_t row = 0; row < matrices * outputs; ++row) {
      const int64_t panel = row / outputs * panels + row % outputs / 16;
      const int64_t column = row % outputs % 16;
      for (int64_t input = 0; input < inputs; ++input) {
        const int64_t value = extreme != 0 ? extreme : choices.between(-(1 << (bits - 1)), (1 << (bits - 1)) - 1);
        real.push_back(static_cast<double>(value) * factors[(panel * blocks + input / block) * 16 + column]);
        values.data()[(panel * steps + input * bits / 32) * 64 + column * 4 + input % 4] |=
            static_cast<std::byte>(bits == 8 ? value : (value & 15) << (input & 4));
      }
    }
  }

  int64_t block;
  std::vector<double> real;  // [matrices * outputs, inputs]
  Tensor values;
  Tensor scales;
};

// The values after quantisation. Each must be the nearest point of a grid that is as fine as it should be.
std::vector<double> on_grid(Context& context, const Tensor& input, int64_t parts, InputQuantization options,
                            int64_t depth) {
  const QuantizedInput result = quantize_input(context, input, parts, options, depth);
  const int64_t length = input.numel() / parts;
  std::vector<double> values;
  for (int64_t part = 0; part < parts; ++part) {
    const float* given = input.floats() + part * length;
    const auto [least, most] = std::minmax_element(given, given + length);
    const double low = options.is_static() ? options.low : std::min(*least, 0.0F);
    const double high = options.is_static() ? options.high : std::max(*most, 0.0F);
    const double step = result.grids[part].step;
    EXPECT(step <= (high - low) / (options.has_8_bits() ? 254.9 : 254.9 * (depth < 8192 ? 4 : 1)) + 1e-37);
    EXPECT(step * result.grids[part].lowest <= low + step && step * result.grids[part].highest >= high - step);
    for (int64_t index = 0; index < length; ++index) {
      values.push_back(step * result.levels()[part * length + index]);
      const double kept =
          std::clamp<double>(given[index], step * result.grids[part].lowest, step * result.grids[part].highest);
      EXPECT(std::abs(values.back() - kept) <= 0.51 * step);
    }
  }
  return values;
}

// The tolerance allows for float32, and is far below the effect of one wrong integer.
void expect_sum(float actual, const double* weights, const std::vector<double>& inputs, double bias, Clamp clamp) {
  double sum = bias;
  double magnitude = std::abs(bias);
  for (size_t index = 0; index < inputs.size(); ++index) {
    sum += weights[index] * inputs[index];
    magnitude += std::abs(weights[index]) * 3;
  }
  EXPECT(std::abs(actual - std::clamp<double>(sum, clamp.lowest, clamp.highest)) <= 3e-7 * magnitude);
}

void try_linear(Choices& choices, const Tensor& input, int64_t outputs, int extreme = 0) {
  Context context(static_cast<int>(choices.between(1, 3)));
  const int64_t inputs = input.sizes[1];
  const Weights weights(choices, 1, outputs, inputs, extreme);
  const Tensor bias = choices.floats({outputs});
  const Clamp clamp = choices.between(0, 3) == 0 ? Clamp{0, 6} : kNoClamp;
  const QuantizedLayer layer = {weights.values, weights.scales,         choices.either() ? &bias : nullptr,
                                outputs,        choices.quantization(), {clamp, ""}};
  const Tensor result = quantized_linear(context, input, layer);
  const std::vector<double> values = on_grid(context, input, input.sizes[0], layer.input, weights.block);
  for (int64_t row = 0; row < input.sizes[0]; ++row) {
    const std::vector<double> line(values.begin() + row * inputs, values.begin() + (row + 1) * inputs);
    for (int64_t output = 0; output < outputs; ++output) {
      expect_sum(result.floats()[row * outputs + output], &weights.real[output * inputs], line,
                 layer.bias == nullptr ? 0 : bias.floats()[output], clamp);
    }
  }
}

void linear_layers() {
  for (unsigned seed = 0; seed < 80; ++seed) {
    Choices choices{std::mt19937_64(seed)};
    const int64_t rows = choices.between(1, seed % 10 == 0 ? 140 : 9);
    try_linear(choices, choices.floats({rows, choices.between(1, 150)}), choices.between(1, 50));
  }
}

void largest_sums() {
  for (unsigned seed = 0; seed < 12; ++seed) {
    Choices choices{std::mt19937_64(seed)};
    const Tensor input = empty(nullptr, {choices.between(1, 2), std::array{1024, 1040, 16384}[seed % 3]});
    std::fill_n(input.floats(), input.numel(), choices.either() ? -3 : 3);
    try_linear(choices, input, 2, choices.either() ? -128 : 127);
  }
}

void try_convolution(Choices& choices) {
  Context context(static_cast<int>(choices.between(1, 3)));
  const auto pair = [&](int64_t least, int64_t most) {
    return ConvolutionOptions::Pair{choices.between(least, most), choices.between(least, most)};
  };
  const ConvolutionOptions options = {pair(1, 2), pair(0, 3), pair(1, 2), false, {}, choices.between(1, 2)};
  const auto kernel = pair(1, 3);
  const auto [height, width] = pair(5, 8);
  const auto [inputs, outputs] = pair(1, 20);
  const int64_t channels = inputs * options.groups;
  const int64_t depth = kernel[0] * kernel[1] * inputs;
  const Tensor input = choices.floats({choices.between(1, 2), height, width, channels});
  const Weights weights(choices, options.groups, outputs, depth);
  const Tensor bias = choices.floats({outputs * options.groups});
  const QuantizedLayer layer = {weights.values, weights.scales, &bias, bias.numel(), choices.quantization(), {}};
  const Tensor result =
      quantized_convolution(context, input.permute({0, 3, 1, 2}), layer, kernel, options).permute({0, 2, 3, 1});
  const Shape& out = result.sizes;
  EXPECT(out[1] ==
         (height + 2 * options.padding[0] - options.dilation[0] * (kernel[0] - 1) - 1) / options.stride[0] + 1);
  EXPECT(out[2] ==
         (width + 2 * options.padding[1] - options.dilation[1] * (kernel[1] - 1) - 1) / options.stride[1] + 1);
  const std::vector<double> values = on_grid(context, input, out[0], layer.input, weights.block);
  for (int64_t index = 0; index < result.numel(); index += outputs) {
    const int64_t pixel = index / out[3];
    std::vector<double> patch(depth);
    for (int64_t tap = 0; tap < kernel[0] * kernel[1]; ++tap) {
      const int64_t y =
          pixel / out[2] % out[1] * options.stride[0] + tap / kernel[1] * options.dilation[0] - options.padding[0];
      const int64_t x = pixel % out[2] * options.stride[1] + tap % kernel[1] * options.dilation[1] - options.padding[1];
      if (y < 0 || y >= height || x < 0 || x >= width) continue;
      const int64_t first = ((pixel / out[2] / out[1] * height + y) * width + x) * channels;
      std::copy_n(&values[first + index % out[3] / outputs * inputs], inputs, &patch[tap * inputs]);
    }
    for (int64_t each = index; each < index + outputs; ++each) {
      expect_sum(result.floats()[each], &weights.real[each % out[3] * depth], patch, bias.floats()[each % out[3]],
                 kNoClamp);
    }
  }
}

void convolutions() {
  for (unsigned seed = 0; seed < 30; ++seed) {
    Choices choices{std::mt19937_64(seed)};
    try_convolution(choices);
  }
}

// A row with NaN or an infinity gives NaN, a row of zeros gives the bias, and neither affects another row.
void special_values() {
  for (unsigned seed = 0; seed < 16; ++seed) {
    Choices choices{std::mt19937_64(seed)};
    Context context(1);
    const Weights weights(choices, 1, 3, 5000);
    const Tensor input = choices.floats({3, 5000});
    input.floats()[choices.between(0, 4999)] = std::array{NAN, -NAN, INFINITY, -INFINITY}[seed % 4];
    std::fill_n(input.floats() + 5000, 5000, 0);
    const Tensor bias = choices.floats({3});
    const Tensor result = quantized_linear(
        context, input, {weights.values, weights.scales, &bias, 3, choices.quantization(), {{-9, 9}, "tanh"}});
    for (int output = 0; output < 3; ++output) {
      EXPECT(std::isnan(result.floats()[output]) && std::abs(result.floats()[6 + output]) <= 1);
      EXPECT(std::abs(result.floats()[3 + output] - std::tanh(bias.floats()[output])) < 1e-4);
    }
  }
}

void embeddings() {
  for (unsigned seed = 0; seed < 20; ++seed) {
    Choices choices{std::mt19937_64(seed)};
    Context context(1);
    const int64_t rows = choices.between(1, 40);
    const int64_t columns = choices.between(1, 70);
    const Weights table(choices, 1, rows, columns);
    const Tensor indices = empty(nullptr, {1}, type_int32);
    int32_t& row = *reinterpret_cast<int32_t*>(indices.data());
    const auto look_up = [&] {
      return quantized_embedding(context, indices, table.values, table.scales, rows, columns);
    };
    for (row = 0; row < rows; ++row) {
      const Tensor result = look_up();
      EXPECT(std::equal(result.floats(), result.floats() + columns, &table.real[row * columns]));
    }
    EXPECT(message_of(look_up) == "index out of bounds in an embedding");
    row = -1;
    EXPECT(message_of(look_up) == "index out of bounds in an embedding");
  }
}

}  // namespace
}  // namespace quantized_test

void test_quantized() {
  check("quantised linear layers", quantized_test::linear_layers);
  check("the largest quantised sums", quantized_test::largest_sums);
  check("quantised convolutions", quantized_test::convolutions);
  check("quantised NaN, infinities and zeros", quantized_test::special_values);
  check("quantised embeddings", quantized_test::embeddings);
}
