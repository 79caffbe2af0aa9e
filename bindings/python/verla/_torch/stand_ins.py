"""Verla's routines with the arguments, results and conventions of PyTorch's."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, return_types

from .. import _algebra as xp
from .. import _cholesky, _condition, _determinant, _eig, _eigen, _least_squares, _lu, _qr, _rank, _solve, _svd, linalg
from .._core import Status
from .._cut_offs import with_cut_offs
from .._errors import choose, expect_matrices, expect_squares, failure_error
from .._exceptions import Failure
from .._exponential import expm
from .._reports import Report
from .._standard import triangle_of
from .engine import is_followed

DRIVERS = {name: name for name in ("gels", "gelsy", "gelsd", "gelss")}


def mirrored(a: Tensor, uplo: str) -> Tensor:
    """PyTorch reads one triangle, and yet spreads the gradient over both: that of the term that is zero."""
    finite = torch.where(a.isfinite(), a, 0)
    return xp.mirrored(a.detach(), uplo) + (finite - finite.detach())


def from_triangle(caller: str, a: Tensor, uplo: str) -> tuple[Tensor, str | None]:
    """The matrix and the UPLO to pass on."""
    expect_squares(caller, a.shape)
    return (mirrored(a, triangle_of(caller, uplo) or "L"), None) if is_followed(a) else (a, uplo)


def whole(caller: str, a: Tensor, hermitian: bool) -> Tensor:
    if not hermitian:
        expect_matrices(caller, "a", a.shape)
        return a
    expect_squares(caller, a.shape)
    return mirrored(a, "L")


def info_of(report: Report) -> Tensor:
    """0, or the pivot that failed, from 1. A failure that has none gives 1."""
    return torch.where(report.succeeded, 0, report.index.clamp(min=0) + 1)


def no_info(matrices: Tensor) -> Tensor:
    return matrices.new_zeros(matrices.shape[:-2], dtype=torch.int32)


def eigh(a: Tensor, UPLO: str = "L") -> Any:
    a, uplo = from_triangle("eigh", a, UPLO)
    return return_types.linalg_eigh(_eigen.eigh(a, UPLO=uplo))


def eigvalsh(a: Tensor, UPLO: str = "L") -> Tensor:
    a, uplo = from_triangle("eigvalsh", a, UPLO)
    return _eigen.eigvalsh(a, UPLO=uplo)


def eig(a: Tensor) -> Any:
    return return_types.linalg_eig(_eig.eig(a))


def eigvals(a: Tensor) -> Tensor:
    return _eig.eigvals(a)


def cholesky(a: Tensor, upper: bool = False) -> Tensor:
    a, uplo = from_triangle("cholesky", a, "U" if upper else "L")
    return _cholesky.cholesky(a, upper=upper, UPLO=uplo)


def cholesky_ex(a: Tensor, *, upper: bool = False, check_errors: bool = False) -> Any:
    if check_errors:
        return return_types.linalg_cholesky_ex((cholesky(a, upper), no_info(a)))
    a, uplo = from_triangle("cholesky", a, "U" if upper else "L")
    factor, report = _cholesky.cholesky_ex(a, upper=upper, UPLO=uplo)
    return return_types.linalg_cholesky_ex((factor, info_of(report)))


def cholesky_solve(b: Tensor, input2: Tensor, upper: bool = False) -> Tensor:
    expect_matrices("cholesky_solve", "b", b.shape)
    matrices = b[(None,) * (input2.ndim - b.ndim)]  # or it might be taken for a batch of vectors
    return _cholesky.cho_solve(input2, matrices, upper=upper)


def qr(a: Tensor, mode: str = "reduced") -> Any:
    found = _qr.qr(a, choose("qr", "mode", mode, _qr.MODES))
    return return_types.linalg_qr((found.new_empty(0), found) if mode == "r" else found)


def svd(a: Tensor, full_matrices: bool = True, *, driver: str | None = None) -> Any:
    return return_types.linalg_svd(_svd.svd(a, full_matrices))


def svdvals(a: Tensor, *, driver: str | None = None) -> Tensor:
    return _svd.svdvals(a)


def old_svd(a: Tensor, some: bool = True, compute_uv: bool = True) -> Any:
    if compute_uv:
        u, s, vh = _svd.svd(a, not some)
        return return_types.svd((u, s, vh.mH))
    s, (*batch, m, n) = _svd.svdvals(a), a.shape
    return return_types.svd((a.new_zeros(*batch, m, m), s, a.new_zeros(*batch, n, n)))


def solved(a: Tensor, b: Tensor, left: bool, ex: bool) -> tuple[Tensor, Report | None]:
    """Unlike NumPy, PyTorch takes a b of shape a.shape[:-1] for a batch of vectors."""
    expect_matrices("solve", "a", a.shape)
    vectors = b.ndim == 1 or b.shape == a.shape[:-1]
    if vectors and not left:
        raise RuntimeError(f"solve: expected B to hold matrices when left=False, got shape {tuple(b.shape)}")
    operands = (a, b[..., None] if vectors else b) if left else (a.mT, b.mT)
    x, report = _solve.solve_ex(*operands) if ex else (_solve.solve(*operands), None)
    return x[..., 0] if vectors else x if left else x.mT, report


def solve(a: Tensor, B: Tensor, *, left: bool = True) -> Tensor:
    return solved(a, B, left, ex=False)[0]


def solve_ex(a: Tensor, B: Tensor, *, left: bool = True, check_errors: bool = False) -> Any:
    x, report = solved(a, B, left, ex=not check_errors)
    if report is None:
        return return_types.linalg_solve_ex((x, no_info(a)))
    # There is one for each matrix, however many members of B share it.
    info, own = info_of(report), a.shape[:-2]
    padded = (1,) * (info.ndim - len(own)) + tuple(own)
    shared = [axis for axis, size in enumerate(padded) if size != info.shape[axis]]
    info = no_info(a) if info.numel() == 0 else info.amax(shared).reshape(own) if shared else info.reshape(own)
    return return_types.linalg_solve_ex((x, info))


def inv(a: Tensor) -> Tensor:
    return _solve.inv(a)


def inv_ex(a: Tensor, *, check_errors: bool = False) -> Any:
    if check_errors:
        return return_types.linalg_inv_ex((inv(a), no_info(a)))
    inverse, report = _solve.inv_ex(a)
    return return_types.linalg_inv_ex((inverse, info_of(report)))


def det(a: Tensor) -> Tensor:
    return _determinant.det(a)


def slogdet(a: Tensor) -> Any:
    return return_types.linalg_slogdet(_determinant.slogdet(a))


def logdet(a: Tensor) -> Tensor:
    sign, logarithm = _determinant.slogdet(a)
    return logarithm + sign.log() if a.is_complex() else torch.where(sign < 0, math.nan, logarithm)


def lu(a: Tensor) -> Any:
    permutation, *factors = _lu.lu(a)
    return return_types.linalg_lu((permutation.to(factors[0].dtype), *factors))


def lu_factor(a: Tensor) -> Any:
    """Unlike Verla's own, it raises for a pivot of zero."""
    packed, pivots = _lu.lu_factor(a)
    if not is_followed(packed.detach()) and (zeros := packed.diagonal(0, -2, -1) == 0).any():
        failures = [Failure(tuple(index), Status.singular) for index in zeros.any(-1).nonzero().tolist()]
        raise failure_error("lu_factor", failures, [int(zeros[each.index].int().argmax()) for each in failures], a)
    return return_types.linalg_lu_factor((packed, (pivots + 1).int()))


