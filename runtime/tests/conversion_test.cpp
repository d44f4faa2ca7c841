// Copies between element types, .item() and scalar tensors.
#include <array>
#include <cmath>
#include <cstring>

#include "base/element_type.hpp"
#include "check.hpp"
#include "side.hpp"

namespace {

using crosstorch::runtime::ElementType;
using crosstorch::runtime::kElementTypes;

Handle converted(Side& side, Handle tensor, int32_t type) {
  Handle result = side.empty(side.sizes(tensor), type);
  CALL(side, aoti_torch_copy_, result, tensor, 0);
  return result;
}

// Records both parts of each element, and the sign of a zero.
void record_any_type(Side& side, Handle vector) {
  const auto* parts = static_cast<double*>(side.data(converted(side, vector, aoti_torch_dtype_complex128())));
  for (int64_t index = 0; index < 2 * side.sizes(vector)[0]; ++index) {
    side.record(parts[index] == 0 ? std::copysign(INFINITY, parts[index]) : parts[index]);
  }
}

// The values fit every type, because torch's result for others depends on the CPU.
void every_pair(Side& side) {
  Handle values = side.empty({8}, aoti_torch_dtype_complex128());
  auto* parts = static_cast<double*>(side.data(values));
  for (int index = 0; index < 16; ++index) parts[index] = static_cast<double>(side.between(0, 1000) * (index % 3)) / 17;
  for (const ElementType& from : kElementTypes) {
    Handle source = converted(side, values, from.code);
    for (const ElementType& to : kElementTypes) record_any_type(side, converted(side, source, to.code));
  }
}

// Every code of the small formats, and numbers of all sizes, of which many lie halfway between two codes.
void small_floats(Side& side) {
  Handle values = side.empty({4000});
  const std::array<float, 6> edges = {NAN, INFINITY, -INFINITY, -0.0F, 0x1.fffffep127F, 0x1p-140F};
  side.for_each(values, [&](float& value) {
    const auto significand = static_cast<float>(side.between(-4096, 4096));
    value = std::ldexp(significand, static_cast<int>(side.between(-40, 8)));
    if (side.between(0, 50) == 0) value = edges[side.between(0, 5)];
  });
  for (const ElementType& type : kElementTypes) {
    if (std::strstr(type.name, "float") == nullptr || type.size > 2) continue;
    record_any_type(side, converted(side, values, type.code));
    const int64_t count = int64_t{1} << (8 * type.size);
    Handle codes = side.empty({count}, type.code);
    auto* bytes = static_cast<char*>(side.data(codes));
    for (int64_t code = 0; code < count; ++code) std::memcpy(bytes + code * type.size, &code, type.size);
    side.record(converted(side, codes, aoti_torch_dtype_float32()));
  }
}

// Integers keep their low bits, and are rounded only once.
void wide_integers(Side& side) {
  Handle values = side.empty({20}, aoti_torch_dtype_int64());
  auto* integers = static_cast<int64_t*>(side.data(values));
  for (int index = 0; index < 20; ++index)
    integers[index] = side.between(-INT64_MAX / 2, INT64_MAX / 2) >> side.between(0, 63);
  integers[0] = (int64_t{1} << 60) + (int64_t{1} << 36) + 1;
  for (const ElementType& type : kElementTypes) record_any_type(side, converted(side, values, type.code));
  Handle same = converted(side, converted(side, values, aoti_torch_dtype_uint64()), aoti_torch_dtype_int64());
  side.record(std::equal(integers, integers + 20, static_cast<int64_t*>(side.data(same))) ? 1 : 0);
}

template <typename Value>
void round_trip(Side& side, int32_t (*make)(Value, Handle*), int32_t (*item)(Handle, Value*)) {
  Handle scalar = nullptr;
  require_success("a scalar", make(static_cast<Value>(side.between(0, 100)), &scalar));
  int32_t type = 0;
  CALL(side, aoti_torch_get_dtype, side.keep(scalar), &type);
  Value value{};
  require_success("an item", item(scalar, &value));
  double wide = 0;
  CALL(side, aoti_torch_item_float64, scalar, &wide);
  side.record({type, static_cast<int64_t>(value), static_cast<int64_t>(wide), std::ssize(side.sizes(scalar))});
}

// The runtime takes a complex number as a type of its own with the same layout.
[[clang::no_sanitize("function")]] void scalars(Side& side) {
#define ROUND_TRIP(name) \
  round_trip(side, FUNCTION(side, aoti_torch_scalar_to_tensor_##name), FUNCTION(side, aoti_torch_item_##name))
  ROUND_TRIP(bool), ROUND_TRIP(float32), ROUND_TRIP(float64);
  ROUND_TRIP(int8), ROUND_TRIP(int16), ROUND_TRIP(int32), ROUND_TRIP(int64);
  ROUND_TRIP(uint8), ROUND_TRIP(uint16), ROUND_TRIP(uint32), ROUND_TRIP(uint64);
#undef ROUND_TRIP
  Handle one = side.tensor({1, 1});
  c10::Half half;
  c10::BFloat16 brain;
  CALL(side, aoti_torch_item_float16, one, &half);
  CALL(side, aoti_torch_item_bfloat16, one, &brain);
  side.record({half.x, brain.x});
  std::array<Handle, 2> complex{};
  CALL(side, aoti_torch_scalar_to_tensor_complex64, c10::complex<float>(1, -2), complex.data());
  CALL(side, aoti_torch_scalar_to_tensor_complex128, c10::complex<double>(3, -4), &complex[1]);
  for (Handle scalar : complex) {
    c10::complex<float> value;
    CALL(side, aoti_torch_item_complex64, side.keep(scalar), &value);
    side.record(value.real());
    side.record(value.imag());
  }
}

}  // namespace

void test_conversion() {
  compare("conversions between all types", 3, every_pair);
  compare("small floating-point types", 1, small_floats);
  compare("wide integers", 5, wide_integers);
  compare("scalars", 4, scalars);
}
