// The operators of a training step, against libtorch's convolution_backward and against formulas in double.
#include "aoti/gradients.hpp"

#include <algorithm>
#include <cmath>

#include "check.hpp"
#include "side.hpp"

namespace {

Handle as_float64(Side& side, Handle tensor) {
  Handle wide = side.empty(side.sizes(tensor), aoti_torch_dtype_float64());
  CALL(side, aoti_torch_copy_, wide, tensor, 0);
  return wide;
}

Handle integers(Side& side, const Sizes& sizes, const Sizes& values) {
  Handle tensor = side.empty(sizes, aoti_torch_dtype_int64());
  std::copy(values.begin(), values.end(), static_cast<int64_t*>(side.data(tensor)));
  return tensor;
}

std::vector<double> values_of(Side& side, Handle tensor) {
  std::vector<double> values;
  side.for_each(tensor, [&](float& value) { values.push_back(value); });
  return values;
}

void compare_filter_gradient(Side& side, int64_t groups, int64_t inputs, int64_t outputs, int64_t margin) {
  const Sizes kernel = side.pair(1, 3);
  const Sizes stride = side.pair(1, 2);
  const Sizes padding = side.pair(0, 3);
  const Sizes dilation = side.pair(1, 2);
  Sizes in = {side.between(1, 3), groups * inputs};
  Sizes out = {in[0], groups * outputs};
  for (int axis = 0; axis < 2; ++axis) {
    const int64_t reach = (kernel[axis] - 1) * dilation[axis] + 1 - 2 * padding[axis];
    in.push_back(std::max<int64_t>(reach, 1) + side.between(margin / 2, margin));
    out.push_back((in.back() - reach) / stride[axis] + 1);
  }
  Handle input = side.operand(in);
  Handle gradient = side.operand(out);
  Handle weight = side.tensor({groups * outputs, inputs, kernel[0], kernel[1]});
  Handle result = nullptr;
  if (side.is_runtime) {
    CALL(side, aoti_torch_cpu_filter_gradient, gradient, input, kernel.data(), 2, stride.data(), 2, padding.data(), 2,
         dilation.data(), 2, groups, &result);
  } else {
    const Sizes none = {0, 0};
    const int32_t wanted[] = {0, 1, 0};
    Handle unused[2] = {};
    CALL_TORCH(aoti_torch_cpu_convolution_backward, as_float64(side, gradient), as_float64(side, input),
               as_float64(side, weight), nullptr, 0, stride.data(), 2, padding.data(), 2, dilation.data(), 2, 0,
               none.data(), 2, groups, wanted, 3, &unused[0], &result, &unused[1]);
    for (Handle each : unused) side.keep(each);
  }
  side.record(side.expanded(side.keep(result), side.sizes(result)));
}

void filter_gradients(Side& side) {
  compare_filter_gradient(side, side.between(1, 3), side.between(1, 20), side.between(1, 14), 3);
}

void depthwise_filter_gradients(Side& side) { compare_filter_gradient(side, side.between(2, 45), 1, 1, 5); }

// The pixels or the columns are divided into parts.
void large_filter_gradients(Side& side) {
  compare_filter_gradient(side, 1, 3, 7, 40);
  compare_filter_gradient(side, 1, 150, 7, 2);
  compare_filter_gradient(side, 40, 1, 1, 40);
}

struct NormCase {
  int64_t batch, examples, channels, pixels;
  std::vector<double> input, gradient, weight, bias;
};

constexpr double kEpsilon = 0.5;
constexpr double kHighest = 0.75;

// Records the statistics, the result, the sums and the input's gradient.
void record_norm_formulas(Side& side, NormCase at) {
  std::vector<double> statistics(2 * at.channels);
  std::vector<double> sums = statistics;
  std::vector<double> output = at.input;
  std::vector<double> slopes(at.input.size());
  const auto count = static_cast<double>(at.examples * at.pixels);
  const auto for_elements = [&](int64_t examples, const auto& visit) {
    for (int64_t index = 0; index < examples * at.channels * at.pixels; ++index)
      visit(index, index / at.pixels % at.channels);
  };
  const auto scale = [&](int64_t c) { return 1 / std::sqrt(statistics[at.channels + c] + kEpsilon); };
  const auto standard = [&](int64_t i, int64_t c) { return (at.input[i] - statistics[c]) * scale(c); };
  for_elements(at.examples, [&](int64_t i, int64_t c) { statistics[c] += at.input[i] / count; });
  for_elements(at.examples, [&](int64_t i, int64_t c) {
    statistics[at.channels + c] += std::pow(at.input[i] - statistics[c], 2) / count;
  });
  for_elements(at.batch, [&](int64_t i, int64_t c) {
    output[i] = std::clamp(standard(i, c) * at.weight[c] + at.bias[c], 0.0, kHighest);
    if (output[i] == 0 || output[i] == kHighest) at.gradient[i] = 0;
    sums[c] += at.gradient[i] / count;
    sums[at.channels + c] += at.gradient[i] * standard(i, c) / count;
  });
  for_elements(at.examples, [&](int64_t i, int64_t c) {
    slopes[i] = (at.gradient[i] - sums[c] - standard(i, c) * sums[at.channels + c]) * scale(c) * at.weight[c];
  });
  for (const auto& part : {statistics, output, sums, slopes})
    side.results.insert(side.results.end(), part.begin(), part.end());
}

void batch_norms(Side& side) {
  const int64_t batch = side.between(1, 5);
  const int64_t examples = side.between(1, batch);
  const Sizes sizes = {batch, side.between(1, 35), side.between(0, 9) == 0 ? 700 : side.between(1, 9)};
  Handle input = side.operand(sizes);
  Handle gradient = side.operand(sizes);
  Handle weight = side.operand({sizes[1]});
  Handle bias = side.operand({sizes[1]});
  if (!side.is_runtime) {
    record_norm_formulas(side, {batch, examples, sizes[1], sizes[2], values_of(side, input), values_of(side, gradient),
                                values_of(side, weight), values_of(side, bias)});
    return;
  }
  Handle counters = integers(side, {3}, {examples, 0, 0});
  Handle parts[4] = {};
  auto& [statistics, output, sums, slopes] = parts;
  CALL(side, aoti_torch_cpu_batch_statistics, input, counters, batch, &statistics);
  CALL(side, aoti_torch_cpu_normalize_channels, input, statistics, weight, bias, kEpsilon, 0, kHighest, &output);
  CALL(side, aoti_torch_cpu_normalization_sums, input, statistics, weight, bias, kEpsilon, 0, kHighest, gradient,
       &sums);
  CALL(side, aoti_torch_cpu_normalization_gradient, input, statistics, weight, bias, kEpsilon, 0, kHighest, gradient,
       &sums, counters, batch, &slopes);
  side.for_each(sums, [&](float& sum) { sum /= static_cast<float>(examples * sizes[2]); });
  for (Handle part : parts) side.for_each(side.keep(part), [&](float& value) { side.record(value); });
}

void sums_through_an_index(Side& side) {
  const Sizes sizes = {side.between(1, 3), side.between(0, 9), side.between(1, 12)};
  const int64_t size = side.between(1, 4);
  const int64_t repeats = side.either() ? sizes[2] : 1;
  Sizes places(sizes[0] * sizes[1] * sizes[2] / repeats);
  for (int64_t& place : places) place = side.between(0, size - 1);
  Handle values = side.operand(sizes);
  if (side.is_runtime) {
    Handle result = nullptr;
    CALL(side, aoti_torch_cpu_indexed_sums, values, integers(side, {sizes[0], sizes[1], sizes[2] / repeats}, places),
         size, &result);
    side.results = values_of(side, side.keep(result));
    return;
  }
  side.results.resize(sizes[0] * size * sizes[2]);
  int64_t index = 0;
  for (const double value : values_of(side, values)) {
    side.results[(index / sizes[2] / sizes[1] * size + places[index / repeats]) * sizes[2] + index % sizes[2]] += value;
    ++index;
  }
}

}  // namespace

void test_gradients() {
  // A gradient is a sum over up to thousands of pixels.
  constexpr double kSumTolerance = 5 * kTolerance;
  compare("filter gradients", 40, filter_gradients, kSumTolerance);
  compare("depthwise filter gradients", 20, depthwise_filter_gradients, kSumTolerance);
  compare("large filter gradients", 2, large_filter_gradients, kSumTolerance);
  compare("batch norms", 30, batch_norms, kTolerance);
  compare("sums through an index", 30, sums_through_an_index, kTolerance);
}
