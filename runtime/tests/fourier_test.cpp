// The Fourier transform, against libtorch's product with the transform's matrix.
#include <cmath>
#include <numbers>

#include "aoti/operators.hpp"
#include "check.hpp"
#include "side.hpp"

namespace {

// It acts on rows of interleaved real and imaginary parts.
Handle fourier_matrix(Side& side, int64_t length, bool is_inverse) {
  Handle matrix = side.empty({2 * length, 2 * length});
  int64_t position = 0;
  side.for_each(matrix, [&](float& value) {
    const int64_t row = position / (2 * length);
    const int64_t column = position++ % (2 * length);
    const int64_t steps = row / 2 * (column / 2) * (is_inverse ? 1 : -1);
    const double turns = static_cast<double>(steps) / static_cast<double>(length);
    value =
        static_cast<float>(std::cos(std::numbers::pi * (2 * turns + static_cast<double>(row % 2 - column % 2) / 2)));
  });
  return matrix;
}

void transforms(Side& side) {
  const int64_t rows = side.between(0, 3);
  const int64_t length = side.either() ? side.between(1, 70) : int64_t{1} << side.between(0, 6);
  const bool is_inverse = side.either();
  Handle input = side.operand({rows, length, 2});
  Handle result = side.empty({rows, 2 * length});
  if (side.is_runtime) {
    require_success("fft", aoti_torch_cpu_fourier_transform(input, static_cast<int32_t>(is_inverse), &result));
    EXPECT(side.sizes(side.keep(result)) == side.sizes(input));
  } else {
    CALL(side, aoti_torch__reinterpret_tensor, side.expanded(input, {rows, length, 2}), 2, side.sizes(result).data(),
         side.strides(result).data(), 0, &input);
    CALL(side, aoti_torch_cpu_mm_out, result, side.keep(input), fourier_matrix(side, length, is_inverse));
  }
  side.record(static_cast<double>(rows));
  side.for_each(result, [&](float& value) { side.record(value); });
}

}  // namespace

void test_fourier() { compare("Fourier transforms", 80, transforms, kTolerance); }
