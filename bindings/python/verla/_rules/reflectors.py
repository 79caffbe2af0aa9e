"""The derivatives of LAPACK's packed form, in which Q = Π (I − τⱼ·yⱼ·yⱼᴴ) = I − Y·T·Yᴴ.

Y is unit lower trapezoidal. With D = diag τ and S the part of Yᴴ·Y above its diagonal, T = M⁻¹·D for M = I + D·S, which
holds for any τ, zero too. So Q is a polynomial in Y and τ, and dT = M⁻¹·dD·(I − S·T) − T·dS·T.

The other way, the leading columns of I − Q have the LU factors Y and U = T·Y₁ᴴ, where Y₁ is the top of Y, and τ is the
diagonal of U. So Y and τ follow Q as the factors of an LU do.
"""

from typing import NamedTuple

from .. import _algebra as xp
from .._algebra import MATRIX, adjoint
from .._rule import Derivatives, Point, Rule
from .._types import Array
from . import qr
from .refusal import Doubt, vouch

UNREFLECTED = "no derivative, since a column is already reduced: its tau is 0, and jumps at the least change"


class Reflectors(NamedTuple):
    y: Array
    s: Array
    m: Array
    t: Array

    def tangent_of_t(self, of_y: Array, of_tau: Array) -> Array:
        overlaps = adjoint(of_y) @ self.y
        moved = xp.diagonal_matrix(of_tau) - of_tau[..., None] * (self.s @ self.t)
        of_s = xp.triu(overlaps + adjoint(overlaps), 1)
        return xp.solve_triangular(self.m, moved, upper=True, unit=True) - self.t @ of_s @ self.t

    def tangent_of_product(self, of_reflectors: Array, of_tau: Array, c: Array, is_adjoint: bool) -> Array:
        """dQ·c, or dQᴴ·c."""
        of_y = xp.tril(of_reflectors, -1)
        t, of_t = (adjoint(x) if is_adjoint else x for x in (self.t, self.tangent_of_t(of_y, of_tau)))
        along = adjoint(self.y) @ c
        return -(of_y @ (t @ along) + self.y @ (of_t @ along + t @ (adjoint(of_y) @ c)))

    def gradients(self, left: Array, right: Array) -> list[Array]:
        """Those of the reflectors and of τ, where that of Q is left·rightᴴ."""
        y, s, m, t = self
        left_along, right_along = adjoint(left) @ y, adjoint(right) @ y
        of_t = -adjoint(left_along) @ right_along
        of_s = -xp.triu(adjoint(t) @ of_t @ adjoint(t), 1)
        of_y = y @ (of_s + adjoint(of_s)) - left @ (right_along @ adjoint(t)) - right @ (left_along @ t)
        of_d = xp.solve_triangular(adjoint(m), of_t - of_t @ adjoint(s @ t), upper=False, unit=True)
        return [xp.tril(of_y, -1), xp.diagonal(of_d)]

    def times(self, c: Array, is_adjoint: bool) -> Array:
        return c - self.y @ ((adjoint(self.t) if is_adjoint else self.t) @ (adjoint(self.y) @ c))


def reflectors_of(columns: Array, tau: Array) -> Reflectors:
    y = xp.tril(columns, -1) + xp.eye(columns.shape[-2], columns.shape[-1], columns)
    s = xp.triu(adjoint(y) @ y, 1)
    m = tau[..., None] * s
    return Reflectors(y, s, m, xp.solve_triangular(m, xp.diagonal_matrix(tau), upper=True, unit=True))


def forming_tangents(point: Point, *known: Array | None) -> Derivatives:
    (q,), (of_columns, of_tau) = point.outputs, map(xp.or_zeros, known, point.inputs)
    return [
        reflectors_of(*point.inputs).tangent_of_product(of_columns, of_tau, xp.eye(q.shape[-2], q.shape[-1], q), False)
    ]


def forming_gradients(point: Point, of_q: Array) -> Derivatives:
    return reflectors_of(*point.inputs).gradients(of_q, xp.eye(of_q.shape[-2], of_q.shape[-1], of_q))


def on_the_left(point: Point, x: Array) -> Array:
    """Its own inverse. It turns c and the product into those of a call on the left, with Q plain or adjoint."""
    side, form = point.options
    x = x.conj() if form in ("conjugated", "transposed") else x
    return adjoint(x) if side == "right" else x


def is_adjoint_on_the_left(point: Point) -> bool:
    side, form = point.options
    return bool((form in ("adjoint", "transposed")) != (side == "right"))


