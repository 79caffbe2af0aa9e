"""The derivatives of P·A = L·U at a fixed P, and of a system that is given by these factors.

With L₁ and U₁ for the leading squares, C = L₁⁻¹·(P·dA)₁, and T for what lies below the diagonal of C₁·U₁⁻¹, they are
dL₁ = L₁·T and dU = C − T·U. The other rows of a tall matrix have dL₂ = ((P·dA)₂ − L₂·dU)·U⁻¹. Nothing else divides by
the last pivot, so unless the matrix is tall that may be zero.
"""

from typing import NamedTuple

from .. import _algebra as xp
from .._algebra import COLUMN, adjoint
from .._operation import operation_named
from .._route import run
from .._rule import Derivatives, Point, Rule
from .._types import Array
from .blas import in_form
from .refusal import vouch
from .systems import divided, doubt_of

SMALL_PIVOT = (
    "no trustworthy derivative, since a pivot with rows below it is zero, or too nearly for this precision. "
    "Use a wider type"
)
ADJOINT_FORMS = {"plain": "adjoint", "adjoint": "plain", "transposed": "conjugated", "conjugated": "transposed"}


def order_of(pivots: Array, rows: int) -> Array:
    """Where the exchanges take each row from. They are composed in pairs, so the steps are few."""
    places, firsts = xp.arange(rows, pivots), xp.arange(pivots.shape[-1], pivots)[:, None]
    seconds = xp.clip(pivots, 0, rows - 1)[..., None]  # those of a failed matrix may be anything
    orders = xp.where(places == firsts, seconds, xp.where(places == seconds, firsts, places))
    while (count := orders.shape[-2]) > 1:
        pairs = xp.take(orders[..., : count - 1 : 2, :], orders[..., 1::2, :], -1)
        orders = xp.concatenate([pairs, orders[..., count - count % 2 :, :]], -2)
    return orders[..., 0, :]


def rows_in(order: Array, x: Array) -> Array:
    return xp.take(x, xp.clip(order, 0, x.shape[-2] - 1)[..., None], -2)


def parts_of(packed: Array) -> tuple[Array, Array]:
    """L without its diagonal, and U."""
    k = min(packed.shape[-2], packed.shape[-1])
    return xp.tril(xp.narrow(packed, -1, 0, k), -1), xp.triu(xp.narrow(packed, -2, 0, k))


def packed_from(lower: Array, upper: Array) -> Array:
    """The reverse of `parts_of`."""
    (m, k), n = lower.shape[-2:], upper.shape[-1]
    square = xp.narrow(lower, -2, 0, k) + xp.narrow(upper, -1, 0, k)
    if m > n:
        return xp.concatenate([square, xp.narrow(lower, -2, k, m - k)], -2)
    return xp.concatenate([square, xp.narrow(upper, -1, k, n - k)], -1)


class Factors(NamedTuple):
    order: Array
    top: Array
    """L₁"""
    bottom: Array
    """L₂"""
    upper: Array
    divisor: Array
    """U₁ over `sizes`. If there is no L₂, its last column is that of the identity."""
    sizes: Array
    trust: Array
    """What `vouch` gave."""

    def over_upper(self, x: Array) -> Array:
        return xp.solve_triangular(self.divisor, x / self.sizes, upper=True, left=False)

    def over_adjoint(self, x: Array) -> Array:
        return xp.solve_triangular(adjoint(self.divisor), x, upper=False, left=False) / self.sizes


def factors_at(point: Point, order: Array, lower: Array, upper: Array) -> Factors:
    (m, k), places = lower.shape[-2:], xp.arange(lower.shape[-1], lower)
    top, identity, used = xp.tril(xp.narrow(lower, -2, 0, k), -1), xp.eye(k, k, lower), places < m - 1
    divisor = xp.where(used, xp.narrow(upper, -1, 0, k), identity)
    leading = xp.detach(xp.where(used[:, None], top, 0) + divisor)
    _, report = run(operation_named("lu_solve"), (leading, places, leading[..., :0]), "plain", 0.0, ex=True)
    trust = vouch(point._replace(outputs=[upper]), doubt_of(point, divisor, report), SMALL_PIVOT)
    sizes = xp.binary_sizes(divisor, COLUMN)
    return Factors(order, top + identity, xp.narrow(lower, -2, k, m - k), upper, divisor / sizes, sizes, trust)


