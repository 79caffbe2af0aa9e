"""Fixes the phase of each complex unit vector, so that it is a function of the matrix and has a derivative.

One entry of each column, its pivot, is made real and positive.
"""

from collections.abc import Sequence

from .. import _algebra as xp
from .._types import Array

TILT = 0.1
"""The pivot is the largest entry after a weight that falls by this much in its logarithm down the column. Entries of
equal size are common, and without it rounding would choose between them."""


def pivot_places(sizes: Array) -> Array:
    """Of vectors in rows."""
    steps = xp.cast(xp.arange(sizes.shape[-1], sizes), sizes)
    weights = xp.module_of(sizes).exp(steps * (-TILT / max(sizes.shape[-1] - 1, 1)))
    return (sizes * weights).argmax(-1, keepdims=True)


def rephased(v: Array) -> tuple[Array, Array]:
    """v, and as a row the factors that its columns were given."""
    rows = v.mT  # as they are stored
    places = pivot_places(abs(rows))
    pivots = xp.take(rows, places, -1)
    sizes = xp.cast(abs(pivots), v)
    factors = sizes / pivots
    return xp.where(places == xp.arange(rows.shape[-1], v), sizes, rows * factors).mT, factors.mT


def with_fixed_phases(v: Array) -> Array:
    return rephased(v)[0] if xp.is_complex(v) and not xp.is_empty(v) else v


def with_fixed_pairs(v: Array, u: Array) -> tuple[Array, Array]:
    """Complex v, and u with the same change in each column. Those that it has beyond them stay."""
    v, factors = rephased(v)
    if u.shape[-1] > v.shape[-1]:
        factors = xp.concatenate([factors, xp.ones_like(u[..., :1, v.shape[-1] :])], -1)
    return v, u * factors


def reciprocal_pivots(v: Array) -> Array:
    """1/pivot in the place of each pivot, and 0 elsewhere."""
    places = pivot_places(xp.detach(xp.where(v.imag == 0, v.real, 0)).mT).mT
    is_pivot = xp.cast(places == xp.arange(v.shape[-2], v)[:, None], v.real)
    return is_pivot / (is_pivot * v.real).sum(-2, keepdims=True)


def phase_change(v: Array, tangent: Array) -> Array:
    """i times the angle by which the tangent turns each pivot, as a row."""
    return 1j * (reciprocal_pivots(v) * tangent.imag).sum(-2, keepdims=True)


def phase_gradient(v: Array, followers: Sequence[tuple[Array, Array]]) -> Array:
    """What the pivots of v get from each matrix whose phases they decide, and its gradient."""
    return reciprocal_pivots(v) * (1j * sum((of_x.conj() * x).sum(-2, keepdims=True).imag for x, of_x in followers))


def keep_phases(v: Array, tangent: Array) -> Array:
    """The tangent, with the change of phase that keeps each pivot real."""
    return tangent - v * phase_change(v, tangent) if xp.is_complex(v) else tangent


def keep_phases_adjoint(v: Array, gradient: Array) -> Array:
    return gradient + phase_gradient(v, [(v, gradient)]) if xp.is_complex(v) else gradient