def lu_solve(packed: Tensor, pivots: Tensor, B: Tensor, *, left: bool = True, adjoint: bool = False) -> Tensor:
    expect_matrices("lu_solve", "B", B.shape)
    x = _solve.lu_solve((packed, pivots - 1), B if left else B.mH, 2 if adjoint == left else 0)
    return x if left else x.mH


def inverted(a: Tensor, rtol: float | None = None, atol: float = 0.0) -> Tensor:
    """An absolute cut-off that is not 0 turns the default relative one off."""
    return _rank.pinv(a, rtol=0.0 if rtol is None and atol > 0 else rtol, atol=atol)


def pinv(a: Tensor, rcond: Any = None, hermitian: bool = False, *, atol: Any = None, rtol: Any = None) -> Tensor:
    return with_cut_offs(
        "pinv", inverted, whole("pinv", a, hermitian), rtol=rtol if rcond is None else rcond, atol=atol
    )


def pinverse(a: Tensor, rcond: float = 1e-15) -> Tensor:
    return _rank.pinv(a, rcond)


def counted(a: Tensor, rtol: float | None = None, atol: float = 0.0) -> Tensor:
    if not atol > 0:
        return _rank.matrix_rank(a, rtol=rtol)
    rank = _rank.matrix_rank(a, atol)
    return torch.minimum(rank, _rank.matrix_rank(a, rtol=rtol)) if rtol else rank