def tangents(at: Factors, tangent: Array) -> tuple[Array, Array]:
    (rest, k), tangent = at.bottom.shape[-2:], rows_in(at.order, tangent) * at.trust
    c = xp.solve_triangular(at.top, xp.narrow(tangent, -2, 0, k), upper=False)
    t = xp.tril(at.over_upper(xp.narrow(c, -1, 0, k)), -1)
    of_lower, of_upper = xp.tril(at.top @ t, -1), xp.triu(c - t @ at.upper)
    if rest > 0:
        of_bottom = at.over_upper(xp.narrow(tangent, -2, k, rest) - at.bottom @ of_upper)
        of_lower = xp.concatenate([of_lower, of_bottom], -2)
    return of_lower, of_upper


def gradient(at: Factors, of_lower: Array, of_upper: Array) -> Array:
    (rest, k), n, below = at.bottom.shape[-2:], at.upper.shape[-1], []
    if rest > 0:
        below = [at.over_adjoint(xp.narrow(of_lower, -2, k, rest))]
        of_upper = xp.triu(of_upper - adjoint(at.bottom) @ below[0])
    of_t = xp.tril(adjoint(at.top) @ xp.narrow(of_lower, -2, 0, k) - of_upper @ adjoint(at.upper), -1)
    of_square = xp.narrow(of_upper, -1, 0, k) + at.over_adjoint(of_t)
    of_c = xp.concatenate([of_square, xp.narrow(of_upper, -1, k, n - k)], -1)
    found = xp.concatenate([xp.solve_triangular(adjoint(at.top), of_c, upper=True), *below], -2)
    return rows_in(at.order.argsort(-1), found) * at.trust


def unpacked_tangents(point: Point, tangent: Array) -> Derivatives:
    return None, *tangents(factors_at(point, *point.outputs), tangent)


def unpacked_gradients(point: Point, _of_order: None, of_lower: Array | None, of_upper: Array | None) -> Derivatives:
    _, lower, upper = point.outputs
    known = xp.tril(xp.or_zeros(of_lower, lower), -1), xp.triu(xp.or_zeros(of_upper, upper))
    return [gradient(factors_at(point, *point.outputs), *known)]


def packed_at(point: Point) -> Factors:
    packed, pivots = point.outputs
    return factors_at(point, order_of(pivots, packed.shape[-2]), *parts_of(packed))


def packed_tangents(point: Point, tangent: Array) -> Derivatives:
    return [packed_from(*tangents(packed_at(point), tangent))]


def packed_gradients(point: Point, known: Array, _of_pivots: None) -> Derivatives:
    return [gradient(packed_at(point), *parts_of(known))]


def transposes(form: str) -> bool:
    return form in ("transposed", "adjoint")


def solution_tangents(point: Point, of_packed: Array | None, _of_pivots: None, of_b: Array | None) -> Derivatives:
    (packed, pivots, _), (x,), (form, _) = point.inputs, point.outputs, point.options
    moved = xp.or_zeros(of_b, x)
    if of_packed is not None:
        lower, upper, of_lower, of_upper = (in_form(each, form) for each in (*parts_of(packed), *parts_of(of_packed)))
        order, lower = order_of(pivots, x.shape[-2]), lower + xp.eye(x.shape[-2], x.shape[-2], x)
        if transposes(form):
            y = rows_in(order, x)
            moved = moved - upper @ (of_lower @ y) - of_upper @ (lower @ y)
        else:
            moved = moved - rows_in(order.argsort(-1), of_lower @ (upper @ x) + lower @ (of_upper @ x))
    return [divided(point, xp.triu(packed), moved, "lu_solve", [packed, pivots], form)]


def solution_gradients(point: Point, known: Array) -> Derivatives:
    """The gradient for A is −left·rightᴴ."""
    (packed, pivots, _), (x,), (form, _) = point.inputs, point.outputs, point.options
    lower, upper = parts_of(packed)
    of_b = divided(point, upper, known, "lu_solve", [packed, pivots], ADJOINT_FORMS[form])
    if not point.wanted[0]:
        return None, None, of_b
    left, right = (x, of_b) if transposes(form) else (of_b, x)
    left, right = (left.conj(), right.conj()) if form in ("transposed", "conjugated") else (left, right)
    left = rows_in(order_of(pivots, x.shape[-2]), left)
    of_packed = xp.tril(left @ adjoint(upper @ right), -1) + xp.triu((left + adjoint(lower) @ left) @ adjoint(right))
    return -of_packed, None, of_b


UNPACKED = Rule(unpacked_tangents, unpacked_gradients, lambda _: [(1, 0, 0, 1)])
PACKED = Rule(packed_tangents, packed_gradients, lambda _: [(0, 0, 0)])
SOLUTION = Rule(solution_tangents, solution_gradients, lambda _: [(0, 0, 1, 1)])
