#include "aoti/matrix_operators.hpp"

#include "aoti/results.hpp"
#include "kernels/linear_systems.hpp"
#include "kernels/orthogonal_factors.hpp"

namespace crosstorch::runtime {

extern "C" {

int32_t aoti_torch_cpu_factor_lu(Tensor* matrices, Tensor** factors, Tensor** pivots, Tensor** codes) {
  return give_all(std::array{factors, pivots, codes}, [&] { return factor_lu(current_pool(), *matrices); });
}

int32_t aoti_torch_cpu_pivoted_order(Tensor* pivots, int64_t rows, Tensor** result) {
  return give_new(result, [&] { return pivoted_order(current_pool(), *pivots, rows); });
}

int32_t aoti_torch_cpu_factor_cholesky(Tensor* matrices, Tensor** factors, Tensor** codes) {
  return give_all(std::array{factors, codes}, [&] { return factor_cholesky(current_pool(), *matrices); });
}

int32_t aoti_torch_cpu_solve_triangular(Tensor* matrices, Tensor* sides, int32_t is_upper, int32_t is_unit,
                                        Tensor** result) {
  return give_new(result,
                  [&] { return solve_triangular(current_pool(), *matrices, *sides, is_upper != 0, is_unit != 0); });
}

int32_t aoti_torch_cpu_matrix_exponential(Tensor* matrices, Tensor** result) {
  return give_new(result, [&] { return matrix_exponential(current_pool(), *matrices); });
}

int32_t aoti_torch_cpu_factor_qr(Tensor* matrices, Tensor** reflectors, Tensor** scales) {
  return give_all(std::array{reflectors, scales}, [&] { return factor_qr(current_pool(), *matrices); });
}

int32_t aoti_torch_cpu_apply_reflectors(Tensor* reflectors, Tensor* scales, Tensor* other, int32_t is_transposed,
                                        Tensor** result) {
  return give_new(result,
                  [&] { return apply_reflectors(current_pool(), *reflectors, *scales, *other, is_transposed != 0); });
}

int32_t aoti_torch_cpu_orthogonalize_rows(Tensor* matrices, Tensor** rows, Tensor** lengths, Tensor** rotations) {
  return give_all(std::array{rows, lengths, rotations}, [&] { return orthogonalize_rows(current_pool(), *matrices); });
}

}  // extern "C"
}  // namespace crosstorch::runtime
