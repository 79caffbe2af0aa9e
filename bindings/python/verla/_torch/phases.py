"""Fixes the phase of each complex unit vector, so that it is a function of the matrix and has a derivative.

One entry of each column, its pivot, is made real and positive.
"""

import torch
from torch import Tensor

TILT = 0.1
"""The pivot is the largest entry after a weight that falls by this much in its logarithm down the column. Entries of
equal size are common, and without it rounding would choose between them."""


def pivot_rows(sizes: Tensor) -> Tensor:
    weights = torch.linspace(0, -TILT, sizes.shape[-2], dtype=sizes.dtype, device=sizes.device).exp()
    return (sizes * weights[:, None]).argmax(-2, keepdim=True)


def fix_phases(v: Tensor) -> None:
    """In place."""
    if v.is_complex() and v.numel() > 0:
        rows = pivot_rows(v.abs())
        pivots = v.gather(-2, rows)
        v.mul_(pivots.sgn().conj_physical()).scatter_(-2, rows, pivots.abs().to(v.dtype))


def reciprocal_pivots(v: Tensor) -> Tensor:
    """1/pivot in the place of each pivot, and 0 elsewhere."""
    rows = pivot_rows(torch.where(v.imag == 0, v.real, 0).detach())
    is_pivot = rows == torch.arange(v.shape[-2], device=v.device)[:, None]
    return is_pivot / (is_pivot * v.real).sum(-2, keepdim=True)


def keep_phases(v: Tensor, tangent: Tensor) -> Tensor:
    """The tangent, with the change of phase that keeps each pivot real."""
    if not v.is_complex():
        return tangent
    return tangent - v * (1j * (reciprocal_pivots(v) * tangent.imag).sum(-2, keepdim=True))


def keep_phases_adjoint(v: Tensor, gradient: Tensor) -> Tensor:
    if not v.is_complex():
        return gradient
    return gradient + reciprocal_pivots(v) * (1j * (gradient.conj() * v).sum(-2, keepdim=True).imag)
