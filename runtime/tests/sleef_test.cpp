// The recipe crosstorch-kernels gives SLEEF's functions their names, so a wrong name would call another function.
#include <sleef.h>

#include <cmath>

#include "check.hpp"

#if defined(__AVX2__)
#define SLEEF_FLOAT(name, error) Sleef_##name##f8##error
#define SLEEF_DOUBLE(name, error) Sleef_##name##d4##error
using FloatVector = __m256;
using DoubleVector = __m256d;
#elif defined(__aarch64__)
#define SLEEF_FLOAT(name, error) Sleef_##name##f4##error
#define SLEEF_DOUBLE(name, error) Sleef_##name##d2##error
using FloatVector = float32x4_t;
using DoubleVector = float64x2_t;
#endif

void test_sleef() {
#ifdef SLEEF_FLOAT
  check("SLEEF's functions", [] {
    const FloatVector floats = FloatVector{} + 0.75F;
    const DoubleVector doubles = DoubleVector{} + 0.75;
    EXPECT(std::abs(SLEEF_FLOAT(exp, _u10)(floats)[1] - std::exp(0.75)) < 1e-6);
    EXPECT(std::abs(SLEEF_FLOAT(sin, _u35)(floats * 0x1p40F)[1] - std::sin(0.75 * 0x1p40)) < 1e-6);
    EXPECT(std::abs(SLEEF_FLOAT(erfc, _u15)(floats)[1] - std::erfc(0.75)) < 1e-6);
    EXPECT(std::abs(SLEEF_FLOAT(hypot, _u05)(floats, floats + 1)[1] - std::hypot(0.75, 1.75)) < 1e-6);
    EXPECT(std::abs(SLEEF_FLOAT(sincos, _u10)(floats).y[1] - std::cos(0.75)) < 1e-6);
    EXPECT(std::abs(SLEEF_DOUBLE(log, _u10)(doubles)[1] - std::log(0.75)) < 1e-15);
    EXPECT(SLEEF_DOUBLE(fmod, )(doubles + 1, doubles)[1] == 0.25);
  });
#endif
}
