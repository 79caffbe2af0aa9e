"""One Hermitian matrix over the ranks of an mpi4py communicator, in ScaLAPACK's block-cyclic layout.

It calls libverla-mpi, which is no part of a wheel. `VERLA_MPI_LIBRARY` names that, unless the loader finds it. The
routines are collective, and all ranks get the same report or raise the same error.
"""

import ctypes
import math
import operator
import os
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_char_p, c_double, c_float, c_int32, c_int64, c_size_t, c_void_p
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._core import DeviceError, Status
from ._errors import choose
from ._exceptions import Failure, LinAlgError

__all__ = [
    "Eigensystem",
    "Grid",
    "Layout",
    "Matrix",
    "Report",
    "check_cholesky",
    "check_eigh",
    "cholesky",
    "eigh",
    "eigvalsh",
]


def _structure(name: str, **fields: type) -> Any:
    """One of verla_mpi.h."""
    return type(name, (ctypes.Structure,), {"_fields_": list(fields.items())})


_SHAPE = dict.fromkeys(("rows", "cols"), c_int64)
_STRIDES = dict.fromkeys(("row_stride", "col_stride", "count", "batch_stride"), c_int64)
_View = _structure("view", data=c_void_p, type=c_int32, **_SHAPE, **_STRIDES)
_Layout = _structure("layout", **_SHAPE, row_block=c_int64, col_block=c_int64, first_row=c_int32, first_col=c_int32)
_Matrix = _structure("matrix", layout=_Layout, local=_View)
_GridOptions = _structure(
    "grid_options", size=c_size_t, device=c_char_p, threads=c_int32, column_major=c_int32, memory_limit=c_int64
)
_Report = _structure(
    "report", verdict=c_int32, residual=c_float, orthogonality=c_float, index=c_int32, rcond=c_float, found=c_int64
)
_Options = _structure(
    "options",
    size=c_size_t,
    report=c_void_p,
    skip_check=c_int64,
    triangle=c_int32,
    subset=c_int32,
    first=c_int64,
    low=c_double,
    high=c_double,
    upper=c_int32,
    keep_other_triangle=c_int32,
)

_TYPES = {np.dtype(name): code for code, name in enumerate(("float32", "float64", "complex64", "complex128"), 4)}
_BY_INDEX, _BY_VALUE = 1, 2
_NUMERICAL_ERROR = 2
_ERRORS: dict[int, type[Exception]] = {1: ValueError, 3: MemoryError, 4: DeviceError}


@cache
def _library() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(os.environ.get("VERLA_MPI_LIBRARY", "libverla-mpi.so.0"))
    except OSError as error:
        raise ImportError(f"verla.mpi needs a build with -DVERLA_MPI=ON, and VERLA_MPI_LIBRARY: {error}") from None
    library.verla_message.restype = c_char_p
    return library


def _message() -> str:
    return str(_library().verla_message().decode(errors="replace"))


def _demand(status: int) -> None:
    if status != 0:
        raise _ERRORS.get(status, RuntimeError)(_message())


@contextmanager
def _together(comm: Any) -> Iterator[None]:
    """Raises on all ranks what the block raised on the first, so that none goes on alone."""
    own = None
    try:
        yield
    except Exception as error:
        kind = next(
            (k for k in (TypeError, ValueError, MemoryError, ImportError) if isinstance(error, k)), RuntimeError
        )
        own = kind(f"{error} (on rank {comm.rank})")
    for raised in comm.allgather(own):
        if raised is not None:
            raise raised


def _integer(name: str, value: int, bits: int = 64) -> int:
    """ctypes would drop the high bits."""
    if abs(operator.index(value)) >> (bits - 1):
        raise ValueError(f"expected {name} of at most {bits} bits, got {value}")
    return value


class Layout(NamedTuple):
    """Blocks are dealt in turn to the rows and to the columns of a grid, from `first_row` and `first_col` on."""

    rows: int
    cols: int
    row_block: int = 64
    col_block: int = 64
    first_row: int = 0
    first_col: int = 0


def _layout(layout: Layout) -> Any:
    return _Layout(*(_integer(name, value, 32) for name, value in Layout(*layout)._asdict().items()))


