"""torch's operators on complex tensors, written for their real and imaginary parts."""

from typing import Any, NamedTuple

import torch
from torch import Tensor


class Parts(NamedTuple):
    """Two tensors, numbers or nodes."""

    real: Any
    imag: Any


def parts_of(value: Any) -> Parts:
    if isinstance(value, Parts):
        return value
    if isinstance(value, Tensor):
        return Parts(value, torch.zeros_like(value))
    return Parts(value.real, value.imag) if isinstance(value, complex) else Parts(value, 0)


def multiply(left: Any, right: Any) -> Parts:
    (a, b), (c, d) = parts_of(left), parts_of(right)
    return Parts(a * c - b * d, a * d + b * c)


def add(left: Any, right: Any, alpha: Any = 1, sign: int = 1) -> Parts:
    (a, b), (c, d) = parts_of(left), parts_of(right) if alpha == 1 else multiply(right, alpha)
    return Parts(a + sign * c, b + sign * d)


def divide(left: Any, right: Any) -> Parts:
    """The divisor is scaled so that its square does not overflow."""
    (a, b), (c, d) = parts_of(left), parts_of(right)
    if not isinstance(right, Parts | complex):
        return Parts(a / c, b / c)
    c, d = (each if isinstance(each, Tensor) else a.new_full((), each, dtype=torch.float64) for each in (c, d))
    is_flat = c.abs() >= d.abs()
    ratio = torch.where(is_flat, d / c, c / d)
    scale = torch.where(is_flat, c + d * ratio, d + c * ratio)
    real = torch.where(is_flat, a + b * ratio, a * ratio + b) / scale
    imag = torch.where(is_flat, b - a * ratio, b * ratio - a) / scale
    is_zero = (c == 0) & (d == 0)
    return Parts(torch.where(is_zero, a / c.abs(), real), torch.where(is_zero, b / d.abs(), imag))


def polar(radius: Tensor, angle: Tensor) -> Parts:
    return Parts(radius * angle.cos(), radius * angle.sin())


def exponential(value: Parts) -> Parts:
    real, imag = polar(value.real.exp(), value.imag)
    return Parts(real, torch.where(value.imag == 0, value.imag, imag))


def product(operator: Any, left: Parts, right: Parts) -> Parts:
    (a, b), (c, d) = left, right
    return Parts(operator(a, c) - operator(b, d), operator(a, d) + operator(b, c))


def add_product(operator: Any, addend: Parts, left: Parts, right: Parts, beta: Any = 1, alpha: Any = 1) -> Parts:
    result = product(operator, left, right)
    return add(result if alpha == 1 else multiply(result, alpha), addend if beta else 0, beta)


def logarithm(value: Parts) -> Parts:
    return Parts(torch.hypot(*value).log(), torch.atan2(value.imag, value.real))


def square_root(value: Parts) -> Parts:
    """The smaller part comes from a division, because a difference would cancel."""
    larger = ((torch.hypot(*value) + value.real.abs()) / 2).sqrt()
    smaller = torch.where(larger == 0, 0, value.imag.abs() / (2 * larger))
    is_right = value.real >= 0
    return Parts(torch.where(is_right, larger, smaller), torch.where(is_right, smaller, larger).copysign(value.imag))


def power(value: Any, exponent: Any) -> Parts:
    if exponent in (1, 2):
        return multiply(value, value) if exponent == 2 else parts_of(value)
    if exponent == 0:
        return parts_of(torch.ones_like(value.real))
    logarithms = logarithm(parts_of(value))
    is_real = not isinstance(exponent, complex)
    return (
        polar((logarithms.real * exponent).exp(), logarithms.imag * exponent)
        if is_real
        else exponential(multiply(logarithms, exponent))
    )


def sign(value: Parts) -> Parts:
    length = torch.hypot(*value)
    return Parts(*(torch.where(length == 0, 0, each / length) for each in value))


def equal(left: Any, right: Any) -> Any:
    (a, b), (c, d) = parts_of(left), parts_of(right)
    return (a == c) & (b == d)


def conjugate(value: Parts) -> Parts:
    return Parts(value.real, -value.imag)
