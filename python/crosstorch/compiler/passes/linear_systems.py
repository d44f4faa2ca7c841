"""The functions of torch.linalg that rest on the LU, Cholesky and triangular kernels, which work in float64."""

from typing import Any

import torch
from torch import Tensor

from .decompose import Decomposition

aten = torch.ops.aten
runtime = torch.ops.crosstorch


def identity_like(matrices: Tensor, columns: Any = None) -> Tensor:
    rows, columns = torch.arange(matrices.shape[-2]), matrices.shape[-2] if columns is None else columns
    return (rows[:, None] == torch.arange(columns)).to(matrices.dtype).expand(*matrices.shape[:-1], columns)


def with_batch_of(other: Tensor, tensor: Tensor, rank: int = 2) -> Tensor:
    """Broadcasts all but the last `rank` dimensions of a tensor against the batch of other matrices."""
    batch = torch.broadcast_shapes(other.shape[:-2], tensor.shape[:-rank])
    return tensor.expand(*batch, *tensor.shape[-rank:])


def substitute(matrices: Tensor, sides: Tensor, is_upper: bool, is_unit: bool = False) -> Any:
    return runtime.solve_triangular(with_batch_of(sides, matrices), with_batch_of(matrices, sides), is_upper, is_unit)


def solve_triangular(matrices: Tensor, sides: Tensor, is_upper: bool, is_left: bool, is_unit: bool) -> Any:
    if is_left:
        return substitute(matrices, sides, is_upper, is_unit)
    return substitute(matrices.mT, sides.mT, not is_upper, is_unit).mT


def triangular_solve(sides: Tensor, matrices: Tensor, is_upper: bool, is_transposed: bool, is_unit: bool) -> Any:
    solution = substitute(matrices.mT if is_transposed else matrices, sides, is_upper != is_transposed, is_unit)
    return solution, with_batch_of(sides, matrices).clone()


def require_success(info: Tensor, is_checked: bool) -> None:
    if is_checked:
        aten._assert_async.msg((info == 0).all(), "a matrix is singular or not positive-definite")


def cholesky(matrices: Tensor, is_upper: bool, is_checked: bool) -> Any:
    factor, info = runtime.factor_cholesky(matrices.mT if is_upper else matrices)
    require_success(info, is_checked)
    return factor.mT if is_upper else factor, info


def cholesky_solve(sides: Tensor, factor: Tensor, is_upper: bool) -> Any:
    lower = factor.mT if is_upper else factor
    return substitute(lower.mT, substitute(lower, sides, is_upper=False), is_upper=True)


def cholesky_inverse(factor: Tensor, is_upper: bool) -> Any:
    require_success(factor.diagonal(0, -2, -1) == 0, is_checked=True)
    return cholesky_solve(identity_like(factor), factor, is_upper)


def lu_factor(matrices: Tensor, _pivots: bool = True, is_checked: bool = False) -> Any:
    """torch always pivots on the CPU."""
    factors, pivots, info = runtime.factor_lu(matrices)
    require_success(info, is_checked)
    return factors, pivots, info


def lu_unpack(factors: Tensor, pivots: Tensor, has_factors: bool = True, has_permutation: bool = True) -> Any:
    rows, nothing = factors.shape[-2], factors.new_zeros(0)
    rank = torch.sym_min(rows, factors.shape[-1])
    permutation = nothing
    if has_permutation:
        permutation = torch.arange(rows)[:, None] == runtime.pivoted_order(pivots.long(), rows).unsqueeze(-2)
    lower, upper = factors[..., :rank].tril(-1) + identity_like(factors, rank), factors[..., :rank, :].triu()
    return permutation, lower if has_factors else nothing, upper if has_factors else nothing


def lu_solve(factors: Tensor, pivots: Tensor, sides: Tensor, is_left: bool = True, is_adjoint: bool = False) -> Any:
    if not is_left:
        return lu_solve(factors, pivots, sides.mT, True, not is_adjoint).mT
    sides = with_batch_of(factors, sides)
    order = runtime.pivoted_order(pivots.long(), factors.shape[-1]).unsqueeze(-1).expand(sides.shape)
    if is_adjoint:
        solution = substitute(factors.mT, substitute(factors.mT, sides, False), True, is_unit=True)
        return solution.gather(-2, order.sort(dim=-2, stable=True).indices)
    return substitute(factors, substitute(factors, sides.gather(-2, order), False, is_unit=True), True)


def solve(matrices: Tensor, sides: Tensor, is_left: bool, is_checked: bool) -> Any:
    """torch factors the transpose of some matrices, so its factors are not reproduced."""
    factors, pivots, info = lu_factor(matrices, is_checked=is_checked)
    is_vector = sides.dim() == 1 or (sides.dim() == matrices.dim() - 1 and sides.shape == matrices.shape[:-1])
    solution = lu_solve(factors, pivots, sides.unsqueeze(-1) if is_vector else sides, is_left)
    return solution.squeeze(-1) if is_vector else solution, None, None, info


def inverse(matrices: Tensor, is_checked: bool) -> Any:
    factors, pivots, info = lu_factor(matrices, is_checked=is_checked)
    return lu_solve(factors, pivots, identity_like(matrices)), info


def factors_of_determinant(matrices: Tensor) -> Tensor:
    """Each exchange of two rows changes the sign."""
    factors, pivots, _ = lu_factor(matrices)
    diagonal = factors.diagonal(0, -2, -1)
    return torch.where(pivots == torch.arange(1, matrices.shape[-1] + 1), diagonal, -diagonal)


def slogdet(matrices: Tensor) -> Any:
    factors = factors_of_determinant(matrices)
    return factors.sign().prod(-1), factors.abs().log().sum(-1), None, None


DECOMPOSITIONS: dict[Any, Decomposition] = {
    aten.linalg_solve_triangular.default: solve_triangular,
    aten.triangular_solve.default: triangular_solve,
    aten.linalg_cholesky_ex.default: cholesky,
    "aten.cholesky.default": lambda matrices, is_upper: cholesky(matrices, is_upper, is_checked=True)[0],
    aten.cholesky_solve.default: cholesky_solve,
    aten.cholesky_inverse.default: cholesky_inverse,
    aten.linalg_lu_factor_ex.default: lu_factor,
    aten.linalg_lu.default: lambda matrices, _: lu_unpack(*lu_factor(matrices)[:2]),
    aten.lu_unpack.default: lu_unpack,
    aten.linalg_lu_solve.default: lu_solve,
    aten._linalg_solve_ex.default: solve,
    aten.linalg_inv_ex.default: inverse,
    aten._linalg_det.default: lambda matrices: (factors_of_determinant(matrices).prod(-1), None, None),
    aten._linalg_slogdet.default: slogdet,
    aten.linalg_matrix_exp.default: lambda matrices: runtime.matrix_exponential(matrices),
}
