"""The derivative of exp at A along E is the upper right block of the exponential of [[A, E], [0, A]] (Mathias, 1996).

The library computes and checks that. The series has real coefficients, so the adjoint is the derivative at Aᴴ.
"""

import math

from .. import _algebra as xp
from .._algebra import MATRIX
from .._core import Status
from .._operation import operation_named
from .._route import run
from .._rule import Derivatives, Point, Rule
from .._types import Array
from .refusal import Doubt, vouch

UNCERTAIN = "no trustworthy derivative, since it overflows, or is too sensitive for this precision. Use a wider type"
NON_FINITE = int(Status.non_finite_input)


def derivative(point: Point, a: Array, direction: Array) -> Array:
    """E is scaled to a norm near 1: a large one would add squarings, and a small one would not count for the order."""
    n, zeros = a.shape[-1], xp.zeros_like(a)
    size = xp.binary_sizes(xp.norm(direction, MATRIX), MATRIX)
    halves = [xp.concatenate([a, direction / size], -1), xp.concatenate([zeros, a], -1)]
    whole, report = run(operation_named("expm"), (xp.concatenate(halves, -2),), ex=True)
    error = xp.where(report.succeeded, point.precision.eps / xp.cast(report.rcond, size), math.inf)
    error = xp.where(report.status == NON_FINITE, 0, error)[..., None, None]  # such a NaN is passed on, as by a product
    ones = xp.ones_like(error)
    return xp.narrow(xp.narrow(whole, -2, 0, n), -1, n, n) * (size * vouch(point, Doubt(error, ones, ones), UNCERTAIN))


def tangents(point: Point, of_a: Array) -> Derivatives:
    return [derivative(point, point.inputs[0], of_a)]


def gradients(point: Point, known: Array) -> Derivatives:
    return [derivative(point, xp.adjoint(point.inputs[0]), known)]


RULE = Rule(tangents, gradients)
