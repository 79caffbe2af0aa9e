"""Sparse reductions that equal the dense answer, products and conversions. They carry no check.

A matrix is one of SciPy, CuPy or PyTorch, a `Matrix`, or the raw arrays (values, indices, offsets). Results are dense
arrays of the kind that holds its values, on their device.
"""

from __future__ import annotations

import contextlib
import operator
from collections.abc import Iterator

from . import _core
from ._call import ENTRIES, MATRICES, VECTORS, Call
from ._errors import choose, expect_matrices, translate
from ._frameworks import untraced
from ._sparse_input import FORMATS, Parts, take_apart
from ._types import STORED, WIDENED, Array, Shape, is_integer, name_of, solving_type

__all__ = ["Matrix", "multiply", "reduce", "sum"]

_NARROW_INTEGERS = ("bool", "int8", "int16", "int32", "uint8", "uint16")


def _element_type(routine: str, array: Array) -> str:
    dtype = name_of(array.dtype)
    if dtype not in STORED and (not is_integer(dtype) or dtype == "uint64"):
        raise TypeError(f"{routine}: expected floating-point numbers of 16 to 64 bits or what int64 holds, got {dtype}")
    return dtype if dtype in STORED else "int32" if dtype in _NARROW_INTEGERS else "int64"


def _index_type(routine: str, array: Array) -> str:
    dtype = name_of(array.dtype)
    if len(array) > 0 and (not is_integer(dtype) or dtype == "bool"):
        raise TypeError(f"{routine}: expected indices that are integers, got {dtype}")
    return "int32" if dtype in _NARROW_INTEGERS else "int64"


def _converts(source: str, target: str) -> bool:
    """Whether a product may take numbers of one type as the other. Integers go into any floating-point type."""
    if is_integer(source) or is_integer(target):
        return source in (target, "int32") or not is_integer(target)
    return source == target or solving_type("sparse.multiply", source, target) == target


@contextlib.contextmanager
def _sums_that_fit(call: Call) -> Iterator[None]:
    try:
        yield
    except _core.NumericalError as error:
        raise translate(call.routine, error, call.like) from None


class Matrix:
    """A validated copy of a sparse matrix, for many calls.

    Args:
        a: A sparse matrix, or the raw arrays (values, indices, offsets). Entries may be unsorted, and those at one
            position are added; booleans are joined by `or`.
        shape: For raw arrays. Without it, the matrix ends with its largest index, as in SciPy.
        format: For raw arrays: "csr", the default; "csc"; or "coo", whose arrays are (values, columns, rows).
        device: Where to keep it and to work, if not where `a` is.

    >>> a = verla.sparse.Matrix(([1.0, 2, 4], [0, 1, 1], [0, 2, 3]))
    >>> a.to_dense()
    array([[1., 2.],
           [0., 4.]])
    >>> a @ [1, 1], a.reduce("min", axis=0)
    (array([3., 4.]), array([0., 2.]))
    """

    shape: Shape
    format: str
    dtype: str

    @untraced
    def __init__(
        self, a: Array, *, shape: Shape | None = None, format: str | None = None, device: object = None
    ) -> None:
        self._load("sparse.Matrix", take_apart("sparse.Matrix", a, shape, format), device, copied=True)

    def _load(self, routine: str, parts: Parts, device: object, copied: bool) -> None:
        call = Call(routine, parts[2:], device)
        dtypes = _element_type(routine, call.arrays[0]), *(_index_type(routine, x) for x in call.arrays[1:])
        views = [
            call.input(call.framework.contiguous(x), dtype, VECTORS, ())
            for x, dtype in zip(call.arrays, dtypes, strict=True)
        ]
        rows, cols = (*parts.shape, 1)[:2]
        values, inner, outer = views
        stored = _core.SparseMatrix.make(
            call.lasting_queue(), _core.Format[parts.format], rows, cols, values, inner, outer, copied
        )
        self._own(stored, call, parts.shape, parts.format, dtypes[0])
        self._borrowed = [] if copied else views
        if name_of(call.arrays[0].dtype) == "bool" and not stored.is_canonical():  # True twice is True
            self._stored = stored.convert(call.lasting_queue(), _core.Format[parts.format])
            counts, *indices = self.arrays()
            self._load(routine, Parts(parts.format, parts.shape, counts != 0, *indices), device, copied=True)

    def _own(self, stored: _core.SparseMatrix, call: Call, shape: Shape, format: str, dtype: str) -> Matrix:
        self._stored, self.shape, self.format, self.dtype = stored, shape, format, dtype
        self._like, self._device = call.framework.empty((0,), "float32", call.like), call.device
        return self

    def _call(self, routine: str, *operands: Array) -> Call:
        entries = self._stored.entries() + max(self.shape)
        call = Call(routine, (self._like, *operands), self._device, entries)
        call.matrix = self
        return call

    @classmethod
    @untraced
    def from_dense(cls, a: Array, format: str = "csr", *, device: object = None) -> Matrix:
        """The entries of a dense matrix that are not zero."""
        routine = "sparse.Matrix.from_dense"
        call = Call(routine, (a,), device)
        shape, dtype = tuple(call.arrays[0].shape), _element_type(routine, call.arrays[0])
        if len(shape) != 2:
            raise ValueError(f"{routine}: expected two dimensions, got shape {shape}")
        storage = _core.Format[choose(routine, "format", format, FORMATS)]
        dense = call.input(call.arrays[0], dtype, MATRICES, ())
        stored = _core.SparseMatrix.from_dense(call.lasting_queue(), dense, storage)
        return cls.__new__(cls)._own(stored, call, shape, format, dtype)

    @untraced
    def convert(self, format: str) -> Matrix:
        """A copy in "csr", "csc" or "coo", sorted and with duplicates added. A vector becomes one column."""
        call = self._call("sparse.Matrix.convert")
        storage = _core.Format[choose(call.routine, "format", format, FORMATS)]
        with _sums_that_fit(call):
            stored = self._stored.convert(call.lasting_queue(), storage)
        return Matrix.__new__(Matrix)._own(stored, call, (*self.shape, 1)[:2], format, self.dtype)

    @untraced
    def arrays(self) -> tuple[Array, ...]:
        """Copies of (values, indices, offsets), as the constructor takes them."""
        call = self._call("sparse.Matrix.arrays")
        copies = [(view, call.output((size,), dtype, VECTORS)) for view, size, dtype in self._stored.arrays()]
        events = [_core.copy(call.queue, *views) for views in copies]
        return tuple(call.results(events[-1]))

    @untraced
    def to_dense(self) -> Array:
        call = self._call("sparse.Matrix.to_dense")
        dense = call.output(self.shape, self.dtype, len(self.shape))
        event = self._stored.to_dense(call.queue, dense)
        if self.dtype == "int32" and not self._stored.is_canonical():
            with _sums_that_fit(call):
                event.wait()
        return call.results(event)[0]

    @untraced
    def reduce(self, op: str, axis: int | None = None, *, map: str | None = None) -> Array:
        """See `verla.sparse.reduce`."""
        call = self._call("sparse.reduce")
        operation = choose(call.routine, "op", op, dict(_core.Operation.__members__))
        mapping = choose(call.routine, "map", "none" if map is None else map, dict(_core.Map.__members__))
        rank = len(self.shape)
        if axis is not None and not -rank <= operator.index(axis) < rank:
            raise ValueError(f"sparse.reduce: expected an axis from {-rank} to {rank - 1}, got {axis}")
        axis = None if axis is None or rank == 1 else int(axis) % rank
        size, dtype = self._stored.describe_result(operation, axis, mapping)
        result = call.output(() if axis is None else (size,), dtype, ENTRIES)
        return call.results(self._stored.reduce(call.queue, result, operation, axis, mapping))[0]

    @untraced
    def multiply(self, x: Array, form: str = "plain") -> Array:
        """See `verla.sparse.multiply`."""
        call = self._call("sparse.multiply", x)
        x = call.arrays[1]
        way = choose(call.routine, "form", form, dict(_core.Transposition.__members__))
        if x.ndim not in (1, 2):
            raise ValueError(f"sparse.multiply: expected x to be a vector or a matrix, got shape {tuple(x.shape)}")
        expect_matrices(call.routine, "a", self.shape)
        own = _element_type(call.routine, x)
        if not _converts(own, self.dtype):
            raise TypeError(
                f"sparse.multiply: expected x to convert to the matrix's {self.dtype}, got {name_of(x.dtype)}"
            )
        rows = self.shape[0 if form == "plain" else 1]
        y = call.output((rows, *x.shape[1:]), "int64" if self.dtype == "int32" else self.dtype, x.ndim)
        factors = call.input(x, own if is_integer(own) and self.dtype in WIDENED else self.dtype, x.ndim, ())
        return call.results(self._stored.multiply(call.queue, factors, y, way))[0]

    __matmul__ = multiply

    def __repr__(self) -> str:
        return f"<verla.sparse.Matrix: {self.format}, {self.dtype}, shape {self.shape}, on {self._device}>"


