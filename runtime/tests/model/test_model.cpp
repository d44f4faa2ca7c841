// A compiled model, written as the compiler would generate it. Its entry points are:
//
//   forward(x: float32 [1 to 4096, 4])   y = linear(x); total += y[0]; returns y and the state `total`
//   append(token: int64 [])              cache[position] = token; position += 1; returns the cache, which has 4 places
//   add(sum: float32 [n], x: float32 [n])  sum += x in a parallel loop, for an even n other than 6 and 8; returns sum
//   transpose(x: float32 [rows, 2])      returns a view of x that is not contiguous
//   bfloat, grey, planar, interleaved    return their input
#include "test_model.hpp"

#include <array>
#include <cstddef>
#include <limits>
#include <stdexcept>
#include <utility>

#include "aoti/backend.hpp"
#include "base/element_type.hpp"
#include "model/layer_observer.hpp"

using RawHandle = AtenTensorOpaque*;

extern "C" std::int32_t aoti_torch_cpu_fused_linear(RawHandle input, RawHandle weight, RawHandle* bias, double lowest,
                                                    double highest, const char* activation, RawHandle* result);
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" std::int32_t aoti_torch__reinterpret_tensor(RawHandle self, std::int64_t rank, const std::int64_t* sizes,
                                                       const std::int64_t* strides, std::int64_t offset,
                                                       RawHandle* result);