def matrix_rank(a: Tensor, tol: Any = None, hermitian: bool = False, *, atol: Any = None, rtol: Any = None) -> Tensor:
    cut_offs = {"atol": atol, "rtol": rtol} if tol is None else {"atol": tol, "rtol": 0.0}
    return with_cut_offs("matrix_rank", counted, whole("matrix_rank", a, hermitian), **cut_offs)


def cond(a: Tensor, p: float | str | None = None) -> Tensor:
    return _condition.cond(a, p)


def lstsq(a: Tensor, b: Tensor, rcond: float | None = None, *, driver: str | None = None) -> Any:
    """The driver decides only which results are empty. The rank never is."""
    driver = choose("lstsq", "driver", (driver or ("gelsy" if a.is_cpu else "gels")).lower(), DRIVERS)
    has_values = driver in ("gelsd", "gelss")
    x, squares, rank, s = _least_squares.lstsq(a, b, rcond, singular_values=has_values)
    m, n = a.shape[-2:]
    has_squares = m > n and (bool((rank == n).all()) if has_values else driver == "gels")
    empty = squares.new_empty(0)
    return return_types.linalg_lstsq((x, squares if has_squares else empty, rank, s if has_values else empty))


def matrix_exp(a: Tensor) -> Tensor:
    return expm(a)


def tensorinv(a: Tensor, ind: int = 2) -> Tensor:
    return linalg.tensorinv(a, ind)


def tensorsolve(a: Tensor, other: Tensor, dims: Sequence[int] | None = None) -> Tensor:
    return linalg.tensorsolve(a, other, dims)


OF_LINALG = (
    *(eigh, eigvalsh, eig, eigvals, cholesky, cholesky_ex, qr, svd, svdvals, solve, solve_ex, inv, inv_ex),
    *(det, slogdet, lu, lu_factor, lu_solve, pinv, matrix_rank, cond, lstsq, matrix_exp, tensorinv, tensorsolve),
)
OLDER_NAMES = {
    "cholesky_solve": cholesky_solve,
    "det": det,
    "inverse": inv,
    "logdet": logdet,
    "matrix_exp": matrix_exp,
    "pinverse": pinverse,
    "slogdet": slogdet,
    "svd": old_svd,
}
"""Each is a function of `torch`, and a method of a tensor."""

UNIQUE = frozenset(
    each.__name__
    for each in (
        *(eigvalsh, cholesky, cholesky_ex, cholesky_solve, svdvals, solve, solve_ex, inv, inv_ex, lu_solve),
        *(det, slogdet, logdet, pinv, pinverse, matrix_rank, cond, matrix_exp, tensorinv, tensorsolve),
    )
)
"""Those with no sign, order or pivot to choose, whose results are PyTorch's to rounding."""

STAND_INS: dict[object, Callable[..., Any]] = {getattr(torch.linalg, each.__name__): each for each in OF_LINALG}
STAND_INS |= {getattr(owner, name): each for name, each in OLDER_NAMES.items() for owner in (torch, Tensor)}
