"""Arithmetic that keeps subnormal numbers. XLA's threads on the CPU flush them to zero, so it works on their bits."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from .._frameworks import ieee_mode
from .._types import Array

ZERO_EXPONENT = -(2**20)
"""Stands for the exponent of 0: far below any other, however that is shifted."""


def bits_of(x: Array) -> Array:
    return lax.bitcast_convert_type(lax.stop_gradient(x), f"int{jnp.finfo(x.dtype).bits}")


def magnitude_bits(x: Array) -> Array:
    """They are ordered as the sizes are."""
    bits = bits_of(x)
    return bits & jnp.iinfo(bits.dtype).max


@jax.jit
def equal(x: Array, y: Array) -> Array:
    return (x == y) & (magnitude_bits(x) == magnitude_bits(y)) & ((bits_of(x) == bits_of(y)) | (magnitude_bits(x) == 0))


def exponent(x: Array, batch_axes: int) -> Array:
    """About log₂ of the largest entry of each member. Every subnormal number counts as the least."""
    info = jnp.finfo(x.dtype)
    bits = jnp.maximum(magnitude_bits(x.real), magnitude_bits(x.imag)).max(tuple(range(batch_axes, x.ndim)), initial=0)
    field = (bits >> info.nmant).astype("int32")
    return jnp.where(bits == 0, ZERO_EXPONENT, jnp.where(field == 0, -info.nmant, field - 1) + info.minexp)


@jax.jit
def scaled_exactly(x: Array, shift: Array) -> Array:
    if jnp.iscomplexobj(x):
        return lax.complex(scaled_exactly(x.real, shift), scaled_exactly(x.imag, shift))
    info, size = jnp.finfo(x.dtype), magnitude_bits(x)
    digits, unit, infinite = info.nmant, 1 << info.nmant, 2 * info.maxexp - 1
    # The bits of a subnormal number are an integer, which converts to a normal one.
    normal = jnp.where(size < unit, bits_of(size.astype(x.dtype)), size)
    field = (normal >> digits) + shift + jnp.where(size < unit, info.minexp - digits, 0)
    fraction, lost = normal & (unit - 1), jnp.clip(1 - field, 1, digits + 2)
    found = jnp.where(field > 0, (field << digits) | fraction, (unit + fraction + (1 << (lost - 1))) >> lost)
    found = jnp.where(field < infinite, found, infinite << digits)
    found = jnp.where((size == 0) | (size >> digits == infinite), size, found)
    return lax.bitcast_convert_type(found.astype(size.dtype) | (bits_of(x) ^ size), x.dtype)


@jax.custom_jvp
def scaled(x: Array, shift: Array) -> Array:
    """x·2^shift, rounded once."""
    return scaled_exactly(x, shift)


@scaled.defjvp
def scaled_tangent(arguments: tuple[Array, Array], tangents: tuple[Array, Array]) -> tuple[Array, Array]:
    (x, shift), one = arguments, np.ones((), jnp.finfo(arguments[0].dtype).dtype)
    half = shift // 2  # the whole factor may be out of range
    return scaled(x, shift), tangents[0] * scaled_exactly(one, half) * scaled_exactly(one, shift - half)


def square(x: Array) -> Array:
    info = jnp.finfo(x.dtype)
    shift = jnp.where(abs(x) < 2.0 ** (info.minexp // 2), info.maxexp // 2, 0)
    return scaled(scaled(x, shift) ** 2, -2 * shift)


@functools.partial(jax.custom_jvp, nondiff_argnums=(1,))
def converted(x: Array, dtype: str) -> Array:
    """To a type that holds it."""
    if not jnp.issubdtype(x.dtype, jnp.inexact) or jnp.finfo(x.dtype).bits == jnp.finfo(dtype).bits:
        return x.astype(dtype)
    if jnp.iscomplexobj(x):
        return lax.complex(converted(x.real, "float64"), converted(x.imag, "float64"))
    x = x.astype("float32")
    shift = jnp.where(abs(x) < 1, jnp.finfo("float32").nmant + 1, 0)
    return scaled_exactly(scaled_exactly(x, shift).astype(jnp.finfo(dtype).dtype), -shift).astype(dtype)


@converted.defjvp
def converted_tangent(dtype: str, arguments: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    x = converted(arguments[0], dtype)
    return x, jnp.zeros_like(x) if tangents[0].dtype == jax.dtypes.float0 else tangents[0].astype(dtype)


def exceeds(x: Array, limit: float) -> Array:
    """For numbers that are not negative."""
    with ieee_mode():
        rounded = np.array(abs(limit), x.dtype)
    return magnitude_bits(x) > rounded.view(f"int{jnp.finfo(x.dtype).bits}")


@functools.partial(jax.jit, static_argnums=1)
def normalized(x: Array, axes: int) -> Array:
    """Each member, which has that many axes, times the power of two that brings its largest entry near 1."""
    largest = exponent(x, x.ndim - axes)[(..., *[None] * axes)].astype(f"int{jnp.finfo(x.dtype).bits}")
    return scaled(x, jnp.where(largest == ZERO_EXPONENT, 0, -largest))


def on_host(x: Array, advice: str) -> Array:
    """For numbers that decide a shape."""
    try:
        return np.asarray(lax.stop_gradient(x))
    except jax.errors.TracerArrayConversionError:
        raise TypeError(f"under jit and vmap the shape of a result must be known; {advice}") from None
