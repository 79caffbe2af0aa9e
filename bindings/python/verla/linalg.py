"""The decompositions and solvers of `numpy.linalg`, with its signatures, for arrays of every framework.

Each is the checked routine of the same name in `verla`, whose errors it raises. NumPy's own arrays of single precision
are solved in double and rounded, as NumPy does.

>>> from verla import linalg
>>> linalg.eigvalsh([[2, 99], [1, 2]])  # of the lower triangle, as in NumPy
array([1., 3.])
"""

import functools
import math
from collections.abc import Sequence
from typing import Any

from . import _algebra as xp
from . import _cholesky, _condition, _determinant, _eig, _eigen, _least_squares, _qr, _rank, _solve, _svd
from ._as_numpy import in_double, is_single, like, real_if_possible
from ._cut_offs import with_cut_offs
from ._determinant import SlogdetResult
from ._eig import EigResult
from ._eigen import EighResult
from ._errors import error_class, expect_squares
from ._exceptions import LinAlgError
from ._frameworks import is_dask
from ._least_squares import LstsqResult
from ._qr import QRResult
from ._route import adopt, is_followed
from ._svd import SVDResult
from ._types import Array, epsilon_of

__all__ = [
    "LinAlgError",
    "cholesky",
    "cond",
    "det",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "inv",
    "lstsq",
    "matrix_rank",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "svd",
    "svdvals",
    "tensorinv",
    "tensorsolve",
]


def _read(caller: str, given: Array, hermitian: bool) -> Array:
    """With `hermitian`, the matrices that the lower triangles stand for."""
    (a,) = adopt(caller, given)
    if not hermitian:
        return a
    expect_squares(caller, a.shape)
    return xp.mirrored(a, "L")


def cholesky(a: Array, /, *, upper: bool = False) -> Array:
    """The L of a = L @ Lᴴ from the lower triangle, or with `upper` Lᴴ from the upper one."""
    return like(a, in_double(_cholesky.cholesky, a, upper=upper, UPLO="U" if upper else "L"))


def qr(a: Array, mode: str = "reduced") -> Any:
    """Q and R; in mode "r", R alone; and in mode "raw", the reflectors and their factors."""
    found = in_double(_qr.qr, a, mode=mode)
    if mode == "raw":
        return found
    return like(a, found) if mode == "r" else QRResult(like(a, found.Q), like(a, found.R))


def eig(a: Array) -> EigResult:
    """Eigenvalues and their eigenvectors. A defective matrix raises."""
    w, v = real_if_possible(a, *in_double(_eig.eig, a))
    return EigResult(w, like(a, v))


def eigvals(a: Array) -> Array:
    """The eigenvalues of `eig` alone, of a defective matrix too."""
    return real_if_possible(a, in_double(_eig.eigvals, a))[0]


def eigh(a: Array, UPLO: str = "L") -> EighResult:
    """Ascending eigenvalues, and their eigenvectors, of the Hermitian matrices that one triangle stands for."""
    w, v = in_double(_eigen.eigh, a, UPLO=UPLO)
    return EighResult(w, like(a, v))


def eigvalsh(a: Array, UPLO: str = "L") -> Array:
    """The eigenvalues of `eigh` alone."""
    return in_double(_eigen.eigvalsh, a, UPLO=UPLO)


def svd(a: Array, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False) -> Any:
    """U, S and Vh, or without `compute_uv` S alone. With `hermitian`, only the lower triangle is read."""
    found = in_double(_svd.svd, _read("svd", a, hermitian), full_matrices=full_matrices, compute_uv=compute_uv)
    return SVDResult(like(a, found.U), found.S, like(a, found.Vh)) if compute_uv else found


def svdvals(x: Array, /) -> Array:
    """The singular values, from the largest down."""
    return in_double(_svd.svdvals, x)


def solve(a: Array, b: Array) -> Array:
    """The x of a @ x = b. A matrix that is singular to working precision raises."""
    return like(b, in_double(_solve.solve, a, b))


def inv(a: Array) -> Array:
    """The inverse. A matrix that is singular to working precision raises."""
    return like(a, in_double(_solve.inv, a))


def det(a: Array) -> Array:
    """The determinant. One that overflows, or underflows to zero, raises."""
    return in_double(_determinant.det, a, may_underflow=False)


