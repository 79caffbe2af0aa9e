"""The derivatives of A = V·Λ·Vᴴ. With K = Vᴴ·dA·V, they are dλⱼ = Kⱼⱼ and dvⱼ = Σᵢ vᵢ·Kᵢⱼ/(λⱼ − λᵢ) over i ≠ j.

The first needs no gap, so a loss of the eigenvalues alone has a first derivative at a tie. Whatever differentiates a
vector divides by its gaps, and is refused unless they are far wider than the errors of the eigenpairs.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from .differentiable import Derivatives, Point, Rule
from .matrices import COLUMN, MATRIX, as_read, diagonal, gradient_as_read, nonzero, norm
from .phases import keep_phases, keep_phases_adjoint
from .refusal import Doubt, vouch

TIED_VECTORS = (
    "no trustworthy derivative, since it needs that of an eigenvector whose eigenvalue is repeated, or too close to "
    "another for this precision. Detach the vectors, take a subset that leaves the tie out, or use a wider type"
)
CUT_TIE = "no derivative, since the subset holds only a part of a repeated or nearly repeated eigenvalue"
MOST_DILUTION = 10
"""A measured error is the solver's backward error, which a loss that is smooth in A hardly feels, and one vector is
1/√n of all. So it is divided by √n, but by no more than this: a tie measures about 1, and must be far from passing."""


class Pairs(NamedTuple):
    """The k eigenpairs (w, v) that a call returned, among all n."""

    a: Tensor
    uplo: str | None
    all_w: Tensor
    all_v: Tensor
    w: Tensor
    v: Tensor
    positions: Tensor | None
    """The index of each among all, unless they are all."""

    def own(self) -> Tensor:
        """Of n×k, and true where row and column are the same pair."""
        indices = torch.arange(self.all_w.shape[-1], device=self.w.device)
        return indices[:, None] == (indices if self.positions is None else self.positions[..., None, :])

    def gaps(self) -> Tensor:
        """λⱼ − λᵢ, of n×k, and infinite between a pair and itself."""
        return (self.w[..., None, :] - self.all_w[..., None]).masked_fill(self.own(), torch.inf)

    def chosen(self, x: Tensor) -> Tensor:
        """The k columns of an n×n matrix."""
        if self.positions is None:
            return x
        return x.gather(-1, self.positions[..., None, :].expand(*x.shape[:-1], -1))


def whole(point: Point) -> Pairs:
    (a, uplo, vectors, _), (w, v, _) = point.inputs, point.outputs
    if not vectors:
        raise RuntimeError(f"{point.routine}: the derivative needs vectors=True")
    v = v.contiguous()  # by rows, as products are: a sum of two layouts takes several times as long
    return Pairs(a, uplo, w, v, w, v, None)


def subset(point: Point) -> Pairs:
    (a, all_w, all_v, positions, uplo), (w, v) = point.inputs, point.outputs
    return Pairs(a, uplo, all_w, all_v, w, v, positions)


def scales_of(w: Tensor, v: Tensor) -> Tensor:
    """The size of each eigenvalue, or of the rows of A that its vector meets: a decoupled block has its own scale."""
    squares, largest = (v * v.conj()).real, nonzero(w.abs().amax(-1, keepdim=True))
    of_rows = (w / largest).square()[..., None, :] @ squares.mT
    return torch.maximum(w.abs(), largest * (of_rows @ squares)[..., 0, :].sqrt())


def errors_over_gaps(point: Point, pairs: Pairs, gaps: Tensor) -> tuple[Tensor, Tensor]:
    """For each gap, its error and the scale of its eigenvalues, as multiples of it.

    The error is measured: E = Vᴴ·(A·V − V·Λ) has Eᵢⱼ/gap for the angle by which two vectors are mixed, and Eⱼⱼ for the
    error of an eigenvalue. To that comes one rounding on their scale, by which an input or a loss may be off.
    """
    a, w, v = as_read(pairs.a.detach(), pairs.uplo), pairs.all_w.detach(), pairs.all_v.detach()
    residual = (v.mH @ (a @ v).addcmul(v, w[..., None, :], value=-1)).abs()
    measured = residual + diagonal(residual)[..., None] + diagonal(residual)[..., None, :]
    scales = scales_of(w, v) + point.precision.tiny
    gaps = gaps.detach().abs()
    growth = pairs.chosen(torch.maximum(scales[..., None], scales[..., None, :])) / gaps
    dilution = torch.sym_min(w.shape[-1], MOST_DILUTION**2) ** 0.5
    return (pairs.chosen(measured) / gaps / dilution).add(growth, alpha=point.precision.eps), growth


def shared_in_ties(point: Point, pairs: Pairs, x: Tensor) -> Tensor:
    """x, a derivative for each eigenvalue, with its mean in the place of each group of equal ones.

    A loss that is smooth at a tie treats its members alike, and is not changed by this. Any other has a kink there, and
    gets the subgradient that does not depend on the basis, as from `torch.amax`.
    """
    equal = pairs.w[..., None] == pairs.w[..., None, :]
    x = torch.where(equal, x[..., None, :], 0).sum(-1) / equal.sum(-1)
    if pairs.positions is None:
        return x
    outside = ~pairs.own().any(-1, keepdim=True)
    error = torch.where(outside, errors_over_gaps(point, pairs, pairs.gaps())[0], 0).amax(MATRIX, keepdim=True)
    return x * vouch(point, Doubt(error, torch.ones_like(error), torch.zeros_like(error)), CUT_TIE)[..., 0]


def tangents(point: Point, pairs: Pairs, tangent: Tensor) -> Derivatives:
    """Forward mode cannot know whether the vectors will be used, so it raises nothing for them: a tied one gets NaN."""
    if pairs.v.numel() == 0:
        return torch.zeros_like(pairs.w), torch.zeros_like(pairs.v)
    moved, gaps = as_read(tangent, pairs.uplo) @ pairs.v, pairs.gaps()
    of_w = shared_in_ties(point, pairs, (pairs.v.conj() * moved).sum(-2).real)
    of_v = keep_phases(pairs.v, pairs.all_v @ (pairs.all_v.mH @ moved / gaps))

    error, growth = errors_over_gaps(point, pairs, gaps)
    typical_growth = norm(growth, COLUMN) / growth.shape[-2] ** 0.5
    doubt = Doubt(error.amax(COLUMN, keepdim=True), growth.amax(COLUMN, keepdim=True), typical_growth)
    return of_w, of_v * vouch(point, doubt, None)


def gradients(point: Point, pairs: Pairs, of_w: Tensor | None, of_v: Tensor | None) -> Derivatives:
    if pairs.v.numel() == 0:
        return [torch.zeros_like(pairs.a)]
    left = 0 if of_w is None else pairs.v * shared_in_ties(point, pairs, of_w)[..., None, :]
    if of_v is None:
        return [gradient_as_read(as_read(left @ pairs.v.mH, None), pairs.uplo)]

    k, gaps = pairs.all_v.mH @ keep_phases_adjoint(pairs.v, of_v), pairs.gaps()
    turns = k / gaps
    gradient = as_read((left + pairs.all_v @ turns) @ pairs.v.mH, None)

    error, growth = (x.amax(MATRIX, keepdim=True) for x in errors_over_gaps(point, pairs, gaps))
    # A gradient that vanishes is judged on the scale that it would have if the gaps were as wide as the spectrum.
    natural = norm(k, MATRIX) / nonzero(pairs.all_w[..., None].abs().amax(MATRIX, keepdim=True))
    cancellation = norm(turns, MATRIX) / nonzero(torch.maximum(norm(gradient, MATRIX), natural))
    return [gradient_as_read(gradient * vouch(point, Doubt(error, growth, cancellation), TIED_VECTORS), pairs.uplo)]


def rule_for(pairs_of: Callable[[Point], Pairs]) -> Rule:
    """Only the matrix is differentiated. The whole solution, which a subset is given too, just serves the formulas."""
    return Rule(
        lambda point, tangent, *_: tangents(point, pairs_of(point), tangent),
        lambda point, of_w, of_v, *_: gradients(point, pairs_of(point), of_w, of_v),
    )


WHOLE, SUBSET = rule_for(whole), rule_for(subset)
