// How to write a check. Define a Check at namespace scope, named PACKAGE.SUBJECT. It fails if its body throws:
//
//     const Check kSquareRoot("libm.square-root", [] { expect_close("sqrt", {std::sqrt(9.0)}, {3}, 1e-15); });
//
// Expected values come from closed forms or plain loops, never from the library under test. Checks run in any order
// and alone, so none may rely on another.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <random>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace selftest {

using Values = std::vector<double>;

inline constexpr double kPi = 3.14159265358979323846;

class Check {
 public:
  using Body = void (*)();

  Check(const char* name, Body body) noexcept {
    if (all().emplace(name, body).second) return;
    std::fprintf(stderr, "two checks are named %s\n", name);
    std::abort();
  }

  static std::map<std::string, Body>& all() {
    static std::map<std::string, Body> checks;
    return checks;
  }
};

// A check throws this if the machine lacks the device that it needs.
struct NotRun : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void expect(bool holds, const std::string& otherwise) {
  if (!holds) throw std::runtime_error(otherwise);
}

// Throws unless each value is within `tolerance` of the expected one. A NaN is close to nothing.
inline void expect_close(const std::string& what, const Values& actual, const Values& expected, double tolerance) {
  expect(actual.size() == expected.size(),
         what + ": expected " + std::to_string(expected.size()) + " values, found " + std::to_string(actual.size()));
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (std::abs(actual[i] - expected[i]) <= tolerance) continue;
    std::ostringstream reason;
    reason.precision(12);
    reason << what << ": expected " << expected[i] << " at index " << i << ", found " << actual[i];
    throw std::runtime_error(reason.str());
  }
}

// Numbers in [-1, 1) that are the same on every platform, and exact as floats.
inline Values noise(std::size_t count, unsigned seed) {
  std::mt19937 engine(seed);
  Values values(count);
  for (double& value : values) value = static_cast<double>(engine() % 4096) / 2048 - 1;
  return values;
}

template <typename Function>
Values mapped(Values values, Function function) {
  for (double& value : values) value = function(value);
  return values;
}

// The product of row-major matrices: `a` has `inner` columns, and `b` as many rows.
template <typename Number>
std::vector<Number> matrix_product(const std::vector<Number>& a, const std::vector<Number>& b, std::size_t inner) {
  const std::size_t columns = b.size() / inner;
  std::vector<Number> product(a.size() / inner * columns);
  for (std::size_t i = 0; i < product.size(); ++i) {
    for (std::size_t k = 0; k < inner; ++k) product[i] += a[i / columns * inner + k] * b[k * columns + i % columns];
  }
  return product;
}

}  // namespace selftest
