"""The derivatives of A = U·Σ·Vᴴ, for A or Aᴴ, whichever is tall. With K = Uᴴ·dA·V, they are dσⱼ = Re Kⱼⱼ and

    dvⱼ = Σᵢ vᵢ·(σᵢ·Kᵢⱼ + σⱼ·K̄ⱼᵢ)/(σⱼ² − σᵢ²)
    duⱼ = Σᵢ uᵢ·(σⱼ·Kᵢⱼ + σᵢ·K̄ⱼᵢ)/(σⱼ² − σᵢ²) + (i·uⱼ·Im Kⱼⱼ + (I − U·Uᴴ)·dA·vⱼ)/σⱼ

over i ≠ j. The first needs no gap. Whatever differentiates a vector is refused unless its gaps are far wider than the
errors of the factors, and for U its own value is too: so the null vector in V of a tall matrix has a derivative.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from .. import _algebra as xp
from .._algebra import COLUMN, MATRIX, adjoint, nonzero, norm
from .._rule import Derivatives, Point, Rule
from .._types import Array
from .eigh import dilution_of, mean_in_ties, scales_of
from .phases import phase_change, phase_gradient
from .refusal import Doubt, vouch

TIED_VECTORS = (
    "no trustworthy derivative, since it needs that of a singular vector whose value is repeated or zero, or too "
    "nearly for this precision. Detach the vectors, pass a k that leaves those out, use polar, or use a wider type"
)
CUT_TIE = "no derivative, since the truncation keeps only a part of a repeated or nearly repeated singular value"
SURPLUS = "no derivative, since the vectors that make a factor square are arbitrary. Pass full_matrices=False"


def leading(x: Array, count: int) -> Array:
    return xp.narrow(x, -1, 0, count)


class Triplets(NamedTuple):
    """The k leading triplets (u, s, v) that a call returned, among all n of a tall matrix."""

    wide: bool
    """Whether that is the adjoint of the caller's."""
    a: Array
    all_u: Array
    all_s: Array
    all_v: Array
    u: Array
    s: Array
    v: Array

    def turned(self, x: Array) -> Array:
        """From the caller's matrix to the tall one, or back."""
        return adjoint(x) if self.wide else x

    def own(self) -> Array:
        """Of n×k, and true where row and column are the same triplet."""
        return xp.arange(self.all_s.shape[-1], self.s)[:, None] == xp.arange(self.s.shape[-1], self.s)

    def over_gaps(self, x: Array, y: Array) -> Array:
        """(σⱼ·x + σᵢ·y)/(σⱼ² − σᵢ²), without a square, and 0 between a triplet and itself."""
        own, of_row, of_column = self.own(), self.all_s[..., None], self.s[..., None, :]
        means = xp.where(own, 1, of_row / 2 + of_column / 2)
        mixed = xp.divide(of_column / 2, means) * x + xp.divide(of_row / 2, means) * y
        return xp.where(own, 0, xp.divide(mixed, xp.where(own, 1, of_column - of_row)))

    def over_values(self, x: Array, inner: Array) -> Array:
        """What is divided by σ alone: the part of x beside U, and the change of phase. `inner` is Uᴴ·x."""
        rest = x - self.all_u @ inner if self.a.shape[-2] > self.a.shape[-1] else xp.zeros_like(x)
        if xp.is_complex(x):
            rest = rest + self.u * (1j * (self.u.conj() * x).sum(-2, keepdims=True).imag)
        return xp.divide(rest, self.s[..., None, :])


def triplets_of(a: Array, of_all: Sequence[Array], returned: Sequence[Array]) -> Triplets:
    wide = a.shape[-2] < a.shape[-1]

    def upright(u: Array, s: Array, vh: Array) -> tuple[Array, Array, Array]:
        u, v = (xp.by_rows(leading(x, s.shape[-1])) for x in (u, adjoint(vh)))
        return (v, s, u) if wide else (u, s, v)

    return Triplets(wide, adjoint(a) if wide else a, *upright(*of_all), *upright(*returned))