def applying_tangents(point: Point, of_columns: Array | None, of_tau: Array | None, of_c: Array | None) -> Derivatives:
    columns, tau, c = point.inputs
    q, is_adjoint = reflectors_of(columns, tau), is_adjoint_on_the_left(point)
    terms = [] if of_c is None else [q.times(on_the_left(point, of_c), is_adjoint)]
    if of_columns is not None or of_tau is not None:
        given = xp.or_zeros(of_columns, columns), xp.or_zeros(of_tau, tau)
        terms.append(q.tangent_of_product(*given, on_the_left(point, c), is_adjoint))
    return [on_the_left(point, sum(terms[1:], terms[0]))]


def applying_gradients(point: Point, of_product: Array) -> Derivatives:
    columns, tau, c = point.inputs
    q, is_adjoint = reflectors_of(columns, tau), is_adjoint_on_the_left(point)
    given, c = on_the_left(point, of_product), on_the_left(point, c)
    of_q = q.gradients(*((c, given) if is_adjoint else (given, c))) if any(point.wanted[:2]) else [None, None]
    return [*of_q, on_the_left(point, q.times(given, not is_adjoint))]


class Unpacked(NamedTuple):
    point: Point
    """That of the same QR, with Q formed."""
    y: Array
    top: Array
    u: Array
    factor: Array
    """From `vouch`."""


def unpacked(point: Point) -> Unpacked:
    packed, tau = point.outputs
    rows, order = packed.shape[-2], tau.shape[-1]
    y, _, _, t = reflectors_of(xp.narrow(packed, -1, 0, order), tau)
    top = xp.narrow(y, -2, 0, order)
    u = t @ adjoint(top)
    factors = [xp.eye(rows, order, y) - y @ u, xp.triu(xp.narrow(packed, -2, 0, order))]

    # A reflector in the last row has no entry to change, so nothing depends on its τ, which may be 0.
    is_last = xp.arange(order, y) == rows - 1
    u = xp.where(is_last[:, None] & is_last, 1, u)
    error = xp.amax(xp.cast(xp.diagonal(u) == 0, u.real)[..., None], MATRIX)
    factor = vouch(point, Doubt(error, xp.ones_like(error), xp.zeros_like(error)), UNREFLECTED)
    return Unpacked(point._replace(outputs=factors), y, top, u, factor)


def padded(x: Array, shape: tuple[int, ...]) -> Array:
    """With rows of zeros below it, or columns after it, up to the shape."""
    for axis in MATRIX:
        if x.shape[axis] < shape[axis]:
            size = [*x.shape]
            size[axis] = shape[axis] - size[axis]
            x = xp.concatenate([x, xp.broadcast_to(xp.zeros_like(xp.narrow(x, axis, 0, 1)), size)], axis)
    return x


def packing_tangents(point: Point, tangent: Array) -> Derivatives:
    inner, y, top, u, factor = unpacked(point)
    of_q, of_r = qr.RULE.derive(inner, [tangent * factor], reverse=False)
    solved = -xp.solve_triangular(u, of_q, upper=True, left=False)
    upper = xp.triu(xp.solve_triangular(top, xp.narrow(solved, -2, 0, top.shape[-1]), upper=False, unit=True))
    of_y = xp.tril(solved - y @ upper, -1)
    return padded(of_y, tangent.shape) + padded(of_r, tangent.shape), xp.diagonal(upper) * xp.diagonal(u)


def packing_gradients(point: Point, of_packed: Array | None, of_tau: Array | None) -> Derivatives:
    inner, y, top, u, factor = unpacked(point)
    of_packed, of_tau = map(xp.or_zeros, (of_packed, of_tau), point.outputs)
    order = top.shape[-1]
    of_y = xp.tril(xp.narrow(of_packed, -1, 0, order), -1)
    of_upper = xp.diagonal_matrix(of_tau * xp.diagonal(u).conj()) - xp.triu(adjoint(y) @ of_y)
    of_solved = of_y + padded(xp.solve_triangular(adjoint(top), of_upper, upper=True, unit=True), y.shape)
    of_q = -xp.solve_triangular(adjoint(u), of_solved, upper=False, left=False)
    known = [of_q * factor, xp.narrow(of_packed, -2, 0, order)]  # so that this refusal comes before any that it causes
    return [qr.RULE.derive(inner, known, reverse=True)[0] * factor]


PACKING = Rule(packing_tangents, packing_gradients, lambda _: [(0, 0, 0)])
FORMING = Rule(forming_tangents, forming_gradients, lambda _: [(0, 0, 0)])
APPLYING = Rule(applying_tangents, applying_gradients, lambda _: [(0, 0, 1, 1)])
