"""The derivatives of A = Q·P, for a tall A. With P·Ω + Ω·P = Qᴴ·dA − dAᴴ·Q, dQ = Q·Ω + (I − Q·Qᴴ)·dA·P⁻¹.

That of P follows from P = Qᴴ·A, or on the left from P = A·Qᴴ. They divide by sums of singular values and never by a
difference, so repeated ones do no harm. Below full rank Q jumps and P has a kink, so there is none.
"""

from typing import NamedTuple

from .. import _algebra as xp
from .._algebra import MATRIX, adjoint, as_read, nonzero, norm
from .._rule import Derivatives, Point
from .._types import Array
from .equations import solve_sylvester
from .frame import Frame, beside_values, frame_of, revalued
from .least_squares import DEFICIENT
from .refusal import vouch


class Factors(NamedTuple):
    """Q·V, and Vᴴ·P·V over the size of the frame."""

    frame: Frame
    q: Array
    p: Array

    def of_q(self, x: Array) -> Array:
        """dQ for dA = x, in the tall shape and times the size. The map is its own adjoint."""
        frame, q, p = self
        x = x @ frame.v
        inner = adjoint(q) @ x
        found = q @ solve_sylvester(p, frame.s, inner - adjoint(inner))
        if q.shape[-2] > q.shape[-1]:
            twos = 2 * xp.eye(p.shape[-1], p.shape[-1], p) + xp.zeros_like(p)
            found = found + (x - q @ inner) @ solve_sylvester(p, frame.s, twos)
        return found @ adjoint(frame.v)


def factors_at(point: Point) -> Factors:
    frame = frame_of(point.inputs[0])
    q = revalued(frame.turned(point.outputs[0]) @ frame.v, frame.u)
    return Factors(frame, q, as_read(adjoint(q) @ frame.a, None))


def tangents(point: Point, tangent: Array) -> Derivatives:
    (a,), q, factors = point.inputs, point.outputs[0], factors_at(point)
    frame = factors.frame
    tangent = tangent * vouch(point, frame.doubt(point.precision, frame.s), DEFICIENT)
    of_q = frame.turned(factors.of_q(frame.turned(tangent / frame.size)))
    if point.options[0] == "right":
        return of_q, as_read(adjoint(of_q) @ a + adjoint(q) @ tangent, None)
    return of_q, as_read(a @ adjoint(of_q) + tangent @ adjoint(q), None)


def gradients(point: Point, of_q: Array | None, of_p: Array | None) -> Derivatives:
    (a,), q, factors = point.inputs, point.outputs[0], factors_at(point)
    frame = factors.frame
    given, direct = xp.or_zeros(of_q, q) / frame.size, 0
    if of_p is not None:
        of_p, unit, on_right = as_read(of_p, None), a / frame.size, point.options[0] == "right"
        given, direct = (given + unit @ of_p, q @ of_p) if on_right else (given + of_p @ unit, of_p @ q)
    gradient = frame.turned(factors.of_q(frame.turned(given))) + direct

    # P⁻¹ stretches the errors of the loss, which matters as far as it does not stretch the gradient.
    doubt, size = frame.doubt(point.precision, frame.s), norm(given, MATRIX)
    cancellation = doubt.cancellation * (size / nonzero(xp.maximum(size, norm(gradient, MATRIX))))
    return [gradient * vouch(point, doubt._replace(cancellation=cancellation), DEFICIENT)]


RULE = beside_values(tangents, gradients, (1, 0, 1, 1))