def errors_over_gaps(point: Point, triplets: Triplets, *, from_zero: bool) -> tuple[Array, Array, Array]:
    """For each gap, as multiples of it: its error, measured as eigh's is, the scale of its values, and the largest.

    With `from_zero`, the gap between a triplet and itself is its value. Each further order multiplies the error by the
    last of the three, as a change of the matrix need not be small where the matrix is.
    """
    a, u, s, v = map(xp.detach, (triplets.a, triplets.all_u, triplets.all_s, triplets.all_v))
    count, own = triplets.s.shape[-1], triplets.own()
    beside = a @ v - u * s[..., None, :]
    residual = abs(adjoint(u) @ beside) / 2 + abs(adjoint(v) @ (adjoint(a) @ u - v * s[..., None, :])) / 2
    of_values = xp.diagonal(residual)
    measured = leading(residual + of_values[..., None] + of_values[..., None, :], count)
    measured = xp.where(own, norm(leading(beside, count), COLUMN), measured)
    scales, kept = scales_of(s, v) + point.precision.tiny, leading(s, count)[..., None, :]
    gaps = xp.where(own, kept if from_zero else math.inf, abs(kept - s[..., None]))
    growth = leading(xp.maximum(scales[..., None], scales[..., None, :]), count) / gaps
    return measured / gaps / dilution_of(s) + point.precision.eps * growth, growth, s[..., :1, None] / gaps


def shared(s: Array, x: Array) -> Array:
    """x, a derivative for each value, with its mean in each group of equal values, and with 0 for those that are zero.

    A smooth loss is not changed by this. Any other has a kink there, and gets the subgradient that does not depend on
    the basis. The zero is a factor, so that it keeps the NaN of a higher derivative.
    """
    return mean_in_ties(s, x) * xp.cast(~xp.equal(s, xp.zeros_like(s)), x)


def of_values(point: Point, triplets: Triplets, x: Array) -> Array:
    x, count = shared(triplets.s, x), triplets.s.shape[-1]
    if count == triplets.all_s.shape[-1]:
        return x
    error = xp.amax(errors_over_gaps(point, triplets, from_zero=False)[0][..., count:, :], MATRIX)
    return x * vouch(point, Doubt(error, xp.ones_like(error), xp.zeros_like(error)), CUT_TIE)[..., 0]


def never(point: Point, like: Array, reason: str | None) -> Array:
    """The factor of a derivative that does not exist."""
    ones = xp.ones_like(xp.detach(like)[..., :1, :1].real)
    return vouch(point, Doubt(math.inf * ones, ones, ones), reason)


def tangents(point: Point, triplets: Triplets, tangent: Array) -> Derivatives:
    """Forward mode cannot know which vectors will be used, so it raises nothing for them: a doubtful one gets NaN."""
    u, v, tangent = triplets.u, triplets.v, triplets.turned(tangent)
    moved = tangent @ v
    k, mirrored = adjoint(triplets.all_u) @ moved, adjoint(triplets.all_v) @ (adjoint(tangent) @ u)
    of_u = triplets.all_u @ triplets.over_gaps(k, mirrored) + triplets.over_values(moved, k)
    of_v = triplets.all_v @ triplets.over_gaps(mirrored, k)
    if xp.is_complex(v):
        turn = phase_change(v, of_v)
        of_u, of_v = of_u - u * turn, of_v - v * turn

    def vouched(found: Array, from_zero: bool) -> Array:
        """A loss may have to cancel all that exceeds the tangent for gaps as wide as the spectrum."""
        error, own_growth, growth = errors_over_gaps(point, triplets, from_zero=from_zero)
        natural = nonzero(norm(tangent, MATRIX) / nonzero(xp.detach(triplets.all_s)[..., :1, None]))
        cancellation = xp.maximum(norm(own_growth, COLUMN) / growth.shape[-2] ** 0.5, norm(found, COLUMN) / natural)
        return found * vouch(point, Doubt(xp.amax(error, COLUMN), xp.amax(growth, COLUMN), cancellation), None)

    of_u, of_v = vouched(of_u, from_zero=True), vouched(of_v, from_zero=False)
    whole = adjoint(point.outputs[2]) if triplets.wide else point.outputs[0]
    if (surplus := whole.shape[-1] - u.shape[-1]) > 0:
        of_u = xp.concatenate([of_u, xp.narrow(whole, -1, u.shape[-1], surplus) * never(point, u, None)], -1)
    of_s = of_values(point, triplets, (u.conj() * moved).sum(-2).real)
    return (of_v, of_s, adjoint(of_u)) if triplets.wide else (of_u, of_s, adjoint(of_v))


