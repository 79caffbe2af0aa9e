"""Checked linear algebra for GPUs and CPUs: every answer is right, or you are told that it is not.

Functions take NumPy, PyTorch, CuPy, JAX and Dask arrays, and return the same kind of array on the same device.

>>> import verla
>>> w, v = verla.eigh([[2, -1], [-1, 2]])
>>> w
array([1., 3.])
"""

from . import _core, blas, lapack, sparse
from ._checks import check_eigh, check_limit, check_qr
from ._core import DeviceError, Status
from ._devices import Backend, Device, backends
from ._doctor import Diagnosis, Examination, doctor
from ._eigen import EighExResult, EighResult, eigh, eigh_ex, eigvalsh
from ._errors import Failure, LinAlgError
from ._least_squares import LstsqResult, lstsq
from ._qr import PivotedQRResult, QRExResult, QRResult, pivoted_qr, qr, qr_ex
from ._reports import Report
from ._rotations import Rotation, givens, reflect, rotate

__version__ = _core.version()

__all__ = [
    "Backend",
    "Device",
    "DeviceError",
    "Diagnosis",
    "EighExResult",
    "EighResult",
    "Examination",
    "Failure",
    "LinAlgError",
    "LstsqResult",
    "PivotedQRResult",
    "QRExResult",
    "QRResult",
    "Report",
    "Rotation",
    "Status",
    "backends",
    "blas",
    "check_eigh",
    "check_limit",
    "check_qr",
    "doctor",
    "eigh",
    "eigh_ex",
    "eigvalsh",
    "givens",
    "lapack",
    "lstsq",
    "pivoted_qr",
    "qr",
    "qr_ex",
    "reflect",
    "rotate",
    "sparse",
]
