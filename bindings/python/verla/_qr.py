"""The QR factorization."""

from typing import Literal, NamedTuple, overload

from . import _core, lapack
from ._call import VECTORS, Call
from ._direct import prepare_qr
from ._engines import engine_for
from ._errors import choose
from ._frameworks import untraced
from ._reports import Report, unpack
from ._types import Array

MODES = {"reduced": "reduced", "complete": "complete", "r": "r"}


class QRResult(NamedTuple):
    Q: Array
    R: Array


class QRExResult(NamedTuple):
    Q: Array
    R: Array
    report: Report


class PivotedQRResult(NamedTuple):
    Q: Array
    R: Array
    P: Array


@overload
def qr(
    a: Array, mode: Literal["reduced", "complete"] = ..., *, device: object = ..., check: bool = ...
) -> QRResult: ...
@overload
def qr(a: Array, mode: str, *, device: object = ..., check: bool = ...) -> Array: ...
def qr(a: Array, mode: str = "reduced", *, device: object = None, check: bool = True) -> Array:
    """Orthonormal Q and upper triangular R with a = Q @ R, and LAPACK's signs.

    Args:
        a: Matrices of shape (..., m, n). Let k = min(m, n).
        mode: "reduced" gives Q of m×k and R of k×n; "complete" Q of m×m and R of m×n; "r" gives R alone; and "raw"
            NumPy's (h, tau), where h is the transpose of LAPACK's packed form.
        device, check: As for `eigh`.

    Raises:
        LinAlgError: A matrix has no trustworthy answer.

    >>> q, r = verla.qr([[3, 0], [4, 5]])
    >>> r
    array([[-5., -4.],
           [ 0.,  3.]])
    """
    if choose("qr", "mode", mode, {**MODES, "raw": "raw"}) == "raw":
        packed, tau = lapack.geqrf(a, device=device, check=check)
        return packed.swapaxes(-1, -2), tau
    q, r = engine_for(a).qr("qr", a, mode, bool(check), True, device)
    return r if mode == "r" else QRResult(q, r)


def qr_ex(a: Array, mode: str = "reduced", *, device: object = None, check: bool = True) -> QRExResult:
    """`qr` that neither waits for the GPU nor raises for a failed matrix, whose outputs are NaN.

    In mode "r", Q has no columns.

    >>> q, r, report = verla.qr_ex([[3, 0], [4, 5]])
    >>> bool(report.succeeded)
    True
    """
    q, r, words = engine_for(a).qr("qr_ex", a, choose("qr_ex", "mode", mode, MODES), bool(check), False, device)
    return QRExResult(q, r, unpack(words))


@untraced
def pivoted_qr(a: Array, mode: str = "reduced", *, device: object = None, check: bool = True) -> PivotedQRResult:
    """a[:, P] = Q @ R, where the diagonal of R does not grow in size. In mode "r", Q has no columns.

    >>> verla.pivoted_qr([[1, 0], [0, 2]]).P
    array([1, 0])
    """
    call = Call("pivoted_qr", (a,), device)
    batch, matrices, q, r = prepare_qr(call, choose("pivoted_qr", "mode", mode, MODES))
    pivots = call.output((*batch, call.arrays[0].shape[-1]), "int64", VECTORS)
    return PivotedQRResult(
        *call.checked(batch, lambda: _core.solve_qr(call.queue, matrices, q, r, pivots, bool(check)))
    )
