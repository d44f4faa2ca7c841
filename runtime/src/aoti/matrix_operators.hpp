// The operators of operators.toml for linear algebra. All take any strides and return new tensors.
#pragma once

#include <cstdint>

struct AtenTensorOpaque;

extern "C" {

int32_t aoti_torch_cpu_factor_lu(AtenTensorOpaque* matrices, AtenTensorOpaque** factors, AtenTensorOpaque** pivots,
                                 AtenTensorOpaque** codes);

int32_t aoti_torch_cpu_pivoted_order(AtenTensorOpaque* pivots, int64_t rows, AtenTensorOpaque** result);

int32_t aoti_torch_cpu_factor_cholesky(AtenTensorOpaque* matrices, AtenTensorOpaque** factors,
                                       AtenTensorOpaque** codes);

int32_t aoti_torch_cpu_solve_triangular(AtenTensorOpaque* matrices, AtenTensorOpaque* sides, int32_t is_upper,
                                        int32_t is_unit, AtenTensorOpaque** result);

int32_t aoti_torch_cpu_matrix_exponential(AtenTensorOpaque* matrices, AtenTensorOpaque** result);

int32_t aoti_torch_cpu_factor_qr(AtenTensorOpaque* matrices, AtenTensorOpaque** reflectors, AtenTensorOpaque** scales);

int32_t aoti_torch_cpu_apply_reflectors(AtenTensorOpaque* reflectors, AtenTensorOpaque* scales, AtenTensorOpaque* other,
                                        int32_t is_transposed, AtenTensorOpaque** result);

int32_t aoti_torch_cpu_orthogonalize_rows(AtenTensorOpaque* matrices, AtenTensorOpaque** rows,
                                          AtenTensorOpaque** lengths, AtenTensorOpaque** rotations);

}  // extern "C"
