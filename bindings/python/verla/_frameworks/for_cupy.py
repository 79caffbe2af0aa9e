import contextlib
from collections.abc import Callable

import cupy

from .._devices import LEGACY_STREAM
from .._types import Array, Shape
from .base import Framework, Place
from .for_numpy import NUMPY


def is_addressable(array: Array) -> bool:
    """A complex view of real numbers may lie between whole elements, and CuPy's DLPack would round its strides."""
    return array.dtype.kind != "c" or not any(offset % array.itemsize for offset in (array.data.ptr, *array.strides))


def on_device_of(array: Array) -> contextlib.AbstractContextManager[object]:
    """Setting even the current device would replace a context of the caller's own."""
    return contextlib.nullcontext() if array.device.id == cupy.cuda.runtime.getDevice() else array.device


class Cupy(Framework):
    name = "CuPy"
    guards_graphs = False

    def adopt(self, routine: str, value: object, like: Array) -> Array:
        if isinstance(value, cupy.ndarray):
            return value
        with on_device_of(like):
            return cupy.asarray(NUMPY.adopt(routine, value, None))

    def place(self, array: Array) -> Place:
        index = array.device.id
        return f"cuda:{index}", cupy.cuda.get_current_stream(index).ptr or LEGACY_STREAM

    def empty(self, shape: Shape, dtype: str, like: Array) -> Array:
        with on_device_of(like):
            return cupy.empty(shape, dtype)

    def arrange(self, array: Array, dtype: str, shape: Shape, packed: Shape) -> Array:
        with on_device_of(array):
            return cupy.broadcast_to(array.astype(dtype, copy=False), shape).reshape(packed)

    def contiguous(self, array: Array) -> Array:
        with on_device_of(array):
            return cupy.ascontiguousarray(array)

    def export(self, array: Array, stream: int | None) -> object:
        with on_device_of(array):
            if not is_addressable(array):  # a GPU can load only its parts
                array = cupy.stack([array.real, array.imag], -1).view(array.dtype)[..., 0]
            return array.__dlpack__(stream=stream)

    def obstacle(self, array: Array) -> str:
        return "" if is_addressable(array) else "a misaligned array"

    def is_capturing(self, array: Array) -> bool:
        return bool(cupy.cuda.get_current_stream(array.device.id).is_capturing())

    def at_risk(self, operands: list[Array], held: list[object]) -> list[object]:
        return operands

    def scratch(self, like: Array, held: list[object]) -> Callable[[int], int]:
        def allocate(size: int) -> int:
            memory = self.empty((size,), "uint8", like)
            held.append(memory)
            return int(memory.data.ptr)

        return allocate


FRAMEWORK = Cupy()
