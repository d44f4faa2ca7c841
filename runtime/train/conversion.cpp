#include "conversion.hpp"

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

namespace crosstorch::train {
namespace {

// Calls `visit` with a zero of the type, and returns false if C++ has no such type.
template <typename Visit>
bool with_type(ct_type type, const Visit& visit) {
  auto visit_if = [&](ct_type code, auto zero) { return type == code && (visit(zero), true); };
  return visit_if(CT_FLOAT32, float{}) || visit_if(CT_FLOAT64, double{}) || visit_if(CT_BOOL, bool{}) ||
         visit_if(CT_INT8, std::int8_t{}) || visit_if(CT_INT16, std::int16_t{}) || visit_if(CT_INT32, std::int32_t{}) ||
         visit_if(CT_INT64, std::int64_t{}) || visit_if(CT_UINT8, std::uint8_t{}) ||
         visit_if(CT_UINT16, std::uint16_t{}) || visit_if(CT_UINT32, std::uint32_t{}) ||
         visit_if(CT_UINT64, std::uint64_t{});
}

double from_float16(unsigned bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31U);
  const unsigned fraction = bits & 1023U;
  double size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? HUGE_VAL : std::numeric_limits<double>::quiet_NaN();
  return bits >> 15 != 0 ? -size : size;
}

}  // namespace

bool is_float(ct_type type) { return type == CT_FLOAT16 || type == CT_FLOAT32 || type == CT_FLOAT64; }

bool is_integer(ct_type type) {
  return !is_float(type) && with_type(type, [](auto /*zero*/) {});
}

void widen(ct_type type, const unsigned char* elements, std::span<double> values) {
  with_type(type == CT_FLOAT16 ? CT_UINT16 : type, [&](auto element) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      std::memcpy(&element, elements + (i * sizeof element), sizeof element);
      values[i] = static_cast<double>(element);
    }
  });
  if (type != CT_FLOAT16) return;
  for (double& value : values) value = from_float16(static_cast<unsigned>(value));
}

bool can_hold(ct_type type, double value) {
  constexpr double kLargestExact = 0x1p53;
  bool fits = false;
  with_type(type, [&](auto zero) {
    using Limits = std::numeric_limits<decltype(zero)>;
    fits = !Limits::is_integer ||
           (value == std::floor(value) && std::fabs(value) < kLargestExact &&
            value >= static_cast<double>(Limits::min()) && value <= static_cast<double>(Limits::max()));
  });
  return fits;
}

void narrow(std::span<const double> values, ct_type type, unsigned char* elements) {
  with_type(type, [&](auto element) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      element = static_cast<decltype(element)>(values[i]);
      std::memcpy(elements + (i * sizeof element), &element, sizeof element);
    }
  });
}

}  // namespace crosstorch::train
