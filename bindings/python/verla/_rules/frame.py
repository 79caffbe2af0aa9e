"""The singular vectors of a matrix as constant coordinates, in which the rules of `polar` and `pinv` are written."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from .. import _algebra as xp
from .._algebra import COLUMN, MATRIX, adjoint, norm
from .._rule import Derivatives, Point, Precision, Rule
from .._svd import svd_ex
from .._types import Array
from .refusal import Doubt


class Frame(NamedTuple):
    """A or Aᴴ, whichever is tall, is size·U·diag(s)·Vᴴ, where s starts with 1 unless it is all zeros."""

    wide: bool
    size: Array
    u: Array
    s: Array
    v: Array
    a: Array
    """That matrix times V, over its size. It alone is not a constant."""
    errors: Array
    """Of each column of it, as a row."""

    def turned(self, x: Array) -> Array:
        """From the caller's shape to the tall one, or back."""
        return adjoint(x) if self.wide else x

    def doubt(self, precision: Precision, gaps: Array) -> Doubt:
        """For a derivative that divides by one gap for each value."""
        growth = 1 / gaps[..., None, :]
        error = (self.errors + precision.eps + precision.tiny / self.size) * growth
        return Doubt(xp.amax(error, MATRIX), xp.amax(growth, MATRIX), norm(growth, MATRIX) / gaps.shape[-1] ** 0.5)


def revalued(x: Array, value: Array) -> Array:
    """x with all its derivatives, but with a value that has less rounding error."""
    return value + (x - xp.detach(x))


def frame_of(a: Array) -> Frame:
    wide = a.shape[-2] < a.shape[-1]
    a = adjoint(a) if wide else a
    u, s, vh, _ = svd_ex(xp.detach(a), full_matrices=False)
    size = xp.where(s[..., :1] > 0, s[..., :1], 1)
    s, size, v = s / size, size[..., None], adjoint(vh)
    turned, exact = (a / size) @ v, u * s[..., None, :]
    return Frame(wide, size, u, s, v, revalued(turned, exact), norm(turned - exact, COLUMN))


def beside_values(
    tangents: Callable[..., Derivatives], gradients: Callable[..., Derivatives], degrees: Sequence[int]
) -> Rule:
    """For a routine whose last output is the singular values, which only its operator shows, with no derivative."""

    def forward(point: Point, tangent: Array) -> Derivatives:
        if xp.is_empty(tangent):
            return [xp.zeros_like(x) if xp.is_inexact(x) else None for x in point.outputs]
        return *tangents(point, tangent), point.outputs[-1] * math.nan

    def backward(point: Point, *known: Array | None) -> Derivatives:
        if known[-1] is not None:
            raise NotImplementedError(f"{point.routine} has no derivative of its singular values; use svdvals")
        return [xp.zeros_like(point.inputs[0])] if xp.is_empty(point.inputs[0]) else gradients(point, *known[:-1])

    return Rule(forward, backward, lambda _: [degrees])
