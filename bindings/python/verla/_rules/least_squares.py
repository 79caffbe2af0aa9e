"""The derivatives of x = A⁺·b and of ρ = ‖r‖², where r = b − A·x. With e = db − dA·x, they are dρ = 2·Re rᴴ·e and

    dx = A⁺·e + (Aᴴ·A)⁻¹·dAᴴ·r            for independent columns,
    dx = A⁺·e + (I − A⁺·A)·dAᴴ·A⁺ᴴ·x      for independent rows,

from Golub and Pereyra's formula for dA⁺. Below full rank x jumps at the least change of A, so there is none.
They are evaluated with the QR of A or of Aᴴ, and refused where that QR's own derivative would be.
The singular values that a cut-off gives beside them have the derivative of `svdvals`.
"""

import math
from typing import NamedTuple

from .. import _algebra as xp
from .._algebra import COLUMN, MATRIX, adjoint, nonzero, norm
from .._qr import qr_ex
from .._rule import Derivatives, Point, Rule
from .._svd import decompose
from .._types import Array
from .qr import doubt_of
from .refusal import Doubt, vouch
from .svd import shared

DEFICIENT = (
    "no trustworthy derivative, since the matrix lacks full rank, or too nearly for this precision. "
    "Leave out what is dependent, regularize it, or use a wider type"
)


class Fit(NamedTuple):
    """Q·U is A, or Aᴴ if that is the tall one."""

    tall: bool
    x: Array
    r: Array
    q: Array
    u: Array
    lengths: Array
    """Of the columns of U, as a column."""
    doubt: Doubt

    def solve(self, y: Array) -> Array:
        return xp.solve_triangular(self.u, y, upper=True)

    def solve_adjoint(self, y: Array) -> Array:
        return xp.solve_triangular(adjoint(self.u), y, upper=False)

    def beside_q(self, y: Array) -> Array:
        return y - self.q @ (adjoint(self.q) @ y)


def fit_at(point: Point) -> Fit:
    (a, b), (x, ranks, _) = point.inputs, point.outputs
    m, n = a.shape[-2:]
    factored = a if m >= n else adjoint(a)
    q, u, _ = qr_ex(factored)
    fit = Fit(m >= n, x, xp.zeros_like(b), q, u, norm(u, COLUMN).mT, doubt_of(point.precision, factored, q, u))
    if m > n:  # the part of r along Q is rounding error, which (Aᴴ·A)⁻¹ would stretch twice
        fit = fit._replace(r=fit.beside_q(b - a @ x))

    # The formulas hold for the exact x, and for the shortest. The solver's must be near that.
    fixed = fit._replace(x=xp.detach(x), q=xp.detach(q), u=xp.detach(u))
    if fit.tall:
        weights, expected, floor = fit.lengths, fixed.solve(adjoint(fixed.q) @ xp.detach(b)), norm(b, COLUMN)
    else:
        weights, expected, floor = 1, fixed.q @ fixed.solve_adjoint(xp.detach(b)), 0
    distance = norm(weights * (fixed.x - expected), COLUMN) / nonzero(norm(weights * expected, COLUMN) + floor)
    error = xp.maximum(fit.doubt.error, xp.amax(distance, MATRIX))
    return fit._replace(doubt=fit.doubt._replace(error=xp.where(ranks[..., None, None] == min(m, n), error, math.inf)))


def tangents(point: Point, of_a: Array | None, of_b: Array | None) -> Derivatives:
    (a, b), (x, _, squares) = point.inputs, point.outputs
    if xp.is_empty(a) or xp.is_empty(b):
        return xp.zeros_like(x), None, xp.zeros_like(squares) + 2 * (b.conj() * xp.or_zeros(of_b, b)).real.sum(-2)
    fit = fit_at(point)
    factor = vouch(point, fit.doubt, DEFICIENT)
    of_a = xp.or_zeros(of_a, a) * factor
    e = xp.or_zeros(of_b, b) - of_a @ x
    # In each second term the tangent meets U first: a product of two arrays on the scale of A could leave the range.
    if fit.tall:
        of_x = fit.solve(adjoint(fit.q) @ e + fit.solve_adjoint(adjoint(of_a)) @ fit.r)
    else:
        of_x = fit.q @ fit.solve_adjoint(e) + fit.beside_q(adjoint(fit.solve_adjoint(of_a)) @ (adjoint(fit.q) @ x))
    return of_x, None, 2 * (fit.r.conj() * e).real.sum(-2)


def gradients(point: Point, of_x: Array | None, _of_ranks: None, of_squares: Array | None) -> Derivatives:
    (a, b), (x, _, squares) = point.inputs, point.outputs
    of_x, of_squares = xp.or_zeros(of_x, x), xp.or_zeros(of_squares, squares)[..., None, :]
    if xp.is_empty(a) or xp.is_empty(b):
        return xp.zeros_like(a), 2 * of_squares * b
    fit = fit_at(point)
    if fit.tall:
        z = fit.solve_adjoint(of_x)
        of_b = fit.q @ z + 2 * of_squares * fit.r
        size = xp.amax(fit.lengths, MATRIX)  # (Aᴴ·A)⁻¹ alone could leave the range
        turned = (fit.r / size) @ adjoint(fit.solve(z * size))
        given, solved = norm(of_x / fit.lengths, MATRIX), norm(z, MATRIX)
    else:
        of_b = fit.solve(adjoint(fit.q) @ of_x)
        turned = fit.solve((adjoint(fit.q) @ x) @ adjoint(fit.beside_q(of_x)))
        given, solved = norm(of_x, MATRIX), norm(of_b * fit.lengths, MATRIX)

    # A⁺ᴴ stretches the loss's rounding errors as it does any vector, but perhaps not the gradient itself.
    cancellation = fit.doubt.cancellation * (given / nonzero(xp.maximum(given, solved)))
    factor = vouch(point, fit.doubt._replace(cancellation=cancellation), DEFICIENT)
    return (turned - of_b @ adjoint(x)) * factor, of_b * factor


def without_values(point: Point) -> Point:
    return point._replace(outputs=point.outputs[:-1])


def singular_factors(point: Point) -> list[Array]:
    return decompose(point.routine.lstrip("_"), point.inputs[0], False, True, None, True, not point.waits)[:3]


def tangents_with_values(point: Point, of_a: Array | None, of_b: Array | None) -> Derivatives:
    found = tangents(without_values(point), of_a, of_b)
    if of_a is None:
        return *found, xp.zeros_like(point.outputs[-1])
    u, s, vh = singular_factors(point)
    return *found, shared(s, (u.conj() * (of_a @ adjoint(vh))).sum(-2).real)


def gradients_with_values(
    point: Point, of_x: Array | None, _of_ranks: None, of_squares: Array | None, of_s: Array | None
) -> Derivatives:
    uses_fit = of_x is not None or of_squares is not None
    of_a, of_b = gradients(without_values(point), of_x, None, of_squares) if uses_fit else (0, None)
    if of_s is None:
        return of_a, of_b
    u, s, vh = singular_factors(point)
    return of_a + (u * shared(s, of_s)[..., None, :]) @ vh, of_b


RULE = Rule(tangents, gradients, lambda _: [(1, 0, -1, 0, 0), (0, 1, 1, 0, 2)])
RULE_WITH_VALUES = Rule(
    tangents_with_values, gradients_with_values, lambda _: [(1, 0, -1, 0, 0, 1), (0, 1, 1, 0, 2, 0)]
)
