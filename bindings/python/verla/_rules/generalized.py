"""The derivatives of the generalized eigenproblem, by those of a standard one in the basis of its own vectors.

In that basis the matrix is Λ. With M = Qᴴ·dB·Q it moves by H = Pᴴ·dA·P ± (M·Λ + Λ·M)/2, and if that turns the
identity by dY, then dV = V·(dY ± M/2). For type 1, P = Q = V and both signs are negative. For type 2, P = B·V and the
first is positive. For type 3, Q = B⁻¹·V and both are.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from .. import _algebra as xp
from .._algebra import adjoint, as_read, gradient_as_read
from .._rule import Derivatives, Point, Rule
from .._solve import inv_ex
from .._types import Array
from . import eigh
from .phases import keep_phases, keep_phases_adjoint


class Basis(NamedTuple):
    pairs: eigh.Pairs
    """Of the standard problem."""
    all_v: Array
    v: Array
    p: Array
    q: Array
    of_values: float
    of_vectors: float
    """The two signs, halved."""


def basis_at(point: Point, all_w: Array, all_v: Array, positions: Array | None) -> Basis:
    (uplo, kind, *_), (w, v) = point.options, point.outputs
    a, b = (as_read(x, uplo) for x in point.inputs[:2])
    p = b @ all_v if kind == 2 else all_v
    q = adjoint(inv_ex(all_v, rcond=0)[0]) if kind == 3 else all_v
    identity = xp.eye(a.shape[-1], a.shape[-1], a) + xp.zeros_like(xp.detach(a))
    pairs = eigh.Pairs(
        adjoint(xp.detach(p)) @ xp.detach(a) @ xp.detach(p), None, all_w, identity, w, identity, positions
    )
    return Basis(pairs._replace(v=pairs.chosen(identity)), all_v, v, p, q, 0.5 - (kind == 1), (kind == 3) - 0.5)


def whole(point: Point) -> Basis:
    return basis_at(point, point.outputs[0], point.outputs[1], None)


def subset(point: Point) -> Basis:
    return basis_at(point, *point.inputs[2:])


def sums_of(w: Array) -> Array:
    return w[..., None] + w[..., None, :]


def tangents(point: Point, basis: Basis, of_a: Array | None, of_b: Array | None) -> Derivatives:
    if xp.is_empty(basis.v):
        return xp.zeros_like(basis.pairs.w), xp.zeros_like(basis.v)
    h, m = (
        xp.zeros_like(x) if d is None else adjoint(x) @ as_read(d, point.options[0]) @ x
        for d, x in ((of_a, basis.p), (of_b, basis.q))
    )
    of_w, turns = eigh.tangents(point, basis.pairs, h + basis.of_values * m * sums_of(basis.pairs.all_w))
    return of_w, keep_phases(basis.v, basis.all_v @ (turns + basis.of_vectors * basis.pairs.chosen(m)))


def gradients(point: Point, basis: Basis, of_w: Array | None, of_v: Array | None) -> Derivatives:
    if xp.is_empty(basis.v):
        return [xp.zeros_like(x) for x in point.inputs[:2]]
    of_turns = None if of_v is None else adjoint(basis.all_v) @ keep_phases_adjoint(basis.v, of_v)
    (of_h,) = eigh.gradients(point, basis.pairs, of_w, of_turns)
    of_m = basis.of_values * sums_of(basis.pairs.all_w) * of_h
    if of_turns is not None:
        of_m = of_m + basis.of_vectors * of_turns @ adjoint(basis.pairs.v)
    return [
        gradient_as_read(as_read(x @ d @ adjoint(x), None), point.options[0]) if wanted else None
        for d, x, wanted in zip((of_h, of_m), (basis.p, basis.q), point.wanted, strict=False)
    ]


def rule_for(basis_of: Callable[[Point], Basis], degrees: Sequence[int]) -> Rule:
    """Only A and B are differentiated: a factor of B changes no result, and the whole solution serves the formulas."""
    return Rule(
        lambda point, of_a, of_b, *_: tangents(point, basis_of(point), of_a, of_b),
        lambda point, of_w, of_v: gradients(point, basis_of(point), of_w, of_v),
        lambda _: [degrees],
    )


WHOLE, FACTORED = rule_for(whole, (1, 0, 1, 0)), rule_for(whole, (1, 0, 0, 1, 0))
SUBSET = rule_for(subset, (1, 0, 1, 0, 0, 1, 0))