namespace crosstorch::compiled {
namespace {

using runtime::Handle;
using runtime::layout_of;
using runtime::type_bfloat16;
using runtime::type_float32;
using runtime::type_int64;
using runtime::type_uint8;
using test_model::WeightsFile;

template <std::size_t kCount>
std::array<Handle, kCount> take(RawHandle* inputs) {
  std::array<Handle, kCount> handles;
  for (std::size_t i = 0; i < kCount; ++i) handles[i].reset(inputs[i]);
  return handles;
}

template <typename Element>
Element* elements(RawHandle handle) {
  return static_cast<Element*>(runtime::data_of(handle));
}

void require_success(std::int32_t status) {
  if (status != 0) throw std::runtime_error("API call failed");
}

void forward(RawHandle* inputs, RawHandle* outputs) {
  auto [weight, bias, total, x] = take<4>(inputs);
  RawHandle optional_bias = bias.get();
  runtime::start_layer("head.0", "linear");
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  require_success(
      aoti_torch_cpu_fused_linear(x.get(), weight.get(), &optional_bias, -kInfinity, kInfinity, "", &outputs[0]));
  for (int i = 0; i < 3; ++i) {
    runtime::start_layer("", "add");
    elements<float>(total.get())[i] += elements<float>(outputs[0])[i];
  }
  outputs[1] = total.release();
}

void append(RawHandle* inputs, RawHandle* outputs) {
  auto [cache, position, token] = take<3>(inputs);
  std::int64_t& index = *elements<std::int64_t>(position.get());
  if (index >= 4) throw std::out_of_range("index out of bounds: the cache is full");
  elements<std::int64_t>(cache.get())[index++] = *elements<std::int64_t>(token.get());
  outputs[0] = cache.release();
}

void add(RawHandle* inputs, RawHandle* outputs) {
  auto [sum, x] = take<2>(inputs);
  auto* sums = elements<float>(sum.get());
  const auto* terms = elements<float>(x.get());
  const std::int64_t count = layout_of(x.get()).sizes[0];
#pragma omp parallel for
  for (std::int64_t i = 0; i < count; ++i) sums[i] += terms[i];
  outputs[0] = sum.release();
}

void transpose(RawHandle* inputs, RawHandle* outputs) {
  auto [x] = take<1>(inputs);
  const std::int64_t sizes[] = {2, layout_of(x.get()).sizes[0]};
  const std::int64_t strides[] = {1, 2};
  require_success(aoti_torch__reinterpret_tensor(x.get(), 2, sizes, strides, 0, &outputs[0]));
}

void echo(RawHandle* inputs, RawHandle* outputs) { outputs[0] = inputs[0]; }

constexpr SizeTest kAlways = [](const std::int64_t*) { return true; };
constexpr Dimension kAny = {0, INT64_MAX};

constexpr std::int64_t kOne[] = {1};
constexpr std::int64_t kThree[] = {3};
constexpr std::int64_t kFour[] = {4};
constexpr std::int64_t kWeightSizes[] = {3, 4};
constexpr std::int64_t kWeightStrides[] = {4, 1};
constexpr StoredTensor kTensors[] = {
    {"weight", type_float32, kWeightSizes, kWeightStrides, offsetof(WeightsFile, weight), 48, false},
    {"bias", type_float32, kThree, kOne, offsetof(WeightsFile, bias), 12, false},
    {"total", type_float32, kThree, kOne, offsetof(WeightsFile, total), 12, true},
    {"cache", type_int64, kFour, kOne, StoredTensor::kAllZero, 32, true},
    {"position", type_int64, {}, {}, StoredTensor::kAllZero, 8, true},
};

constexpr std::int32_t kFloats[] = {type_float32, type_float32};
constexpr std::int32_t kFloat[] = {type_float32};
constexpr std::int32_t kInteger[] = {type_int64};
constexpr std::int32_t kBfloat[] = {type_bfloat16};
constexpr std::int32_t kByte[] = {type_uint8};

constexpr Dimension kForwardShape[] = {{1, 4096}, {4, 4}};
constexpr Input kForwardInputs[] = {{"x", type_float32, kForwardShape, false}};
constexpr std::int32_t kForwardTensors[] = {0, 1, 2};
constexpr Variant kForwardVariants[] = {{kAlways, forward, kForwardTensors, nullptr}};

constexpr Input kAppendInputs[] = {{"token", type_int64, {}, false}};
constexpr std::int32_t kAppendTensors[] = {3, 4};
constexpr Variant kAppendVariants[] = {{kAlways, append, kAppendTensors, nullptr}};

constexpr Dimension kVector[] = {kAny};
constexpr Input kAddInputs[] = {{"sum", type_float32, kVector, true}, {"x", type_float32, kVector, false}};
constexpr std::int32_t kBothSizes[] = {0, 1};
constexpr std::int32_t kSecondSize[] = {1};
constexpr Condition kAddConditions[] = {
    {[](const std::int64_t* sizes) { return sizes[0] == sizes[1]; }, "sum.shape[0] == x.shape[0]", kBothSizes},
    {[](const std::int64_t* sizes) { return sizes[1] % 2 == 0; }, "x.shape[0] % 2 == 0", kSecondSize},
};
constexpr Variant kAddVariants[] = {
    {[](const std::int64_t* sizes) { return sizes[0] == 6; }, nullptr, {}, "six is too many"},
    {[](const std::int64_t* sizes) { return sizes[0] != 8; }, add, {}, nullptr},
};

constexpr Dimension kPairs[] = {kAny, {2, 2}};
constexpr Input kTransposeInputs[] = {{"x", type_float32, kPairs, false}};
constexpr Variant kTransposeVariants[] = {{kAlways, transpose, {}, nullptr}};

constexpr Dimension kGreyShape[] = {kAny, kAny};
constexpr Dimension kPlanarShape[] = {{3, 3}, kAny, kAny};
constexpr Dimension kInterleavedShape[] = {{1, 8}, kAny, kAny, {4, 4}};
constexpr Input kBfloatInputs[] = {{"x", type_bfloat16, kVector, false}};
constexpr Input kGreyInputs[] = {{"image", type_uint8, kGreyShape, false}};
constexpr Input kPlanarInputs[] = {{"image", type_uint8, kPlanarShape, false}};
constexpr Input kInterleavedInputs[] = {{"image", type_uint8, kInterleavedShape, false}};
constexpr Variant kEchoVariants[] = {{kAlways, echo, {}, nullptr}};

constexpr Entry kEntries[] = {
    {"forward", kForwardInputs, kFloats, {}, kForwardVariants},
    {"append", kAppendInputs, kInteger, {}, kAppendVariants},
    {"add", kAddInputs, kFloat, kAddConditions, kAddVariants},
    {"transpose", kTransposeInputs, kFloat, {}, kTransposeVariants},
    {"bfloat", kBfloatInputs, kBfloat, {}, kEchoVariants},
    {"grey", kGreyInputs, kByte, {}, kEchoVariants},
    {"planar", kPlanarInputs, kByte, {}, kEchoVariants},
    {"interleaved", kInterleavedInputs, kByte, {}, kEchoVariants},
};

}  // namespace

constinit const Model kModel = {kEntries, kTensors, test_model::kWeights.header};

}  // namespace crosstorch::compiled