class Grid:
    """The ranks of `comm` as `shape`, by default the squarest, each with its device.

    A GPU without a number goes to the ranks of a node in turn. `threads` is by default one, or `OMP_NUM_THREADS`.
    Making a grid and closing it are collective. It is a context manager.
    """

    def __init__(
        self,
        comm: Any,
        shape: tuple[int, int] | None = None,
        *,
        device: str = "cpu",
        threads: int = 0,
        column_major: bool = False,
        memory_limit: int = 0,
    ) -> None:
        self.comm = comm
        self._handle = c_void_p()
        with _together(comm):
            rows = max(k for k in range(1, math.isqrt(comm.size) + 1) if comm.size % k == 0)
            rows, cols = (_integer("a shape", k, 32) for k in shape or (rows, comm.size // rows))
            self.shape = (rows, cols)
            limits = _integer("threads", threads, 32), bool(column_major), _integer("memory_limit", memory_limit)
            options = _GridOptions(ctypes.sizeof(_GridOptions), str(device).encode(), *limits)
            arguments = comm.py2f(), c_int32(rows), c_int32(cols), ctypes.byref(options), ctypes.byref(self._handle)
            create = _library().verla_mpi_grid_create_f
        _demand(create(*arguments))

    def indices(self, layout: Layout) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Where this rank's rows and columns lie in the whole matrix. It is not collective."""
        given, sizes = ctypes.byref(_layout(layout)), (c_int64(), c_int64())
        _demand(_library().verla_mpi_local_shape(self._handle, given, *map(ctypes.byref, sizes)))
        rows, cols = (np.empty(size.value, np.int64) for size in sizes)
        _demand(_library().verla_mpi_global_indices(self._handle, given, rows.ctypes, cols.ctypes))
        return rows, cols

    def close(self) -> None:
        _library().verla_mpi_grid_destroy(self._handle)
        self._handle = c_void_p()

    def __enter__(self) -> "Grid":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Matrix(NamedTuple):
    """A distributed matrix. `local` is this rank's part, in float32, float64, complex64 or complex128."""

    grid: Grid
    layout: Layout
    local: NDArray[Any]


class Report(NamedTuple):
    """As `verla.Report`, with plain numbers."""

    status: Status
    residual: float
    orthogonality: float
    index: int  # type: ignore[assignment]  # hides tuple.index
    rcond: float


class Eigensystem(NamedTuple):
    eigenvalues: NDArray[Any]
    """Whole on every rank."""
    eigenvectors: Matrix
    report: Report


def _view(name: str, array: NDArray[Any], dimensions: int) -> Any:
    if not isinstance(array, np.ndarray) or np.ma.isMaskedArray(array) or array.dtype not in _TYPES:
        got = f"{type(array).__name__} of {getattr(array, 'dtype', 'no dtype')}"
        raise TypeError(f"expected {name} as a NumPy array of float32, float64, complex64 or complex128, got {got}")
    if array.ndim != dimensions or any(stride % array.itemsize for stride in array.strides):
        raise ValueError(f"expected {name} with {dimensions} axes and strides of whole entries, got {array.shape}")
    matrix = array if dimensions == 2 else array[:, None]
    strides = (stride // array.itemsize for stride in matrix.strides)
    return _View(array.ctypes.data, _TYPES[array.dtype], *matrix.shape, *strides, 1, 0)


def _matrix(name: str, matrix: Matrix | None, grid: Grid) -> Any:
    if matrix is None:
        return None
    if not isinstance(matrix, Matrix) or matrix.grid is not grid:
        raise TypeError(f"expected {name} as a verla.mpi.Matrix on the grid of a")
    return ctypes.byref(_Matrix(_layout(matrix.layout), _view(name, matrix.local, 2)))


def _empty_like(a: Matrix, cols: int) -> Matrix:
    layout = Layout(*a.layout)._replace(cols=cols)
    shape = [len(indices) for indices in a.grid.indices(layout)]
    return Matrix(a.grid, layout, np.empty(shape, a.local.dtype, order="F"))


class _Call:
    """The options of one call, and its report."""

    def __init__(self, a: Matrix, UPLO: str | None, check: bool = True) -> None:
        self.grid, self.a, self.found = a.grid, _matrix("a", a, a.grid), _Report()
        triangle = 0 if UPLO is None else choose("verla.mpi", "UPLO", UPLO, {"L": 1, "U": 2})
        self.options = _Options(ctypes.sizeof(_Options), ctypes.addressof(self.found), not check, triangle)

    def run(self, routine: str, *operands: object) -> Report:
        function = getattr(_library(), f"verla_mpi_{routine}")
        status = function(self.grid._handle, self.a, *operands, ctypes.byref(self.options))
        if status != _NUMERICAL_ERROR:
            _demand(status)
        found = self.found
        report = Report(Status(found.verdict), found.residual, found.orthogonality, found.index, found.rcond)
        if status == _NUMERICAL_ERROR and not routine.startswith("check"):
            raise LinAlgError(_message(), [Failure((), report.status)], [report.index])
        return report


def _comm_of(a: Matrix) -> Any:
    if not isinstance(a, Matrix):
        raise TypeError(f"expected a as a verla.mpi.Matrix, got {type(a).__name__}")
    return a.grid.comm


def _diagonalize(
    a: Matrix,
    b: Matrix | None,
    vectors: bool,
    UPLO: str | None,
    by_index: tuple[int, int] | None,
    by_value: tuple[float, float] | None,
    check: bool,
) -> Eigensystem:
    with _together(_comm_of(a)):
        call, count = _Call(a, UPLO, check), a.layout[0]
        if by_index is not None and by_value is not None:
            raise ValueError("expected subset_by_index or subset_by_value, got both")
        if by_index is not None:
            first, last = map(operator.index, by_index)
            if not 0 <= first <= last < count:
                raise ValueError(f"expected subset_by_index with 0 ≤ first ≤ last < {count}, got {by_index}")
            call.options.subset, call.options.first, count = _BY_INDEX, first, last + 1 - first
        if by_value is not None:
            call.options.subset, (call.options.low, call.options.high) = _BY_VALUE, by_value
        v = _empty_like(a, count if vectors else 0)
        w = np.empty(count, a.local.real.dtype)
        operands = _matrix("b", b, a.grid), ctypes.byref(_view("w", w, 1)), _matrix("v", v if vectors else None, a.grid)
    report = call.run("eigh", *operands)
    layout = v.layout._replace(cols=min(v.layout.cols, call.found.found))
    kept = v.local[:, : len(a.grid.indices(layout)[1])]
    return Eigensystem(w[: call.found.found], Matrix(a.grid, layout, kept), report)


def eigh(
    a: Matrix,
    b: Matrix | None = None,
    *,
    UPLO: str | None = None,
    subset_by_index: tuple[int, int] | None = None,
    subset_by_value: tuple[float, float] | None = None,
    check: bool = True,
) -> Eigensystem:
    """A·v = λ·v, or λ·B·v. The options are those of `verla.eigh`, and the vectors have the blocks of `a`."""
    return _diagonalize(a, b, True, UPLO, subset_by_index, subset_by_value, check)


def eigvalsh(
    a: Matrix,
    b: Matrix | None = None,
    *,
    UPLO: str | None = None,
    subset_by_index: tuple[int, int] | None = None,
    subset_by_value: tuple[float, float] | None = None,
    check: bool = True,
) -> NDArray[Any]:
    """The eigenvalues alone, whole on every rank."""
    return _diagonalize(a, b, False, UPLO, subset_by_index, subset_by_value, check).eigenvalues


def cholesky(a: Matrix, *, upper: bool = False, UPLO: str | None = None, check: bool = True) -> Matrix:
    """The L of A = L·Lᴴ, or U = Lᴴ, in the layout of `a`."""
    with _together(_comm_of(a)):
        call, factor = _Call(a, UPLO, check), _empty_like(a, a.layout[0])
        call.options.upper = bool(upper)
        operand = _matrix("the factor", factor, a.grid)
    call.run("cholesky", operand)
    return factor


def check_eigh(a: Matrix, w: NDArray[Any], v: Matrix, *, b: Matrix | None = None, UPLO: str | None = None) -> Report:
    """Judges any number of eigenpairs from anywhere. A wrong answer is reported as `check_failed`, not raised."""
    with _together(_comm_of(a)):
        call = _Call(a, UPLO)
        operands = _matrix("b", b, a.grid), ctypes.byref(_view("w", w, 1)), _matrix("v", v, a.grid)
    return call.run("check_eigh", *operands)


def check_cholesky(a: Matrix, factor: Matrix, *, upper: bool = False, UPLO: str | None = None) -> Report:
    """The same for a Cholesky factor, of which only its own triangle is read."""
    with _together(_comm_of(a)):
        call, operand = _Call(a, UPLO), _matrix("the factor", factor, a.grid)
        call.options.upper = bool(upper)
    return call.run("check_cholesky", operand)
