"""The derivatives of A·V = V·Λ. With K = V⁻¹·dA·V, they are dλⱼ = Kⱼⱼ and dvⱼ = Σᵢ vᵢ·Kᵢⱼ/(λⱼ − λᵢ) over i ≠ j.

Each dvⱼ then gets the multiple of vⱼ that keeps its length and its phase. The left vectors are those of Aᴴ. Rounding
mixes the vectors of close eigenvalues, and with them their Kⱼⱼ, which only a loss that weighs both alike does not feel.
"""

import functools
import math
from typing import NamedTuple

from .. import _algebra as xp
from .._algebra import COLUMN, MATRIX, adjoint, nonzero, norm
from .._operation import operation_named
from .._route import run
from .._rule import Derivatives, Point, Rule
from .._types import Array
from .phases import keep_phases, keep_phases_adjoint
from .refusal import Doubt, vouch

TIED_VALUES = (
    "no trustworthy derivative, since the loss, or a higher derivative, tells apart eigenvalues that are repeated or "
    "too close for this precision, or since the matrix is defective or nearly so. Use a wider type"
)
TIED_VECTORS = (
    "no trustworthy derivative, since it needs that of an eigenvector whose eigenvalue is repeated, or too close to "
    "another or too ill-conditioned for this precision. Detach the vectors, or use a wider type"
)


def inner(x: Array, y: Array) -> Array:
    """Of each pair of columns, as a row."""
    return (x.conj() * y).sum(-2, keepdims=True)


class Basis(NamedTuple):
    """The eigenvalues of a matrix, its vectors, and their inverse."""

    w: Array
    v: Array
    inverse: Array
    rcond: Array
    """Of v once it is equilibrated, with the axes of a matrix."""

    def own(self) -> Array:
        indices = xp.arange(self.w.shape[-1], self.w)
        return indices[:, None] == indices

    def over_gaps(self, x: Array, conjugated: bool = False) -> Array:
        """xᵢⱼ/(λⱼ − λᵢ), and 0 on the diagonal."""
        own, w = self.own(), self.w.conj() if conjugated else self.w
        return xp.where(own, 0, xp.divide(x, xp.where(own, 1, w[..., None, :] - w[..., None])))

    def conditions(self) -> Array:
        """Of each eigenvalue, as a constant column. A loss that inverts v stretches its own errors so much."""
        return norm(self.inverse, (-1,))


def basis_of(w: Array, v: Array) -> Basis:
    inverse, report = run(operation_named("inv"), (v,), 0.0, ex=True)
    return Basis(w, xp.by_rows(v), inverse, xp.cast(xp.detach(report.rcond), w.real)[..., None, None])


class Mixing(NamedTuple):
    """For each pair of eigenvalues, as multiples of their gap. The diagonals are 0."""

    error: Array
    """Rounding has added about this much of vᵢ to vⱼ, or of row j of the inverse to row i."""
    growth: Array
    """The scale of the entries of A that the two meet."""


def mixing_of(point: Point, a: Array, basis: Basis, size: Array) -> Mixing:
    """The error is measured, as eigh's is. A and the eigenvalues have been divided by `size`."""
    a, w, v, inverse = map(xp.detach, (a, basis.w, basis.v, basis.inverse))
    residual = abs(inverse @ (a @ v - v * w[..., None, :]))
    of_values = xp.diagonal(residual)
    scales = (abs(inverse) ** 2 @ abs(a) ** 2 @ abs(v) ** 2) ** 0.5 + point.precision.tiny / size
    scales = scales + xp.maximum(abs(w[..., None]), abs(w[..., None, :]))
    gaps = xp.where(basis.own(), math.inf, abs(w[..., None, :] - w[..., None]))
    errors = residual + of_values[..., None] + of_values[..., None, :] + point.precision.eps * scales
    return Mixing(errors / gaps, scales / gaps)


class Share(NamedTuple):
    """What one output adds to the gradient. `error` and `growth` are as in a `Doubt`."""

    gradient: Array
    error: Array
    growth: Array
    terms: Array
    """Their size, before they cancel."""
    natural: Array
    """That of the gradient if the vectors were orthonormal and the gaps wide. One that vanishes is judged by it."""


