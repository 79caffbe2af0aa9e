"""Sylvester's and Stein's equations, for Hermitian coefficients that are diagonal at the point but not around it.

The solution is a quotient, and its derivative solves the same equation. So a rule that is built on these has
derivatives of every order where singular values are repeated, which one that differentiates singular vectors has not.
"""

from collections.abc import Sequence

from .. import _algebra as xp
from .._algebra import adjoint
from .._operation import Formula
from .._route import apply
from .._rule import Derivatives, Point, Rule
from .._types import Array


def solve_sylvester(p: Array, diagonal: Array, c: Array) -> Array:
    """The Z of P·Z + Z·P = C. `diagonal` is that of P, as a constant."""
    return apply(EQUATION, [c, diagonal[..., None] + diagonal[..., None, :], p, p], False)[0]


def solve_stein(left: Array, right: Array, products: Array, c: Array) -> Array:
    """The Z of Z − L·Z·R = C. `products` holds Lᵢᵢ·Rⱼⱼ, as a constant."""
    return apply(EQUATION, [c, 1 - products, left, right], True)[0]


def quotient(arrays: Sequence[Array], stein: bool) -> list[Array]:
    c, divisors, _, _ = arrays
    return [xp.by_rows(c / divisors)]


def solve_again(point: Point, c: Array) -> Array:
    return apply(EQUATION, [c, *point.inputs[1:]], *point.options)[0]


def tangents(
    point: Point, of_c: Array | None, _of_divisors: Array | None, of_left: Array | None, of_right: Array | None
) -> Derivatives:
    (_, _, left, right), (z,), (stein,) = point.inputs, point.outputs, point.options
    c = xp.or_zeros(of_c, z)
    if of_left is not None:
        c = c + of_left @ (z @ right if stein else -z)
    if of_right is not None:
        c = c + (left @ z if stein else -z) @ of_right
    return [solve_again(point, c)]


def gradients(point: Point, known: Array) -> Derivatives:
    (_, _, left, right), (z,), (stein,) = point.inputs, point.outputs, point.options
    of_c = solve_again(point, known)
    return of_c, None, of_c @ adjoint(z @ right if stein else -z), adjoint(left @ z if stein else -z) @ of_c


EQUATION = Formula("_equation", quotient, 4, 1, Rule(tangents, gradients))
