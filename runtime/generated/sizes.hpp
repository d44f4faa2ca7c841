// Python's arithmetic, for the generated conditions on sizes.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <type_traits>

namespace crosstorch::generated {

// A divisor of zero gives 0. A condition before this one has then already failed.
template <typename Left, typename Right>
auto floor_divide(Left left, Right right) -> decltype(left / right) {
  if (right == 0) return 0;
  if constexpr (std::is_integral_v<decltype(left / right)>) {
    return (left / right) - (left % right != 0 && (left < 0) != (right < 0) ? 1 : 0);
  } else {
    return std::floor(left / right);
  }
}

auto modulo(auto left, auto right) { return left - (floor_divide(left, right) * right); }
double divide(auto left, auto right) { return static_cast<double>(left) / static_cast<double>(right); }
double power(auto base, auto exponent) { return std::pow(static_cast<double>(base), static_cast<double>(exponent)); }

auto smallest(auto only) { return only; }
auto smallest(auto first, auto second, auto... rest) { return smallest(first < second ? first : second, rest...); }
auto largest(auto only) { return only; }
auto largest(auto first, auto second, auto... rest) { return largest(first > second ? first : second, rest...); }

}  // namespace crosstorch::generated
