"""The functions of torch.linalg that rest on the QR and Jacobi kernels, which work in float64."""

from typing import Any

import torch
from torch import Tensor

from .decompose import Decomposition
from .linear_systems import identity_like

aten = torch.ops.aten
runtime = torch.ops.crosstorch


def leading_columns(reflectors: Tensor, scales: Tensor, count: int) -> Any:
    return runtime.apply_reflectors(reflectors, scales, identity_like(reflectors, count), False)


def ormqr(reflectors: Tensor, scales: Tensor, other: Tensor, is_left: bool, is_transposed: bool) -> Any:
    if is_left:
        return runtime.apply_reflectors(reflectors, scales, other, is_transposed)
    return runtime.apply_reflectors(reflectors, scales, other.mT, not is_transposed).mT


def qr(matrices: Tensor, mode: str) -> Any:
    reflectors, scales = runtime.factor_qr(matrices)
    count = matrices.shape[-2] if mode == "complete" else scales.shape[-1]
    orthogonal = matrices.new_zeros(0) if mode == "r" else leading_columns(reflectors, scales, count)
    return orthogonal, reflectors[..., :count, :].triu()


def svd(matrices: Tensor, is_full: bool = False, has_vectors: bool = True, _driver: Any = None) -> Any:
    if matrices.shape[-2] < matrices.shape[-1]:
        left, values, right = svd(matrices.mT, is_full, has_vectors)
        return (right.mT, values, left.mT) if has_vectors else (left, values, right)
    rows, values, right = runtime.orthogonalize_rows(matrices.mT)
    if not has_vectors:
        return values.new_zeros(0), values, values.new_zeros(0)
    # Unlike a division by the singular values, this also gives the vectors of those that are zero.
    left, triangle = qr(rows.mT, "complete" if is_full else "reduced")
    diagonal = torch.constant_pad_nd(triangle.diagonal(0, -2, -1), [0, left.shape[-1] - values.shape[-1]])
    return torch.where(diagonal.unsqueeze(-2) < 0, -left, left), values, right


def symmetric(matrices: Tensor, triangle: str) -> Tensor:
    lower = matrices if triangle.upper() == "L" else matrices.mT
    return lower.tril() + lower.tril(-1).mT


def eigh(matrices: Tensor, triangle: str = "L", has_vectors: bool = True) -> Any:
    """The shift makes each matrix positive-definite, so that its singular vectors are its eigenvectors."""
    matrices = symmetric(matrices, triangle)
    shift = 2 * torch.linalg.vector_norm(matrices, dim=(-2, -1), keepdim=True)
    vectors = runtime.orthogonalize_rows(matrices + shift * identity_like(matrices))[2]
    values, order = (vectors @ matrices * vectors).sum(-1).sort(stable=True)
    return values, vectors.gather(
        -2, order.unsqueeze(-1).expand(vectors.shape)
    ).mT if has_vectors else values.new_zeros(0)


def pinv(matrices: Tensor, absolute: Tensor | None, relative: Tensor | None, is_symmetric: bool) -> Any:
    """It widens the matrices itself, because the default tolerance depends on their type."""
    absolute = matrices.new_zeros(()) if absolute is None else absolute
    if relative is None:
        longest = matrices.new_full((), torch.sym_max(*matrices.shape[-2:]))
        relative = torch.where(absolute > 0, 0, longest * torch.finfo(matrices.dtype).eps)
    left, values, right = svd(symmetric(matrices.double(), "L") if is_symmetric else matrices.double())
    is_kept = (values > absolute[..., None]) & (values > relative[..., None] * values[..., :1])
    return (right.mT * torch.where(is_kept, 1 / values, 0).unsqueeze(-2) @ left.mT).to(matrices.dtype)


def square_root(matrices: Tensor) -> Any:
    values, vectors = eigh(matrices)
    return vectors * values.clamp(min=0).sqrt().unsqueeze(-2) @ vectors.mT


def polar(matrices: Tensor) -> Any:
    left, values, right = svd(matrices)
    return left @ right, right.mT * values.unsqueeze(-2) @ right


DECOMPOSITIONS: dict[Any, Decomposition] = {
    aten.geqrf.default: lambda matrices: runtime.factor_qr(matrices),
    aten.linalg_householder_product.default: lambda input, scales: leading_columns(input, scales, input.shape[-1]),
    aten.ormqr.default: ormqr,
    aten.linalg_qr.default: qr,
    aten._linalg_svd.default: svd,
    aten._linalg_eigh.default: eigh,
    "aten.linalg_matrix_sqrth.default": square_root,
    "aten.linalg_polar.default": polar,
}
