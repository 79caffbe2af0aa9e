"""The derivative of V·f(Λ)·Vᴴ for a caller's own f, whose slope the framework finds.

With T for the first divided differences, dX = V·(T ∘ Vᴴ·dA·V + diag(df − f′·dλ))·Vᴴ. The second term is what f's own
parameters add. That of V is not needed, so eigenvalues may repeat; higher orders differentiate this, and do need it.
"""

import sys
from collections.abc import Callable, Sequence

from .. import _algebra as xp
from .._algebra import MATRIX, adjoint, as_read, gradient_as_read, nonzero
from .._frameworks import is_torch
from .._operation import Formula
from .._rule import Derivatives, Point, Rule
from .._types import Array
from .refusal import Doubt, vouch

TOO_STEEP = (
    "no trustworthy derivative, since an eigenvalue is too near to where f jumps or has no slope, for this precision. "
    "Shift the matrix, or use a wider type"
)
LAST = (-1,)
ROUNDINGS = 8
"""How many rounding errors a value of f is taken to have."""


def slope_of(f: Callable[[Array], Array], x: Array) -> Array:
    grad = sys.modules["torch"].func.grad if is_torch(x) else sys.modules["jax"].grad
    return grad(lambda y: f(y).sum())(x)


def differences(f: Callable[[Array], Array], w: Array, values: Array) -> tuple[Array, Array]:
    """Quotients; but over a short gap Simpson's rule for the mean of f′, if it is within the quotient's own error.

    With them comes the share by which they change if rounding moves the eigenvalues.
    """
    eps, slopes = float(xp.finfo(w).eps), slope_of(f, w)
    size = xp.amax(abs(xp.detach(w)), LAST)[..., None]
    gaps, rise = w[..., None] - w[..., None, :], values[..., None] - values[..., None, :]
    is_short = abs(gaps) <= eps**0.2 * xp.clip(size, 1)
    middles = w[..., None] - xp.where(is_short, gaps, 0) / 2
    trapezoid = (slopes[..., None] + slopes[..., None, :]) / 2
    simpson = (trapezoid + 2 * slope_of(f, middles.reshape(*w.shape[:-1], -1)).reshape(gaps.shape)) / 3

    # Where the two rules agree, f may also have rounded on the scale of 1, as exp(x) − 1 does.
    reach = xp.where(abs(simpson - trapezoid) <= eps**0.5 * abs(simpson), xp.clip(size, 1), 0)
    ends = xp.maximum(abs(w)[..., None], abs(w)[..., None, :])
    noise = abs(values)[..., None] + abs(values)[..., None, :] + xp.maximum(reach, ends) * abs(simpson)
    is_smooth = (gaps == 0) | (
        is_short & (abs(simpson * gaps - rise) <= ROUNDINGS * eps * noise) & (noise < float("inf"))
    )
    table = xp.where(is_smooth, simpson, xp.divide(rise, xp.where(is_smooth, 1, gaps)))

    step = 2 * eps * size[..., 0]
    bend = abs(slope_of(f, xp.detach(w) + step) - slope_of(f, xp.detach(w) - step))[..., None] / 4
    sway = xp.where(is_smooth, 0, abs(table - trapezoid) * (eps * size) / abs(gaps))
    return table, xp.detach(xp.amax(bend + sway, MATRIX) / nonzero(xp.amax(abs(table), MATRIX)))


def vouched(point: Point) -> Array:
    error = point.inputs[-1]
    return vouch(point, Doubt(error, xp.ones_like(error), xp.zeros_like(error)), TOO_STEEP)


def tangents(point: Point, _x: None, of_a: Array | None, of_w: Array | None, *later: Array | None) -> Derivatives:
    (_, _, _, v, values, table, _), of_values = point.inputs, later[1]
    own = xp.or_zeros(of_values, values) - (0 if of_w is None else xp.diagonal(table) * of_w)
    inner = xp.diagonal_matrix(xp.cast(own, v))
    if of_a is not None:
        inner = inner + table * vouched(point) * (adjoint(v) @ as_read(of_a, point.options[0]) @ v)
    return [as_read(v @ inner @ adjoint(v), None)]


def gradients(point: Point, known: Array) -> Derivatives:
    _, _, _, v, _, table, _ = point.inputs
    inner = adjoint(v) @ as_read(known, None) @ v
    of_values = xp.diagonal(inner).real
    if not point.wanted[1]:
        return None, None, None, None, of_values
    of_a = gradient_as_read(as_read(v @ (table * vouched(point) * inner) @ adjoint(v), None), point.options[0])
    return None, of_a, -xp.diagonal(table) * of_values, None, of_values


def attached(arrays: Sequence[Array], uplo: str | None) -> list[Array]:
    """Takes the result as a constant, A, its eigensystem, the values of f, their differences and the error of those."""
    return [xp.copy_as(arrays[0], arrays[0])]


RULE = Rule(tangents, gradients)
ATTACH, ATTACH_EX = Formula("_funmh", attached, 7, 1, RULE, waits=True), Formula("_funmh_ex", attached, 7, 1, RULE)
