import sys

import numpy as np

from .. import _core
from .._types import Array, Shape
from .base import HOST, Framework, Place


def is_addressable(array: Array) -> bool:
    """Whether strides that count whole elements reach it. A field of a record array may lie between them."""
    flags = array.flags
    regular = flags.forc or not any(stride % array.itemsize for stride in array.strides)
    return bool(regular and flags.aligned and array.dtype.isnative)


class Numpy(Framework):
    name = "NumPy"

    def adopt(self, routine: str, value: object, like: Array) -> Array:
        if type(value) is np.ndarray:
            return value
        if "numpy.ma" in sys.modules and np.ma.is_masked(value):
            raise ValueError(f"{routine}: expected every entry to have a value, got masked ones")
        if hasattr(value, "__dask_graph__") and hasattr(value, "dask"):
            raise TypeError(f"{routine}: expected an array in memory, got a Dask array; use map_blocks or compute")
        if hasattr(value, "tocsr"):
            raise TypeError(f"{routine}: expected a dense array, got a sparse one; use its toarray()")
        return np.asarray(value)

    def place(self, array: Array) -> Place:
        return HOST

    def empty(self, shape: Shape, dtype: str, like: Array) -> Array:
        return np.empty(shape, dtype)

    def arrange(self, array: Array, dtype: str, shape: Shape, packed: Shape) -> Array:
        return np.broadcast_to(array.astype(dtype, copy=False), shape).reshape(packed)

    def contiguous(self, array: Array) -> Array:
        return np.ascontiguousarray(array)

    def export(self, array: Array, stream: int | None) -> object:
        return array if is_addressable(array) else array.astype(array.dtype.newbyteorder("="), order="C")

    def obstacle(self, array: object) -> str:
        if not isinstance(array, np.ndarray):
            return f"a {type(array).__name__}"
        if not array.flags.writeable:
            return "a read-only array"
        return "" if is_addressable(array) else "a misaligned or byte-swapped array"

    def deliver(self, array: Array, transposed: bool, pending: _core.Event | None) -> Array:
        return array.swapaxes(-1, -2) if transposed else array if array.ndim else array[()]


NUMPY: Framework = Numpy()
