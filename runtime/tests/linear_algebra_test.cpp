// The factorizations and the exponential of matrices.
#include <array>
#include <cmath>

#include "aoti/matrix_operators.hpp"
#include "check.hpp"
#include "side.hpp"

namespace {

Sizes matrix_sizes(Side& side) { return {side.between(0, 2), side.between(0, 7), side.between(0, 7)}; }

// Float64 values with any strides. `adjust` takes a value, its row and its column.
Handle matrices(Side& side, const Sizes& sizes, const std::function<float(float, int64_t, int64_t)>& adjust = nullptr) {
  Handle values = side.tensor(sizes);
  int64_t index = 0;
  side.for_each(values, [&](float& value) {
    if (adjust) value = adjust(value, index / sizes[2] % sizes[1], index % sizes[2]);
    ++index;
  });
  return side.strided_copy(values, aoti_torch_dtype_float64());
}

float with_large_diagonal(float value, int64_t row, int64_t column) { return row == column ? value + 8 : value; }

void lu_factors(Side& side) {
  // A column of zeros makes a matrix singular, and one of equal magnitudes makes a tie between pivots.
  const int64_t zeros = side.between(0, 12);
  const bool has_tie = side.either();
  const Sizes sizes = matrix_sizes(side);
  Handle input = matrices(side, sizes, [&](float value, int64_t, int64_t column) {
    return column == zeros ? 0 : column == 0 && has_tie ? std::copysign(1.0F, value) : value;
  });
  std::array<Handle, 3> results{};
  if (side.is_runtime) {
    require_success("lu", aoti_torch_cpu_factor_lu(input, results.data(), &results[1], &results[2]));
  } else {
    results = call_torch_operator<3>("aten::linalg_lu_factor_ex", input, {1, 0});
  }
  for (Handle each : results) side.record_new(each);
}

void cholesky_factors(Side& side) {
  const int64_t size = side.between(0, 7);
  const int64_t spoilt = side.between(0, 14);
  Handle input = matrices(side, {side.between(0, 2), size, size}, [&](float value, int64_t row, int64_t column) {
    return column > row ? NAN : row == spoilt ? -std::abs(value) : with_large_diagonal(value, row, column);
  });
  std::array<Handle, 2> results{};
  if (side.is_runtime) {
    require_success("cholesky", aoti_torch_cpu_factor_cholesky(input, results.data(), &results[1]));
  } else {
    results = call_torch_operator<2>("aten::linalg_cholesky_ex", input, {0, 0});
  }
  side.record_new(results[1]);
  // The factor of a matrix that is not positive-definite has no meaning.
  side.keep(results[0]);
  if (spoilt >= size) side.record(side.strided_copy(results[0], aoti_torch_dtype_float32()));
}

void triangular_systems(Side& side) {
  const Sizes sizes = matrix_sizes(side);
  const auto is_upper = static_cast<int32_t>(side.either());
  const auto is_unit = static_cast<int32_t>(side.either());
  Handle input = matrices(side, {sizes[0], sizes[1], sizes[1]}, [&](float value, int64_t row, int64_t column) {
    return (is_upper != 0 ? column < row : column > row) ? NAN : with_large_diagonal(value, row, column);
  });
  const float special = std::array{1.0F, 1.0F, NAN}[side.between(0, 2)];
  Handle sides =
      matrices(side, sizes, [&](float value, int64_t, int64_t column) { return column == 1 ? special : value; });
  std::array<Handle, 2> results{};
  if (side.is_runtime) {
    require_success("solve", aoti_torch_cpu_solve_triangular(input, sides, is_upper, is_unit, results.data()));
  } else {
    CALL_TORCH(aoti_torch_cpu_triangular_solve, sides, input, is_upper, 0, is_unit, results.data(), &results[1]);
    side.keep(results[1]);
  }
  side.record_new(results[0]);
}

void reflections(Side& side) {
  const Sizes sizes = matrix_sizes(side);
  const int64_t zeros = side.between(0, 12);
  Handle input =
      matrices(side, sizes, [&](float value, int64_t, int64_t column) { return column == zeros ? 0 : value; });
  Handle other = matrices(side, {sizes[0], sizes[1], side.between(0, 4)});
  const auto is_transposed = static_cast<int32_t>(side.either());
  std::array<Handle, 3> results{};
  if (side.is_runtime) {
    require_success("qr", aoti_torch_cpu_factor_qr(input, results.data(), &results[1]));
    require_success("ormqr",
                    aoti_torch_cpu_apply_reflectors(results[0], results[1], other, is_transposed, &results[2]));
  } else {
    CALL_TORCH(aoti_torch_cpu_geqrf, input, results.data(), &results[1]);
    CALL_TORCH(aoti_torch_cpu_ormqr, results[0], results[1], other, 1, is_transposed, &results[2]);
  }
  for (Handle each : results) side.record_new(each);
}

void singular_values(Side& side) {
  Sizes sizes = matrix_sizes(side);
  sizes[2] += sizes[1];
  // Small integers give repeated and zero singular values.
  const bool is_coarse = side.either();
  Handle input = matrices(side, sizes,
                          [&](float value, int64_t, int64_t) { return is_coarse ? std::trunc(value * 1.2F) : value; });
  std::array<Handle, 3> results{};
  if (side.is_runtime) {
    require_success("svd", aoti_torch_cpu_orthogonalize_rows(input, results.data(), &results[1], &results[2]));
  } else {
    results = call_torch_operator<3>("aten::_linalg_svd", input, {0, 1, 0});
  }
  side.keep(results[0]);
  side.keep(results[2]);
  side.record_new(results[1]);
}

void exponentials(Side& side) {
  const int64_t size = side.between(0, 6);
  const float scale = std::array{0.01F, 1.0F, 5.0F, NAN}[side.between(0, 3)];
  Handle input =
      matrices(side, {side.between(0, 2), size, size}, [&](float value, int64_t, int64_t) { return value * scale; });
  Handle result = nullptr;
  if (side.is_runtime) {
    require_success("exp", aoti_torch_cpu_matrix_exponential(input, &result));
  } else {
    result = call_torch_operator<1>("aten::linalg_matrix_exp", input, {})[0];
  }
  side.record_new(result);
}

void infinite_matrix(Side& side) {
  Handle input =
      matrices(side, {1, 3, 3}, [](float value, int64_t row, int64_t) { return row == 1 ? INFINITY : value; });
  std::array<Handle, 3> results{};
  EXPECT(aoti_torch_cpu_orthogonalize_rows(input, results.data(), &results[1], &results[2]) != 0);
  EXPECT(results[0] == nullptr);
}

}  // namespace

void test_linear_algebra() {
  constexpr double kRounding = 1e-6;
  compare("LU factors", 100, lu_factors, kRounding);
  compare("Cholesky factors", 60, cholesky_factors, kRounding);
  compare("triangular systems", 60, triangular_systems, kRounding);
  compare("QR factors", 100, reflections, kRounding);
  compare("singular values", 100, singular_values, kRounding);
  compare("matrix exponentials", 60, exponentials, kRounding);
  check("an infinite matrix has no singular values", [] {
    Side side(true, 0);
    infinite_matrix(side);
  });
}
