#include "tensor/conversion.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "base/element_type.hpp"

namespace crosstorch::runtime {
namespace {

// A floating-point format of at most 16 bits. The codes here are without the sign bit.
struct SmallFloat {
  enum class Overflow { kInfinity, kLargest, kNan };

  double decode(uint32_t code) const {
    const uint32_t magnitude = code & (sign() - 1);
    const int exponent = std::max(static_cast<int>(magnitude >> fraction_bits), 1);
    const uint32_t significand = magnitude - ((exponent - 1) << fraction_bits);
    double value = std::ldexp(significand, exponent - bias - fraction_bits);
    if (magnitude > largest) value = std::numeric_limits<double>::infinity();
    if (code == nan || magnitude > largest + (overflow == Overflow::kInfinity ? 1 : 0)) value = std::nan("");
    return (code & sign()) != 0 ? -value : value;
  }

  // Rounds to the nearest value, and to the even one in a tie.
  uint32_t encode(float value) const {
    if (std::isnan(value)) return nan;
    uint32_t magnitude = value == 0 ? 0 : largest + 1;
    if (value != 0 && std::isfinite(value)) {
      const int exponent = std::max(std::ilogb(value) + bias, 1);
      const float significand = std::nearbyint(std::ldexp(std::abs(value), fraction_bits + bias - exponent));
      magnitude = ((exponent - 1) << fraction_bits) + static_cast<uint32_t>(significand);
    }
    if (magnitude > largest) {
      if (overflow == Overflow::kNan) return nan;
      magnitude = overflow == Overflow::kInfinity ? largest + 1 : largest;
    }
    // Some formats use the code of the negative zero for NaN.
    const bool is_negative = std::signbit(value) && (magnitude | sign()) != nan;
    return is_negative ? magnitude | sign() : magnitude;
  }

  uint32_t sign() const { return 1U << (8 * bytes - 1); }

  int32_t type;
  int bytes;
  int fraction_bits;
  int bias;
  uint32_t largest;
  uint32_t nan;
  Overflow overflow;
};

constexpr std::array<SmallFloat, 6> kSmallFloats = {{
    {type_float16, 2, 10, 15, 0x7bff, 0x7e00, SmallFloat::Overflow::kInfinity},
    {type_bfloat16, 2, 7, 127, 0x7f7f, 0x7fc0, SmallFloat::Overflow::kInfinity},
    {type_float8_e5m2, 1, 2, 15, 0x7b, 0x7f, SmallFloat::Overflow::kInfinity},
    {type_float8_e4m3fn, 1, 3, 7, 0x7e, 0x7f, SmallFloat::Overflow::kLargest},
    {type_float8_e5m2fnuz, 1, 2, 16, 0x7f, 0x80, SmallFloat::Overflow::kNan},
    {type_float8_e4m3fnuz, 1, 3, 8, 0x7f, 0x80, SmallFloat::Overflow::kNan},
}};

const SmallFloat& small_float(int32_t type) { return *std::ranges::find(kSmallFloats, type, &SmallFloat::type); }

// A value in each of the forms that a conversion may need, so that it is rounded only once.
struct Number {
  uint64_t integer;
  float single;
  double real;
  double imaginary;
};

template <typename Value>
Number number_of(Value value, double imaginary = 0) {
  auto integer = static_cast<uint64_t>(std::numeric_limits<int64_t>::min());
  if constexpr (std::is_integral_v<Value>) {
    integer = static_cast<uint64_t>(+value);
  } else if (value >= 0 && value < 0x1p64) {
    integer = static_cast<uint64_t>(value);
  } else if (value < 0 && value >= -0x1p63) {
    integer = static_cast<uint64_t>(static_cast<int64_t>(value));
  }
  return {integer, static_cast<float>(value), static_cast<double>(value), imaginary};
}

template <typename Value>
Value element_at(const void* place, int index = 0) {
  Value value;
  std::memcpy(&value, static_cast<const Value*>(place) + index, sizeof(Value));
  return value;
}

template <typename Value>
void set_element(void* place, Value value, int index = 0) {
  std::memcpy(static_cast<Value*>(place) + index, &value, sizeof(Value));
}

Number read_number(const void* from, int32_t type) {
  if (type == type_bool || type == type_uint8) return number_of(element_at<uint8_t>(from));
  if (type == type_uint16) return number_of(element_at<uint16_t>(from));
  if (type == type_uint32) return number_of(element_at<uint32_t>(from));
  if (type == type_uint64) return number_of(element_at<uint64_t>(from));
  if (type == type_int8) return number_of(element_at<int8_t>(from));
  if (type == type_int16) return number_of(element_at<int16_t>(from));
  if (type == type_int32) return number_of(element_at<int32_t>(from));
  if (type == type_int64) return number_of(element_at<int64_t>(from));
  if (type == type_float32) return number_of(element_at<float>(from));
  if (type == type_float64) return number_of(element_at<double>(from));
  if (type == type_complex64) return number_of(element_at<float>(from), element_at<float>(from, 1));
  if (type == type_complex128) return number_of(element_at<double>(from), element_at<double>(from, 1));
  const SmallFloat& format = small_float(type);
  return number_of(format.decode(format.bytes == 1 ? element_at<uint8_t>(from) : element_at<uint16_t>(from)));
}

// The low bytes of the value. All targets are little-endian.
void write_bits(void* to, int32_t type, uint64_t bits) { std::memcpy(to, &bits, find_element_type(type)->size); }

void write_number(void* to, int32_t type, const Number& number) {
  if (type == type_bool) {
    set_element(to, number.real != 0 || number.imaginary != 0);
  } else if (type == type_float32 || type == type_complex64) {
    set_element(to, number.single);
    if (type == type_complex64) set_element(to, static_cast<float>(number.imaginary), 1);
  } else if (type == type_float64 || type == type_complex128) {
    set_element(to, number.real);
    if (type == type_complex128) set_element(to, number.imaginary, 1);
  } else if (std::ranges::count(kSmallFloats, type, &SmallFloat::type) != 0) {
    write_bits(to, type, small_float(type).encode(number.single));
  } else {
    write_bits(to, type, number.integer);
  }
}

}  // namespace

void convert(void* to, int32_t to_type, const void* from, int32_t from_type) {
  write_number(to, to_type, read_number(from, from_type));
}

}  // namespace crosstorch::runtime
