"""Fixes the phase of each complex unit vector, so that it is a function of the matrix and has a derivative.

One entry of each column, its pivot, is made real and positive.
"""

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


def with_fixed_phases(v: Array) -> Array:
    if not xp.is_complex(v) or xp.is_empty(v):
        return v
    rows = v.mT  # as they are stored
    places = pivot_places(abs(rows))
    pivots = xp.take(rows, places, -1)
    sizes = xp.cast(abs(pivots), v)
    return xp.where(places == xp.arange(rows.shape[-1], v), sizes, rows * (sizes / pivots)).mT


def reciprocal_pivots(v: Array) -> Array:
    """1/pivot in the place of each pivot, and 0 elsewhere."""
    places = pivot_places(xp.detach(xp.where(v.imag == 0, v.real, 0)).mT).mT
    is_pivot = xp.cast(places == xp.arange(v.shape[-2], v)[:, None], v.real)
    return is_pivot / (is_pivot * v.real).sum(-2, keepdims=True)


def keep_phases(v: Array, tangent: Array) -> Array:
    """The tangent, with the change of phase that keeps each pivot real."""
    if not xp.is_complex(v):
        return tangent
    return tangent - v * (1j * (reciprocal_pivots(v) * tangent.imag).sum(-2, keepdims=True))


def keep_phases_adjoint(v: Array, gradient: Array) -> Array:
    if not xp.is_complex(v):
        return gradient
    return gradient + reciprocal_pivots(v) * (1j * (gradient.conj() * v).sum(-2, keepdims=True).imag)