class Side(NamedTuple):
    """The right vectors of A, or of Aᴴ, with the means to differentiate them."""

    size: Array
    basis: Basis
    mixing: Mixing
    least_error: Array
    """That of the inverse."""

    def tangents(self, point: Point, tangent: Array) -> tuple[Array, Array]:
        """Forward mode cannot know what will be used, so it raises nothing: a doubtful value or vector gets NaN."""
        v, conditions, (error, growth) = self.basis.v, self.basis.conditions(), self.mixing
        k = self.basis.inverse @ tangent @ v
        moved = v @ self.basis.over_gaps(k) / self.size
        of_v = keep_phases(v, moved - v * inner(v, moved).real)

        of_rows = xp.amax(error * conditions.mT / conditions, (-1,)).mT
        error = xp.maximum(xp.amax(error, COLUMN), of_rows) + self.least_error
        widest = xp.maximum(xp.amax(growth, COLUMN), xp.amax(growth, (-1,)).mT)
        of_w = xp.diagonal(k) * vouch(point, Doubt(error, widest, conditions.mT**2), None)[..., 0, :]
        cancellation = conditions.mT * norm(growth * conditions, COLUMN) / growth.shape[-2] ** 0.5
        return of_w, of_v * vouch(point, Doubt(error, widest, cancellation), None)

    def gradient_of_values(self, of_w: Array) -> Share:
        basis, conditions, weights = self.basis, self.basis.conditions(), xp.detach(of_w)[..., None]
        gradient = (adjoint(basis.inverse) * of_w[..., None, :]) @ adjoint(basis.v)
        natural, differences = norm(weights, MATRIX), abs(weights - weights.mT)
        spilled = xp.amax(xp.where(differences == 0, 0, differences * self.mixing.error * conditions.mT), MATRIX)
        error = spilled / nonzero(xp.maximum(norm(gradient, MATRIX), natural))
        return self.share(gradient, error, norm(conditions * weights, MATRIX), natural)

    def gradient_of_vectors(self, of_v: Array) -> Share:
        basis, v, conditions = self.basis, self.basis.v, self.basis.conditions()
        of_v = keep_phases_adjoint(v, of_v)
        turns = basis.over_gaps(adjoint(v) @ (of_v - v * inner(v, of_v).real), conjugated=True)
        gradient = adjoint(basis.inverse) @ turns @ adjoint(v) / self.size
        # Each column of the given gradient has rounding errors in every direction, not only in those of its terms.
        given = norm(of_v, COLUMN)
        terms = norm(conditions * xp.detach(basis.over_gaps(xp.cast(given * conditions.mT, v))), MATRIX)
        natural = norm(given / conditions.mT, MATRIX)
        return self.share(gradient, xp.amax(self.mixing.error, MATRIX), terms / self.size, natural / self.size)

    def share(self, gradient: Array, error: Array, terms: Array, natural: Array) -> Share:
        return Share(gradient, error + self.least_error, xp.amax(self.mixing.growth, MATRIX), terms, natural)


def side_of(point: Point, left: bool) -> Side:
    (a,), (w, v, y, _) = point.inputs, point.outputs
    size = xp.binary_sizes(a, MATRIX)
    a, w = xp.cast(a / size, w), w / size[..., 0]
    a, basis = (adjoint(a), basis_of(w.conj(), y)) if left else (a, basis_of(w, v))
    return Side(size, basis, mixing_of(point, a, basis, size), point.precision.eps / basis.rcond)


def tangents(point: Point, tangent: Array) -> Derivatives:
    w, v, y, conditions = point.outputs
    tangent = xp.cast(tangent, w)
    of_w, of_v = side_of(point, left=False).tangents(point, tangent)
    if xp.is_empty(y):
        return of_w, of_v, xp.zeros_like(y), xp.zeros_like(conditions)
    _, of_y = side_of(point, left=True).tangents(point, adjoint(tangent))
    if xp.is_empty(conditions):
        return of_w, of_v, of_y, xp.zeros_like(conditions)
    return of_w, of_v, of_y, -conditions * xp.divide(inner(of_y, v) + inner(y, of_v), inner(y, v)).real[..., 0, :]


def gradients(point: Point, *known: Array | None) -> Derivatives:
    (a,), (_, v, y, conditions) = point.inputs, point.outputs
    of_w, of_v, of_y, of_conditions = (None if x is None or xp.is_empty(x) else x for x in known)
    if of_conditions is not None:
        weights = xp.divide(-(of_conditions * conditions)[..., None, :], inner(y, v))
        of_v, of_y = xp.or_zeros(of_v, v) + y * weights.conj(), xp.or_zeros(of_y, y) + v * weights
    shares = []
    if of_w is not None or of_v is not None:
        right = side_of(point, left=False)
        shares += [] if of_w is None else [right.gradient_of_values(of_w)]
        shares += [] if of_v is None else [right.gradient_of_vectors(of_v)]
    if of_y is not None:
        share = side_of(point, left=True).gradient_of_vectors(of_y)
        shares.append(share._replace(gradient=adjoint(share.gradient)))
    if not shares:
        return [xp.zeros_like(a)]

    parts, *measures = zip(*shares, strict=True)
    gradient, (error, growth, terms, natural) = sum(parts), (functools.reduce(xp.maximum, x) for x in measures)
    doubt = Doubt(error, growth, terms / nonzero(xp.maximum(norm(gradient, MATRIX), natural)))
    factor = vouch(point, doubt, TIED_VALUES if of_v is None and of_y is None else TIED_VECTORS)
    return [(gradient if xp.is_complex(a) else gradient.real) * factor]


EIGENSYSTEM = Rule(tangents, gradients, lambda _: [(1, 1, 0, 0, 0)])
