"""For the routines that are no primitives, and for work on another device.

JAX has no current stream, so work goes on CUDA's default one, and DLPack's stream rule orders it on both sides.

An output is a new JAX array that is filled before anything else can see it.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from .. import _core
from .._devices import LEGACY_STREAM, queues
from .._types import Array, Shape, name_of
from .base import HOST, Framework, Place
from .for_numpy import NUMPY

DLPACK_CPU, DLPACK_CUDA = 1, 2


class Unfinished:
    """An array that is still being written, as a DLPack producer: the consumer's stream waits for the event."""

    def __init__(self, array: Array, event: _core.Event) -> None:
        self.array = array
        self.event = event
        self.__dlpack_device__ = array.__dlpack_device__

    def __dlpack__(self, *, stream: int | None = None, **options: Any) -> object:
        device, _ = FRAMEWORK.place(self.array)
        queues.gpu(device, stream or LEGACY_STREAM).follow(self.event)
        return self.array.__dlpack__(stream=stream, **options)


def expect_representable(routine: str, array: Array) -> None:
    """Without x64, JAX narrows an array to 32 bits in silence. Rounding is all that may come of it."""
    narrow = jax.dtypes.canonicalize_dtype(array.dtype)
    if narrow == array.dtype or array.size == 0:
        return
    if narrow.kind in "iu":
        fits = np.iinfo(narrow).min <= array.min() and array.max() <= np.iinfo(narrow).max
    else:
        parts = np.abs([array.real, array.imag])
        largest = parts.max(initial=0, where=np.isfinite(parts))
        fits = largest == 0 or np.finfo(narrow).tiny <= largest <= np.finfo(narrow).max
    if not fits:
        raise ValueError(
            f"{routine}: expected numbers in the range of {narrow}, got {array.dtype} beyond it. "
            'Beside a JAX array, they need jax.config.update("jax_enable_x64", True)'
        )


def from_host(routine: str, value: object) -> Array:
    array = NUMPY.adopt(routine, value, None)
    expect_representable(routine, array)
    return array


class Jax(Framework):
    name = "JAX"

    def adopt(self, routine: str, value: object, like: Array) -> Array:
        if isinstance(value, jax.core.Tracer):
            raise TypeError(
                f"{routine}: expected a concrete JAX array, got a tracer. This routine, or this argument of it, cannot "
                "be traced by jit, grad or vmap: call it outside them, or through jax.pure_callback"
            )
        if isinstance(value, jax.Array):
            return value
        return jax.device_put(from_host(routine, value), like.device)

    def place(self, array: Array) -> Place:
        if len(array.devices()) > 1:
            raise ValueError(f"expected a JAX array on one device, got one on {len(array.devices())}")
        kind, index = array.__dlpack_device__()
        if kind not in (DLPACK_CPU, DLPACK_CUDA):
            raise _core.DeviceError(f"expected a JAX array on the CPU or a CUDA device, got one on {array.device}")
        return HOST if kind == DLPACK_CPU else (f"cuda:{index}", LEGACY_STREAM)

    def empty(self, shape: Shape, dtype: str, like: Array) -> Array:
        with jax.enable_x64(True):
            # A scalar that JAX makes may share the memory of a constant.
            return jnp.empty(shape or (1,), dtype, device=next(iter(like.devices()))).reshape(shape)

    def arrange(self, array: Array, dtype: str, shape: Shape, packed: Shape) -> Array:
        with jax.enable_x64(True):
            return jnp.broadcast_to(array.astype(dtype), shape).reshape(packed)

    def contiguous(self, array: Array) -> Array:
        return array

    def export(self, array: Array, stream: int | None) -> object:
        return array.__dlpack__(stream=stream)

    def obstacle(self, array: object) -> str:
        return "a JAX array, which is immutable"

    def supported(self, dtype: str) -> str:
        return name_of(jax.dtypes.canonicalize_dtype(dtype))

    def deliver(self, array: Array, transposed: bool, pending: _core.Event | None) -> Array:
        with jax.enable_x64(True):
            if pending is not None and array.size > 0:
                array = jax.dlpack.from_dlpack(Unfinished(array, pending))
            return super().deliver(array, transposed, pending)


FRAMEWORK = Jax()
