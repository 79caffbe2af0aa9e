"""Small pieces of matrix algebra that the rules share."""

import torch
from torch import Tensor

MATRIX, COLUMN = (-2, -1), (-2,)


def diagonal(x: Tensor) -> Tensor:
    return x.diagonal(dim1=-2, dim2=-1)


def nonzero(size: Tensor) -> Tensor:
    """Keeps 0/0 out of a ratio of sizes."""
    return size.clamp(min=torch.finfo(size.dtype).tiny)


def norm(x: Tensor, axes: tuple[int, ...]) -> Tensor:
    """The 2-norm over these axes, which are kept. No square overflows."""
    sizes = x.abs()
    largest = nonzero(sizes.amax(axes, keepdim=True))
    sizes = sizes / largest
    return largest * (sizes * sizes).sum(axes, keepdim=True).sqrt()


def as_read(a: Tensor, uplo: str | None) -> Tensor:
    """The Hermitian matrix that a routine takes `a` for."""
    if uplo is None:
        half = a / 2
        return half + half.mH
    strict = a.tril(-1) if uplo == "L" else a.triu(1)
    return strict + strict.mH + torch.diag_embed(diagonal(a).real)


def gradient_as_read(gradient: Tensor, uplo: str | None) -> Tensor:
    """The gradient for `a`, from the Hermitian one for `as_read(a, uplo)`."""
    if uplo is None:
        return gradient
    return gradient.tril() + gradient.tril(-1) if uplo == "L" else gradient.triu() + gradient.triu(1)
