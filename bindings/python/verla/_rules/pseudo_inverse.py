"""The derivatives of X = A⁺ at the rank that the cut-off chose, for a tall A. With D = A·(I − X·A) for what it dropped,

    Z − Dᴴ·D·Z·X·Xᴴ = (I − X·A)·dAᴴ·Xᴴ + Dᴴ·dA·X·Xᴴ
    dX = (Z − X·dA)·X + X·Xᴴ·((I − A·X)·dA + D·Z)ᴴ

where Z is the turn of the right singular vectors that are kept towards the others. For D = 0 that is Golub and
Pereyra's formula. It divides only by the gap at the cut, so values may be repeated on either side of it.
"""

import math
from typing import NamedTuple

from .. import _algebra as xp
from .._algebra import MATRIX, adjoint, nonzero, norm
from .._rule import Derivatives, Point
from .._types import Array
from .equations import solve_stein
from .frame import Frame, beside_values, frame_of, revalued
from .refusal import Doubt, vouch

NARROW_CUT = (
    "no trustworthy derivative, since a singular value that is kept is too near to zero, or to one that is dropped, "
    "for this precision. Move the cut-off to a wider gap, or use a wider type"
)


class Inverse(NamedTuple):
    """In the coordinates of the frame, and for a matrix of size 1."""

    frame: Frame
    x: Array
    gram: Array
    """X·Xᴴ"""
    beside: Array
    """I − X·A"""
    dropped: Array
    ratios: Array
    """The square of each value that is dropped over that of each that is kept, and 0 elsewhere."""
    doubt: Doubt

    def solve(self, c: Array) -> Array:
        return solve_stein(adjoint(self.dropped) @ self.dropped, self.gram, self.ratios, c)


def inverse_at(point: Point) -> Inverse:
    frame, (x, ranks, _) = frame_of(point.inputs[0]), point.outputs
    kept = xp.arange(frame.s.shape[-1], frame.s) < ranks[..., None]
    reciprocals, small = 1 / xp.where(kept, frame.s, math.inf), xp.where(kept, 0, frame.s)
    x = revalued(adjoint(frame.v) @ (frame.turned(x) * frame.size), reciprocals[..., None] * adjoint(frame.u))
    beside = revalued(-(x @ frame.a), xp.diagonal_matrix(xp.cast(~kept, x)))
    ratios = (small[..., None] * reciprocals[..., None, :]) ** 2
    doubt = frame.doubt(point.precision, xp.where(kept, frame.s - xp.amax(small, (-1,)), math.inf))
    return Inverse(frame, x, x @ adjoint(x), beside, frame.a @ beside, ratios, doubt)


def tangents(point: Point, tangent: Array) -> Derivatives:
    inverse = inverse_at(point)
    frame, x, gram, beside, dropped, _, doubt = inverse
    tangent = (frame.turned(tangent) / frame.size) @ frame.v * vouch(point, doubt, NARROW_CUT)
    inner = x @ tangent
    z = inverse.solve(beside @ adjoint(inner) + adjoint(dropped) @ tangent @ gram)
    found = (z - inner) @ x + gram @ adjoint(tangent - frame.a @ inner + dropped @ z)
    return frame.turned(frame.v @ found / frame.size), None


def gradients(point: Point, of_x: Array, _of_ranks: None) -> Derivatives:
    inverse = inverse_at(point)
    frame, x, gram, beside, dropped, _, doubt = inverse
    given = adjoint(frame.v) @ (frame.turned(of_x) / frame.size)
    inner, outer = given @ adjoint(x), adjoint(given) @ gram
    of_c = inverse.solve(inner + adjoint(dropped) @ outer)
    found = outer + adjoint(x) @ (adjoint(of_c) @ beside - inner - adjoint(frame.a) @ outer) + dropped @ (of_c @ gram)

    # X stretches the errors of the loss twice, which matters as far as it does not stretch the gradient.
    size = norm(given, MATRIX)
    cancellation = doubt.cancellation**2 * (size / nonzero(xp.maximum(size, norm(found, MATRIX))))
    factor = vouch(point, doubt._replace(cancellation=cancellation), NARROW_CUT)
    return [frame.turned(found @ adjoint(frame.v) / frame.size * factor)]


RULE = beside_values(tangents, gradients, (1, -1, 0, 1))
