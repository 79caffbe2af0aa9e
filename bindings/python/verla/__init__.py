"""Checked linear algebra for GPUs and CPUs: every answer is right, or you are told that it is not.

Functions take NumPy, PyTorch, CuPy, JAX and Dask arrays, and return the same kind of array on the same device.

>>> import verla
>>> w, v = verla.eigh([[2, -1], [-1, 2]])
>>> w
array([1., 3.])
"""

from . import _core, blas, lapack, sparse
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
from ._core import DeviceError, Status
from ._devices import Backend, Device, backends
from ._doctor import Diagnosis, Examination, doctor
from ._eigen import EighExResult, EighResult, EigvalshExResult, eigh, eigh_ex, eigvalsh, eigvalsh_ex
from ._exceptions import Failure, LinAlgError
from ._least_squares import LstsqExResult, LstsqResult, lstsq, lstsq_ex
from ._qr import PivotedQRExResult, PivotedQRResult, QRExResult, QRResult, pivoted_qr, pivoted_qr_ex, qr, qr_ex
from ._reports import Report
from ._rotations import Rotation, givens, reflect, rotate

__version__ = _core.version()

__all__ = [
    "Backend",
    "ChoSolveExResult",
    "CholeskyExResult",
    "Device",
    "DeviceError",
    "Diagnosis",
    "EighExResult",
    "EighResult",
    "EigvalshExResult",
    "Examination",
    "Failure",
    "LinAlgError",
    "LstsqExResult",
    "LstsqResult",
    "PivotedCholeskyExResult",
    "PivotedCholeskyResult",
    "PivotedQRExResult",
    "PivotedQRResult",
    "QRExResult",
    "QRResult",
    "Report",
    "Rotation",
    "Status",
    "backends",
    "blas",
    "check_cholesky",
    "check_eigh",
    "check_limit",
    "check_qr",
    "cho_solve",
    "cho_solve_ex",
    "cholesky",
    "cholesky_ex",
    "doctor",
    "eigh",
    "eigh_ex",
    "eigvalsh",
    "eigvalsh_ex",
    "givens",
    "lapack",
    "lstsq",
    "lstsq_ex",
    "pivoted_cholesky",
    "pivoted_cholesky_ex",
    "pivoted_qr",
    "pivoted_qr_ex",
    "qr",
    "qr_ex",
    "reflect",
    "rotate",
    "sparse",
]
