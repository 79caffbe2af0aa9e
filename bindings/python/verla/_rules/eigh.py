"""The derivatives of A = V·Λ·Vᴴ. With K = Vᴴ·dA·V, they are dλⱼ = Kⱼⱼ and dvⱼ = Σᵢ vᵢ·Kᵢⱼ/(λⱼ − λᵢ) over i ≠ j.

The first needs no gap, so a loss of the eigenvalues alone has a first derivative at a tie. Whatever differentiates a
vector divides by its gaps, and is refused unless they are far wider than the errors of the eigenpairs.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from .. import _algebra as xp
from .._algebra import COLUMN, MATRIX, adjoint, as_read, gradient_as_read, nonzero, norm
from .._rule import Derivatives, Point, Rule
from .._types import Array
from .phases import keep_phases, keep_phases_adjoint
from .refusal import Doubt, vouch

TIED_VECTORS = (
    "no trustworthy derivative, since it needs that of an eigenvector whose eigenvalue is repeated, or too close to "
    "another for this precision. For a function of the matrix use powmh, sqrtmh, logmh, expmh, pinvh or funmh, whose "
    "derivatives need no gap. Or detach the vectors, take a subset that leaves the tie out, or use a wider type"
)
CUT_TIE = "no derivative, since the subset holds only a part of a repeated or nearly repeated eigenvalue"
MOST_DILUTION = 10
"""A measured error is the solver's backward error, which a loss that is smooth in A hardly feels, and one vector is
1/√n of all. So it is divided by √n, but by no more than this: a tie measures about 1, and must be far from passing."""


class Pairs(NamedTuple):
    """The k eigenpairs (w, v) that a call returned, among all n."""

    a: Array
    uplo: str | None
    all_w: Array
    all_v: Array
    w: Array
    v: Array
    positions: Array | None
    """The index of each among all, unless they are all."""

    def own(self) -> Array:
        """Of n×k, and true where row and column are the same pair."""
        indices = xp.arange(self.all_w.shape[-1], self.w)
        return indices[:, None] == (indices if self.positions is None else self.positions[..., None, :])

    def gaps(self) -> Array:
        """λⱼ − λᵢ, of n×k, and infinite between a pair and itself."""
        return xp.where(self.own(), math.inf, self.w[..., None, :] - self.all_w[..., None])

    def over_gaps(self, x: Array) -> Array:
        own = self.own()
        return xp.where(own, 0, xp.divide(x, xp.where(own, 1, self.gaps())))

    def chosen(self, x: Array) -> Array:
        """The k columns of an n×n matrix."""
        return x if self.positions is None else xp.take(x, self.positions[..., None, :], -1)


def whole(point: Point) -> Pairs:
    w, v = point.outputs[0], xp.by_rows(point.outputs[1])
    return Pairs(point.inputs[0], point.options[0], w, v, w, v, None)


def subset(point: Point) -> Pairs:
    (a, all_w, all_v, positions), (w, v) = point.inputs, point.outputs
    return Pairs(a, point.options[0], all_w, all_v, w, v, positions)


def scales_of(w: Array, v: Array) -> Array:
    """The size of each eigenvalue, or of the rows of A that its vector meets: a decoupled block has its own scale."""
    squares, largest = (v * v.conj()).real, nonzero(xp.amax(abs(w), (-1,)))
    of_rows = ((w / largest) ** 2)[..., None, :] @ squares.mT
    return xp.maximum(abs(w), largest * (of_rows @ squares)[..., 0, :] ** 0.5)


def dilution_of(w: Array) -> Array:
    return xp.clip(xp.ones_like(w).sum(-1), None, MOST_DILUTION**2)[..., None, None] ** 0.5


def errors_over_gaps(point: Point, pairs: Pairs) -> tuple[Array, Array]:
    """For each gap, its error and the scale of its eigenvalues, as multiples of it.

    The error is measured: E = Vᴴ·(A·V − V·Λ) has Eᵢⱼ/gap for the angle by which two vectors are mixed, and Eⱼⱼ for the
    error of an eigenvalue. To that comes one rounding on their scale, by which an input or a loss may be off.
    """
    a, w, v = as_read(xp.detach(pairs.a), pairs.uplo), xp.detach(pairs.all_w), xp.detach(pairs.all_v)
    residual = abs(adjoint(v) @ (a @ v - v * w[..., None, :]))
    of_values = xp.diagonal(residual)
    measured = residual + of_values[..., None] + of_values[..., None, :]
    scales = scales_of(w, v) + point.precision.tiny
    gaps = abs(xp.detach(pairs.gaps()))
    growth = pairs.chosen(xp.maximum(scales[..., None], scales[..., None, :])) / gaps
    return pairs.chosen(measured) / gaps / dilution_of(w) + point.precision.eps * growth, growth


def mean_in_ties(w: Array, x: Array) -> Array:
    equal = xp.equal(w[..., None], w[..., None, :])
    return xp.where(equal, x[..., None, :], 0).sum(-1) / xp.cast(equal.sum(-1), x)


def shared_in_ties(point: Point, pairs: Pairs, x: Array) -> Array:
    """x, a derivative for each eigenvalue, with its mean in the place of each group of equal ones.

    A loss that is smooth at a tie treats its members alike, and is not changed by this. Any other has a kink there, and
    gets the subgradient that does not depend on the basis, as from `torch.amax`.
    """
    x = mean_in_ties(pairs.w, x)
    if pairs.positions is None:
        return x
    outside = ~pairs.own().any(-1, keepdims=True)
    error = xp.amax(xp.where(outside, errors_over_gaps(point, pairs)[0], 0), MATRIX)
    return x * vouch(point, Doubt(error, xp.ones_like(error), xp.zeros_like(error)), CUT_TIE)[..., 0]


def tangents(point: Point, pairs: Pairs, tangent: Array) -> Derivatives:
    """Forward mode cannot know whether the vectors will be used, so it raises nothing for them: a tied one gets NaN."""
    if xp.is_empty(pairs.v):
        return xp.zeros_like(pairs.w), xp.zeros_like(pairs.v)
    moved = as_read(tangent, pairs.uplo) @ pairs.v
    of_w = shared_in_ties(point, pairs, (pairs.v.conj() * moved).sum(-2).real)
    of_v = keep_phases(pairs.v, pairs.all_v @ pairs.over_gaps(adjoint(pairs.all_v) @ moved))

    error, growth = errors_over_gaps(point, pairs)
    typical_growth = norm(growth, COLUMN) / growth.shape[-2] ** 0.5
    # A loss such as exp rounds on the scale of 1, however small two eigenvalues are, and may then have to cancel this.
    scale = xp.clip(xp.amax(abs(xp.detach(pairs.all_w))[..., None], MATRIX), None, 1)
    cancellation = xp.maximum(typical_growth, norm(of_v, COLUMN) * scale / nonzero(norm(tangent, MATRIX)))
    return of_w, of_v * vouch(point, Doubt(xp.amax(error, COLUMN), xp.amax(growth, COLUMN), cancellation), None)


def gradients(point: Point, pairs: Pairs, of_w: Array | None, of_v: Array | None) -> Derivatives:
    if xp.is_empty(pairs.v):
        return [xp.zeros_like(pairs.a)]
    left = 0 if of_w is None else pairs.v * shared_in_ties(point, pairs, of_w)[..., None, :]
    if of_v is None:
        return [gradient_as_read(as_read(left @ adjoint(pairs.v), None), pairs.uplo)]

    k = adjoint(pairs.all_v) @ keep_phases_adjoint(pairs.v, of_v)
    turns = pairs.over_gaps(k)
    gradient = as_read((left + pairs.all_v @ turns) @ adjoint(pairs.v), None)

    error, growth = (xp.amax(x, MATRIX) for x in errors_over_gaps(point, pairs))
    # A gradient that vanishes is judged on the scale that it would have if the gaps were as wide as the spectrum.
    natural = norm(k, MATRIX) / nonzero(xp.amax(abs(xp.detach(pairs.all_w))[..., None], MATRIX))
    cancellation = norm(turns, MATRIX) / nonzero(xp.maximum(norm(gradient, MATRIX), natural))
    return [gradient_as_read(gradient * vouch(point, Doubt(error, growth, cancellation), TIED_VECTORS), pairs.uplo)]


def rule_for(pairs_of: Callable[[Point], Pairs], degrees: Sequence[int]) -> Rule:
    """Only the matrix is differentiated. The whole solution, which a subset is given too, just serves the formulas."""
    return Rule(
        lambda point, tangent, *_: tangents(point, pairs_of(point), tangent),
        lambda point, of_w, of_v: gradients(point, pairs_of(point), of_w, of_v),
        lambda _: [degrees],
    )


WHOLE, SUBSET = rule_for(whole, (1, 1, 0)), rule_for(subset, (1, 1, 0, 0, 1, 0))
