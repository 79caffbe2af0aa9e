"""The derivatives of A = Q·T·Qᴴ, where T has a pattern of zeros, as in the Hessenberg and Schur forms.

With K = Qᴴ·dA·Q they are dQ = Q·Ω and dT = K + T·Ω − Ω·T, for the skew-Hermitian Ω with which T keeps its pattern.
Each form has its own linear map from K to Ω. How far it stretches, and how well it keeps the pattern, is measured.
"""

import math
from collections.abc import Callable
from typing import Protocol

from .. import _algebra as xp
from .._algebra import MATRIX, adjoint, norm
from .._rule import Derivatives, Point, Rule
from .._types import Array
from .refusal import Doubt, vouch

PROBES = 3
"""One may happen to miss the direction that is stretched most."""


class Form(Protocol):
    def pattern(self) -> Array:
        """True where T may change."""

    def turn(self, k: Array) -> Array:
        """Ω, for a K that may have further leading axes."""

    def turn_adjoint(self, of_turn: Array) -> Array:
        """The gradient for K, from that for Ω."""


FormOf = Callable[[Array, Array], Form]
"""From T and Q."""


def commutator(x: Array, y: Array) -> Array:
    return x @ y - y @ x


def skew(lower: Array) -> Array:
    """A map that is its own adjoint."""
    return lower - adjoint(lower)


def probes_like(t: Array) -> Array:
    """Entries of size about 1 in no simple order, along a new first axis."""
    n, module = t.shape[-1], xp.module_of(t)
    steps = xp.cast(xp.arange(PROBES * n * n, t) % 4093, t.real).reshape((PROBES, *[1] * (t.ndim - 2), n, n))
    angles = (steps + 1) ** 2
    return xp.zeros_like(t) + (module.exp(1j * angles) if xp.is_complex(t) else module.cos(angles) * 2**0.5)


def doubt_of(point: Point, form: Form, t: Array, size: Array) -> Doubt:
    """The factors are exact for a matrix that is off by their residual. The error is the turn that this would cause."""
    a, q, t = xp.detach(point.inputs[0]) / size, xp.detach(point.outputs[1]), xp.detach(t)
    n, probes = t.shape[-1], probes_like(t)
    turns = xp.detach(form.turn(probes))
    stretch = xp.amax(norm(turns, MATRIX), (0,))[0]
    lost = xp.amax(norm(xp.where(form.pattern(), 0, probes + commutator(t, turns)), MATRIX), (0,))[0] / n
    backward_error = (norm(a @ q - q @ t, MATRIX) + point.precision.eps * norm(a, MATRIX)) / n
    error = stretch * (backward_error + point.precision.tiny / size) + lost
    return Doubt(error, stretch, stretch / n)


def rule_for(form_of: FormOf, reason: str, degrees: tuple[int, ...]) -> Rule:
    """For a routine whose first outputs are T and Q. Any other only serves its callers, and has no derivative."""

    def prepared(point: Point) -> tuple[Form, Array, Array, Array]:
        t, q = map(xp.by_rows, point.outputs[:2])
        size = xp.binary_sizes(point.inputs[0], MATRIX)
        return form_of(t / size, q), t / size, q, size

    def tangents(point: Point, tangent: Array, *_constants: Array | None) -> Derivatives:
        form, t, q, size = prepared(point)
        k = adjoint(q) @ tangent @ q
        turn, factor = form.turn(k), vouch(point, doubt_of(point, form, t, size), None)
        of_t = xp.where(form.pattern(), k + commutator(t, turn), 0)
        return of_t * factor, q @ turn / size * factor, *(x * math.nan for x in point.outputs[2:])

    def gradients(point: Point, of_t: Array | None, of_q: Array | None, *others: Array | None) -> Derivatives:
        if any(x is not None for x in others):
            raise NotImplementedError(f"{point.routine} has no derivative of its eigenvalues; use eigvals")
        form, t, q, size = prepared(point)
        of_t = xp.where(form.pattern(), xp.or_zeros(of_t, t), 0)
        of_turn = commutator(adjoint(t), of_t)
        if of_q is not None:
            of_turn = of_turn + adjoint(q) @ of_q / size
        gradient = q @ (of_t + form.turn_adjoint(of_turn)) @ adjoint(q)
        return [gradient * vouch(point, doubt_of(point, form, t, size), reason)]

    return Rule(tangents, gradients, lambda _: [degrees])
