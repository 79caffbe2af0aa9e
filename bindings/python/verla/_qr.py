"""The QR factorization."""

from typing import Literal, NamedTuple, overload

from . import lapack
from ._errors import choose
from ._frameworks import is_tall_dask
from ._operation import Choices, Operation, Options, Sizes
from ._reports import Report
from ._route import run
from ._rules.qr import RULE, with_pivots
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


class PivotedQRExResult(NamedTuple):
    Q: Array
    R: Array
    P: Array
    report: Report


def factor_sizes(size: Sizes, mode: str = "reduced") -> Choices:
    """The columns of Q, which has none in mode r, and the rows of R."""
    inner = size["m" if choose("qr", "mode", mode, MODES) == "complete" else "k"]
    return {"j": 0 if mode == "r" else inner, "i": inner}


def with_q(mode: str) -> Options | None:
    return ("reduced",) if mode == "r" else None


QR = Operation("qr", "factor_qr", factor_sizes, RULE, fuller=with_q)
PIVOTED_QR = Operation("pivoted_qr", "pivoted_qr", factor_sizes, with_pivots(RULE), fuller=with_q)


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
    if is_tall_dask(a):
        from ._dask.tall import tsqr

        q, r = tsqr(a, mode, device, check)
    else:
        q, r = run(QR, (a,), mode, device=device, check=check)
    return r if mode == "r" else QRResult(q, r)


def qr_ex(a: Array, mode: str = "reduced", *, device: object = None, check: bool = True) -> QRExResult:
    """`qr` that neither waits for the GPU nor raises for a failed matrix, whose outputs are NaN.

    In mode "r", Q has no columns.

    >>> q, r, report = verla.qr_ex([[3, 0], [4, 5]])
    >>> bool(report.succeeded)
    True
    """
    if is_tall_dask(a):
        raise ValueError('qr_ex: a matrix in chunks of rows takes qr in mode "reduced" or "r", not qr_ex')
    return QRExResult(*run(QR, (a,), choose("qr_ex", "mode", mode, MODES), device=device, check=check, ex=True))


def pivoted_qr(a: Array, mode: str = "reduced", *, device: object = None, check: bool = True) -> PivotedQRResult:
    """a[:, P] = Q @ R, where the diagonal of R does not grow in size. In mode "r", Q has no columns.

    >>> verla.pivoted_qr([[1, 0], [0, 2]]).P
    array([1, 0])
    """
    mode = choose("pivoted_qr", "mode", mode, MODES)
    return PivotedQRResult(*run(PIVOTED_QR, (a,), mode, device=device, check=check))


def pivoted_qr_ex(a: Array, mode: str = "reduced", *, device: object = None, check: bool = True) -> PivotedQRExResult:
    """`pivoted_qr` with a report, as `qr_ex` has."""
    mode = choose("pivoted_qr_ex", "mode", mode, MODES)
    return PivotedQRExResult(*run(PIVOTED_QR, (a,), mode, device=device, check=check, ex=True))
