"""The derivatives of f(A) = V·f(Λ)·Vᴴ, which divide by no gap (Daleckii and Krein).

In the basis V, entry (i, j) of the first is f[λᵢ, λⱼ]·Eᵢⱼ, of the second Σₘ f[λᵢ, λₘ, λⱼ]·(Eᵢₘ·Fₘⱼ + Fᵢₘ·Eₘⱼ), and so
on. Each order is a formula whose own derivative is the next, so that of V is never needed. tr(G·Dᵏf(E₁, …, Eₖ)) is
symmetric in all its Hermitian arguments, which makes each formula its own adjoint.
"""

import functools
import itertools
import math
import operator
from collections.abc import Sequence

from .. import _algebra as xp
from .._algebra import MATRIX, adjoint, as_read, gradient_as_read, nonzero
from .._operation import Formula
from .._route import apply
from .._rule import Derivatives, Point, Rule
from .._types import Array
from .differences import Function
from .refusal import Doubt, vouch

NEAR_A_POLE = (
    "no trustworthy derivative, since an eigenvalue is too near to zero, or to the cut-off, for this precision. "
    "Pass a larger shift, put the cut-off in a wider gap, or use a wider type"
)
HIGHEST_ORDER = 3
"""Order k takes n^(k + 1) entries."""
CONSTANTS = 4
"""The matrix, its shifted eigenvalues, the least size that is kept and the vectors come before the directions."""
LAST = (-1,)


def chain(table: Array, directions: Sequence[Array]) -> Array:
    """Σ table[i, m, …, j]·Eᵢₘ·…·F…ⱼ over the inner indices."""
    order = len(directions)
    for i, e in enumerate(directions):
        table = table * e[(..., *[None] * i, slice(None), slice(None), *[None] * (order - 1 - i))]
    return table.sum(tuple(range(-order, -1))) if order > 1 else table


def derivative(arrays: Sequence[Array], kind: str, p: float) -> list[Array]:
    """The table is taken where its largest entry is near 1, and so are the directions, to keep all terms in range."""
    _, x, floor, v, *directions = arrays
    order, module = len(directions), xp.module_of(x)
    if kind == "exp":
        top = xp.amax(x, LAST)
        table, factor, shift = Function(kind, p, 0 * top[..., 0]).table(x - top, order), module.exp(top), 0
    else:
        reference = xp.amax(abs(x), LAST) if p >= order else floor
        exponent = xp.where((reference > 0) & (reference < math.inf), xp.exponents(reference), 1) - 1
        table = Function(kind, p, xp.scaled(floor, -exponent)[..., 0]).table(xp.scaled(x, -exponent), order)
        factor, shift = xp.scaled(xp.ones_like(floor), exponent) ** p, -order * exponent[..., None]
    exponents = [xp.exponents(xp.amax(abs(e), MATRIX)) for e in directions]
    with xp.full_products(v):
        turned = [adjoint(v) @ xp.scaled(e, -own) @ v for e, own in zip(directions, exponents, strict=True)]
        inner = functools.reduce(operator.add, (chain(table, each) for each in itertools.permutations(turned)))
        found = as_read(v @ inner @ adjoint(v), None)
    return [xp.by_rows(xp.scaled(found * factor[..., None], sum(exponents) + shift))]


def next_order(point: Point, direction: Array) -> Array:
    order = len(point.inputs) - CONSTANTS + 1
    if order > HIGHEST_ORDER:
        raise NotImplementedError(f"a matrix function has no derivative beyond order {HIGHEST_ORDER}")
    return apply(ORDERS[order], [*point.inputs, direction], *point.options)[0]


def with_direction(point: Point, place: int, direction: Array) -> Array:
    """The derivative of a formula in one of its inputs: the matrix, or a direction."""
    if place == 0:
        return next_order(point, as_read(direction, None))
    arrays = [*point.inputs[:place], as_read(direction, None), *point.inputs[place + 1 :]]
    return apply(ORDERS[len(arrays) - CONSTANTS], arrays, *point.options)[0]


def varies(point: Point, place: int) -> bool:
    return point.wanted[place] and not 0 < place < CONSTANTS


def higher_tangents(point: Point, *known: Array | None) -> Derivatives:
    terms = [with_direction(point, i, d) for i, d in enumerate(known) if d is not None and varies(point, i)]
    return [functools.reduce(operator.add, terms) if terms else xp.zeros_like(point.outputs[0])]


def higher_gradients(point: Point, known: Array) -> Derivatives:
    return [with_direction(point, i, known) if varies(point, i) else None for i in range(len(point.inputs))]


HIGHER = Rule(higher_tangents, higher_gradients)
ORDERS = {k: Formula(f"_frechet_{k}", derivative, CONSTANTS + k, 1, HIGHER) for k in range(1, HIGHEST_ORDER + 1)}


def first_derivative(point: Point, kind: str, direction: Array) -> Array:
    """The options of every function are UPLO, whether it gives its eigensystem, p, the shift and the cut-offs."""
    (uplo, _, p, shift, *_), (_, ranks, w, v) = point.options, point.outputs
    w, v = xp.detach(w), xp.detach(v)
    p = p if kind == "power" else 0.0
    is_smooth = kind == "exp" or (kind == "power" and p >= 0 and p % 1 == 0)
    x = w + shift
    kept = (abs(x)[..., None, :] > abs(x)[..., None]).sum(-1) < ranks[..., None]
    if kind == "log" or p % 1 != 0:
        x = xp.where(kept, xp.clip(x, 0), x)
    sizes = abs(x)
    floor = -xp.amax(xp.where(kept, -sizes, -math.inf), LAST)

    # Rounding moves an eigenvalue by ε·‖A‖. A power above the order of the derivative feels that less.
    eps, size = point.precision.eps, nonzero(xp.amax(abs(w), LAST))
    room = xp.clip(floor / size, eps, 1)
    gap = (floor - xp.amax(xp.where(kept, -math.inf, sizes), LAST)) / size
    error = xp.maximum(eps / gap, (0 if is_smooth else eps) * room ** (min(max(p - 1, 0), 1) - 1))[..., None]
    growth = 1 / room[..., None] if p > 1 and not is_smooth else xp.ones_like(error)
    factor = vouch(point, Doubt(error, growth, xp.zeros_like(error)), NEAR_A_POLE)
    return factor * apply(ORDERS[1], [as_read(point.inputs[0], uplo), x, floor, v, direction], kind, p)[0]


def rule_for(kind: str) -> Rule:
    def tangents(point: Point, tangent: Array) -> Derivatives:
        found = first_derivative(point, kind, as_read(tangent, point.options[0]))
        return found, None, *map(xp.zeros_like, point.outputs[2:])

    def gradients(point: Point, of_x: Array | None, *_constants: Array | None) -> Derivatives:
        if of_x is None:
            return []
        return [gradient_as_read(first_derivative(point, kind, as_read(of_x, None)), point.options[0])]

    return Rule(tangents, gradients)