def gradients(
    point: Point, triplets: Triplets, of_u: Array | None, of_s: Array | None, of_vh: Array | None
) -> Derivatives:
    u, v, of_v = triplets.u, triplets.v, None if of_vh is None else adjoint(of_vh)
    of_u, of_v = (of_v, of_u) if triplets.wide else (of_u, of_v)
    if of_u is not None and of_u.shape[-1] > u.shape[-1]:
        return [triplets.turned(leading(of_u, u.shape[-1]) @ adjoint(v)) * never(point, u, SURPLUS)]
    left = 0 if of_s is None else u * of_values(point, triplets, of_s)[..., None, :]
    if of_u is None and of_v is None:
        return [triplets.turned(left @ adjoint(v))]

    of_v = xp.or_zeros(of_v, v)
    if xp.is_complex(v):
        of_v = of_v + phase_gradient(v, [(v, of_v)] if of_u is None else [(v, of_v), (u, of_u)])
    q = adjoint(triplets.all_v) @ of_v
    p = xp.zeros_like(q) if of_u is None else adjoint(triplets.all_u) @ of_u
    turns, mirrored = triplets.over_gaps(p, q), triplets.over_gaps(q, p)
    left = left + triplets.all_u @ turns
    terms, given = norm(turns, MATRIX) + norm(mirrored, MATRIX), norm(q, MATRIX)
    if of_u is not None:
        left = left + triplets.over_values(of_u, p)
        terms = xp.maximum(terms, norm(xp.detach(of_u) / xp.detach(triplets.s)[..., None, :], MATRIX))
        given = given + norm(of_u, MATRIX)
    gradient = left @ adjoint(v) + u @ adjoint(triplets.all_v @ mirrored)

    error, _, growth = (xp.amax(x, MATRIX) for x in errors_over_gaps(point, triplets, from_zero=of_u is not None))
    # A gradient that vanishes is judged on the scale that it would have if the gaps were as wide as the spectrum.
    natural = given / nonzero(xp.detach(triplets.all_s)[..., :1, None])
    cancellation = terms / nonzero(xp.maximum(norm(gradient, MATRIX), natural))
    return [triplets.turned(gradient * vouch(point, Doubt(error, growth, cancellation), TIED_VECTORS))]


def rule_for(all_of: Callable[[Point], Sequence[Array]], degrees: Sequence[int]) -> Rule:
    """Only the matrix is differentiated. All the triplets, which a truncation is given too, just serve the formulas."""

    def forward(point: Point, tangent: Array, *_others: Array | None) -> Derivatives:
        if xp.is_empty(point.outputs[1]):
            return [xp.zeros_like(x) for x in point.outputs]
        return tangents(point, triplets_of(point.inputs[0], all_of(point), point.outputs), tangent)

    def backward(point: Point, *known: Array | None) -> Derivatives:
        if xp.is_empty(point.outputs[1]):
            return [xp.zeros_like(point.inputs[0])]
        return gradients(point, triplets_of(point.inputs[0], all_of(point), point.outputs), *known)

    return Rule(forward, backward, lambda _: [degrees])


WHOLE = rule_for(lambda point: point.outputs, (1, 0, 1, 0))
TRUNCATED = rule_for(lambda point: point.inputs[1:], (1, 0, 1, 0, 0, 1, 0))
