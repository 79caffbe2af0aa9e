"""The derivatives of eigh and QR, in differentiable torch operations: tangents forward, and gradients back."""

import math

import torch
from torch import Tensor

TIE_WIDTH = 30
"""Eigenvalues within this many √n·ε of the norm are equal as far as the check can tell."""


def diagonal_matrix(x: Tensor) -> Tensor:
    return torch.diag_embed(x.diagonal(dim1=-2, dim2=-1))


def as_read(a: Tensor, uplo: str | None) -> Tensor:
    """The Hermitian matrix that the solver takes `a` for."""
    if uplo is not None:
        a = 2 * (a.tril(-1) if uplo == "L" else a.triu(1)) + diagonal_matrix(a)
    return (a + a.mH) / 2


def gaps_and_ties(w: Tensor) -> tuple[Tensor, Tensor]:
    """w[j] − w[i], and whether that is within the error of w."""
    gaps = w.unsqueeze(-2) - w.unsqueeze(-1)
    norm = w.abs().amax(-1, keepdim=True).unsqueeze(-1)
    return gaps, gaps.abs() <= TIE_WIDTH * math.sqrt(w.shape[-1]) * torch.finfo(w.dtype).eps * norm


def slopes_in_ties(tied: Tensor, weights: Tensor, grad_w: Tensor, noise: Tensor) -> Tensor:
    """f′(λ)/f(λ) for each eigenvalue, if the loss depends on V·f(Λ)·Vᴴ; zero if it depends on Λ or on V alone.

    With G the gradient for that matrix, in the basis V, the limit of (f(λᵢ) − f(λⱼ))/(λᵢ − λⱼ)·Gᵢⱼ in a tie is
    f′·Gᵢⱼ. The gradient for V holds f·Gᵢⱼ, whose diagonal is `weights`, and that for Λ holds f′·Gᵢᵢ. Further terms in Λ
    alone add the same to all of a tie, so the ratio is fitted with an intercept wherever the weights differ.
    """
    members = tied * (weights.unsqueeze(-2) / noise)
    centred = tied * (members - members.sum(-1, keepdim=True) / tied.sum(-1, keepdim=True))
    x = torch.where(centred.abs().amax(-1, keepdim=True) > 1, centred, members)
    squares = (x * x).sum(-1, keepdim=True)
    slopes = (x * (grad_w.unsqueeze(-2) / noise)).sum(-1, keepdim=True) / squares.clamp(min=1)
    return torch.where(squares > 1, slopes, 0)


def eigh_gradient(w: Tensor, v: Tensor, grad_w: Tensor, grad_v: Tensor, uplo: str | None) -> Tensor:
    """V·(diag(grad_w) + skew(Vᴴ·grad_v) / gaps)·Vᴴ, with the limit in place of 0/0 at a tie."""
    if v.numel() == 0:
        return torch.zeros_like(v)
    k = v.mH @ grad_v
    skew, hermitian = (k - k.mH) / 2, (k + k.mH) / 2
    gaps, close = gaps_and_ties(w)

    # A loss that changes when tied vectors are mixed has no gradient, and is left to divide by its gap.
    info = torch.finfo(w.dtype)
    with torch.no_grad():
        sizes = k.abs().amax(-2, keepdim=True)
    noise = (math.sqrt(info.eps) * (close * sizes).amax(-1, keepdim=True)).clamp(min=info.tiny)
    diagonal = torch.eye(w.shape[-1], dtype=torch.bool, device=w.device)
    tied = (close & (skew.abs() <= torch.minimum(noise, noise.mT))) | diagonal

    slopes = slopes_in_ties(
        tied, hermitian.diagonal(dim1=-2, dim2=-1).real, grad_w, torch.where(noise > info.tiny, noise, 1)
    )
    mixing = torch.where(tied, hermitian * (slopes + slopes.mT) / 2, skew / torch.where(tied, 1, gaps))
    gradient = v @ torch.where(diagonal, torch.diag_embed(grad_w).to(v.dtype), mixing) @ v.mH
    if uplo is None:
        return gradient
    return 2 * (gradient.tril(-1) if uplo == "L" else gradient.triu(1)) + diagonal_matrix(gradient)


def eigh_tangents(w: Tensor, v: Tensor, tangent: Tensor, uplo: str | None) -> tuple[Tensor, Tensor]:
    """Tied vectors do not turn into one another."""
    if v.numel() == 0:
        return torch.zeros_like(w), torch.zeros_like(v)
    k = v.mH @ as_read(tangent, uplo) @ v
    gaps, tied = gaps_and_ties(w)
    return k.diagonal(dim1=-2, dim2=-1).real.clone(), v @ torch.where(tied, 0, k / torch.where(tied, 1, gaps))


def expect_reduced(q: Tensor, r: Tensor) -> int:
    """The order of R's leading triangle."""
    if q.shape[-1] != min(q.shape[-2], r.shape[-1]):
        raise RuntimeError('qr: the complete Q of a tall matrix has no derivative; use mode="reduced"')
    return int(q.shape[-1])


def qr_gradient(q: Tensor, r: Tensor, grad_q: Tensor, grad_r: Tensor) -> Tensor:
    """For A = [X Y] and R = [U W] with U square: X = Q·U, and then W = Qᴴ·Y."""
    k = expect_reduced(q, r)
    square, rest = r.split([k, r.shape[-1] - k], -1)
    grad_square, grad_rest = grad_r.split([k, r.shape[-1] - k], -1)
    grad_q = grad_q + q @ (rest @ grad_rest.mH)
    upper = (grad_square @ square.mH - q.mH @ grad_q).triu()
    hermitian = as_read(upper, "U")
    leading = torch.linalg.solve_triangular(square.mH, grad_q + q @ hermitian, upper=False, left=False)
    return torch.cat([leading, q @ grad_rest], -1)


def qr_tangents(q: Tensor, r: Tensor, tangent: Tensor) -> tuple[Tensor, Tensor]:
    k = expect_reduced(q, r)
    solved = torch.linalg.solve_triangular(r.narrow(-1, 0, k), tangent.narrow(-1, 0, k), upper=True, left=False)
    c = q.mH @ solved
    lower = c.tril(-1) + diagonal_matrix(c) / 2
    turn = lower - lower.mH  # Qᴴ·dQ, which keeps dR triangular and its diagonal real
    return solved + q @ (turn - c), (q.mH @ tangent - turn @ r).triu()
