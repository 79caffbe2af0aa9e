"""Checked linear algebra for GPUs and CPUs: every answer is right, or you are told that it is not.

Functions take NumPy, PyTorch, CuPy, JAX and Dask arrays, and return the same kind of array on the same device.

>>> import verla
>>> w, v = verla.eigh([[2, -1], [-1, 2]])
>>> w
array([1., 3.])
"""

from . import _core, blas, lapack, linalg, sparse
from ._checks import check_eigh, check_limit, check_qr
from ._cholesky import (
    CholeskyExResult,
    ChoSolveExResult,
    PivotedCholeskyExResult,
    PivotedCholeskyResult,
    check_cholesky,
    cho_solve,
    cho_solve_ex,
    cholesky,
    cholesky_ex,
    pivoted_cholesky,
    pivoted_cholesky_ex,
)
from ._condition import CondExResult, cond, cond_ex
from ._core import DeviceError, Status
from ._determinant import DetExResult, SlogdetExResult, SlogdetResult, det, det_ex, slogdet, slogdet_ex
from ._devices import Backend, Device, backends
from ._doctor import Diagnosis, Examination, doctor
from ._eigen import (
    EighExResult,
    EighResult,
    EigvalshExResult,
    TruncatedEighExResult,
    TruncatedEighResult,
    eigh,
    eigh_ex,
    eigvalsh,
    eigvalsh_ex,
)
from ._exceptions import Failure, LinAlgError
from ._functions import (
    FunctionExResult,
    expmh,
    expmh_ex,
    logmh,
    logmh_ex,
    pinvh,
    pinvh_ex,
    powmh,
    powmh_ex,
    sqrtmh,
    sqrtmh_ex,
)
from ._funmh import FunmhExResult, funmh, funmh_ex
from ._least_squares import LstsqExResult, LstsqResult, lstsq, lstsq_ex
from ._lu import (
    LUExResult,
    LUFactorExResult,
    LUFactorResult,
    LUResult,
    PermutedLUExResult,
    PermutedLUResult,
    lu,
    lu_ex,
    lu_factor,
    lu_factor_ex,
)
from ._patch import patched
from ._polar import PolarExResult, PolarResult, polar, polar_ex
from ._qr import PivotedQRExResult, PivotedQRResult, QRExResult, QRResult, pivoted_qr, pivoted_qr_ex, qr, qr_ex
from ._rank import MatrixRankExResult, PinvExResult, matrix_rank, matrix_rank_ex, pinv, pinv_ex
from ._reports import Report
from ._rotations import Rotation, givens, reflect, rotate
from ._solve import InvExResult, SolveExResult, inv, inv_ex, lu_solve, lu_solve_ex, solve, solve_ex
from ._svd import (
    SVDExResult,
    SVDResult,
    SvdvalsExResult,
    TruncatedSVDExResult,
    TruncatedSVDResult,
    check_svd,
    svd,
    svd_ex,
    svdvals,
    svdvals_ex,
    truncated_svd,
    truncated_svd_ex,
)

__version__ = _core.version()

__all__ = [
    "Backend",
    "ChoSolveExResult",
    "CholeskyExResult",
    "CondExResult",
    "DetExResult",
    "Device",
    "DeviceError",
    "Diagnosis",
    "EighExResult",
    "EighResult",
    "EigvalshExResult",
    "Examination",
    "Failure",
    "FunctionExResult",
    "FunmhExResult",
    "InvExResult",
    "LUExResult",
    "LUFactorExResult",
    "LUFactorResult",
    "LUResult",
    "LinAlgError",
    "LstsqExResult",
    "LstsqResult",
    "MatrixRankExResult",
    "PermutedLUExResult",
    "PermutedLUResult",
    "PinvExResult",
    "PivotedCholeskyExResult",
    "PivotedCholeskyResult",
    "PivotedQRExResult",
    "PivotedQRResult",
    "PolarExResult",
    "PolarResult",
    "QRExResult",
    "QRResult",
    "Report",
    "Rotation",
    "SVDExResult",
    "SVDResult",
    "SlogdetExResult",
    "SlogdetResult",
    "SolveExResult",
    "Status",
    "SvdvalsExResult",
    "TruncatedEighExResult",
    "TruncatedEighResult",
    "TruncatedSVDExResult",
    "TruncatedSVDResult",
    "backends",
    "blas",
    "check_cholesky",
    "check_eigh",
    "check_limit",
    "check_qr",
    "check_svd",
    "cho_solve",
    "cho_solve_ex",
    "cholesky",
    "cholesky_ex",
    "cond",
    "cond_ex",
    "det",
    "det_ex",
    "doctor",
    "eigh",
    "eigh_ex",
    "eigvalsh",
    "eigvalsh_ex",
    "expmh",
    "expmh_ex",
    "funmh",
    "funmh_ex",
    "givens",
    "inv",
    "inv_ex",
    "lapack",
    "linalg",
    "logmh",
    "logmh_ex",
    "lstsq",
    "lstsq_ex",
    "lu",
    "lu_ex",
    "lu_factor",
    "lu_factor_ex",
    "lu_solve",
    "lu_solve_ex",
    "matrix_rank",
    "matrix_rank_ex",
    "patched",
    "pinv",
    "pinv_ex",
    "pinvh",
    "pinvh_ex",
    "pivoted_cholesky",
    "pivoted_cholesky_ex",
    "pivoted_qr",
    "pivoted_qr_ex",
    "polar",
    "polar_ex",
    "powmh",
    "powmh_ex",
    "qr",
    "qr_ex",
    "reflect",
    "rotate",
    "slogdet",
    "slogdet_ex",
    "solve",
    "solve_ex",
    "sparse",
    "sqrtmh",
    "sqrtmh_ex",
    "svd",
    "svd_ex",
    "svdvals",
    "svdvals_ex",
    "truncated_svd",
    "truncated_svd_ex",
]