def slogdet(a: Array) -> SlogdetResult:
    """The sign of the determinant, and the logarithm of its size."""
    return SlogdetResult(*in_double(_determinant.slogdet, a))


def cond(x: Array, p: float | str | None = None) -> Array:
    """The condition number in the norm `p`."""
    return in_double(_condition.cond, x, p=p)


def lstsq(a: Array, b: Array, rcond: float | None = None) -> LstsqResult:
    """The shortest x that minimises ‖a @ x − b‖, the squared residuals, the rank and the singular values.

    Without `rcond` the rank is judged with each column on its own scale. The residuals are empty unless `a` is tall and
    of full rank. A tall array that is lazy, traced or a batch has them at any rank.
    """
    matrix, sides = adopt("lstsq", a, b)
    if matrix.ndim == 2 and sides.ndim in (1, 2) and matrix.shape[0] != sides.shape[0]:
        shapes = f"{tuple(matrix.shape)} and {tuple(sides.shape)}"
        raise error_class(matrix)(f"lstsq: Incompatible dimensions: expected b to have the rows of a, got {shapes}")
    x, squares, rank, s = in_double(_least_squares.lstsq, matrix, sides, rcond=rcond, singular_values=True)
    m, n = matrix.shape[-2:]
    is_known = rank.ndim == 0 and not is_dask(rank) and not is_followed(rank)
    if m <= n or (is_known and rank < n):
        squares = squares[..., :0]
    return LstsqResult(like(b, x), like(b, squares), rank, s)


def pinv(a: Array, rcond: Array = None, hermitian: bool = False, *, rtol: Array = None) -> Array:
    """The pseudo-inverse. `rcond` and `rtol` name one cut-off, by default max(m, n)·ε, which may be one a matrix."""
    if rcond is not None and rtol is not None:
        raise ValueError("pinv: `rtol` and `rcond` can't be both set.")
    matrices, cut_off = _read("pinv", a, hermitian), rtol if rcond is None else rcond
    if cut_off is None and is_single(matrices):  # the entries are no more certain for being widened
        cut_off = max(matrices.shape[-2:], default=1) * epsilon_of("float32")
    return like(a, with_cut_offs("pinv", functools.partial(in_double, _rank.pinv), matrices, rcond=cut_off))


def matrix_rank(A: Array, tol: Array = None, hermitian: bool = False, *, rtol: Array = None) -> Array:
    """How many singular values exceed `tol`, or `rtol` times the largest. Either may be one for each matrix."""
    if tol is not None and rtol is not None:
        raise ValueError("matrix_rank: `tol` and `rtol` can't be both set.")
    return with_cut_offs("matrix_rank", _rank.matrix_rank, _read("matrix_rank", A, hermitian), tol=tol, rtol=rtol)


def _unfolded(caller: str, a: Array, row_axes: int) -> Array:
    """The square matrix whose rows are numbered by the first axes."""
    rows, columns = math.prod(a.shape[:row_axes]), math.prod(a.shape[row_axes:])
    if rows != columns:
        raise error_class(a)(
            f"{caller}: expected the first {row_axes} axes to hold as many entries as the rest, got {tuple(a.shape)}"
        )
    return a.reshape((rows, columns))


def tensorinv(a: Array, ind: int = 2) -> Array:
    """The inverse of `a` as a map from its last axes to its first `ind`."""
    if ind < 1:
        raise ValueError(f"tensorinv: expected ind to be at least 1, got {ind}")
    (a,) = adopt("tensorinv", a)
    return in_double(_solve.inv, _unfolded("tensorinv", a, ind)).reshape((*a.shape[ind:], *a.shape[:ind]))


def tensorsolve(a: Array, b: Array, axes: Sequence[int] | None = None) -> Array:
    """The x of tensordot(a, x, x.ndim) = b, once the `axes` of `a` have been moved to its end."""
    tensor, sides = adopt("tensorsolve", a, b)
    if axes is not None:
        tensor = xp.module_of(tensor).moveaxis(tensor, tuple(axes), tuple(range(-len(axes), 0)))
    x = in_double(_solve.solve, _unfolded("tensorsolve", tensor, sides.ndim), sides.reshape(-1))
    return like(a, x.reshape(tensor.shape[sides.ndim :]))