def _as_matrix(routine: str, a: Array, shape: Shape | None, format: str | None, device: object) -> Matrix:
    """Uses the caller's arrays themselves."""
    if isinstance(a, Matrix):
        if (shape, format, device) != (None, None, None):
            raise TypeError(f"{routine}: expected no shape, format or device with a Matrix, which has its own")
        return a
    matrix = Matrix.__new__(Matrix)
    matrix._load(routine, take_apart(routine, a, shape, format), device, copied=False)
    return matrix


@untraced
def reduce(
    a: Array,
    op: str,
    axis: int | None = None,
    *,
    map: str | None = None,
    device: object = None,
    shape: Shape | None = None,
    format: str | None = None,
) -> Array:
    """What the same reduction of the dense matrix gives: zeros that are not stored count too.

    Args:
        a, shape, format, device: As for `Matrix`.
        op: "sum", "prod", "min", "max", "mean", "norm1", "norm2", "norminf" or "count_nonzero".
        axis: 0 for a result for each column, 1 for each row, and None for a single one.
        map: Applied to each element first: "abs", "abs2", "real", "imag", "conj" or "exp".

    >>> verla.sparse.reduce(([-1.0], [0], [0, 1, 1]), "max", axis=1, shape=(2, 2))
    array([0., 0.])
    """
    return _as_matrix("sparse.reduce", a, shape, format, device).reduce(op, axis, map=map)


def sum(
    a: Array,
    axis: int | None = None,
    *,
    map: str | None = None,
    device: object = None,
    shape: Shape | None = None,
    format: str | None = None,
) -> Array:
    """`reduce` with "sum". 16-bit numbers accumulate in float32 and round once, and integers give int64.

    >>> verla.sparse.sum(([1, 2, 4], [0, 1, 1], [0, 2, 3]), axis=1)
    array([3, 4])
    """
    return reduce(a, "sum", axis, map=map, device=device, shape=shape, format=format)


@untraced
def multiply(
    a: Array,
    x: Array,
    form: str = "plain",
    *,
    device: object = None,
    shape: Shape | None = None,
    format: str | None = None,
) -> Array:
    """a @ x for a dense vector or matrix, with a in "plain", "transposed" or "adjoint" form.

    Only stored entries are multiplied. x must convert to the type of a without loss, or hold integers.
    """
    return _as_matrix("sparse.multiply", a, shape, format, device).multiply(x, form)
