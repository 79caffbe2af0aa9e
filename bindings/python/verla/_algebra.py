"""The array functions over which derivatives, and the last steps of routines, are written once for all frameworks.

Beside these, such code may use what the arrays have in common: arithmetic, `@`, `abs`, comparisons, indexing with
`...` and `None`, `.shape`, `.real`, `.conj()`, `.mT`, and `.sum`, `.any` and `.argmax` with `keepdims`.
"""

import contextlib
import math
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._frameworks import framework_of, ieee_mode, is_compiling, is_instance, is_jax, is_torch
from ._types import REAL_PART, Array, complex_type, is_integer, name_of, solving_type

MATRIX, COLUMN = (-2, -1), (-2,)

ZERO_EXPONENT = -(2**14)
"""What `exponents` gives for 0: far below any other, and yet a sum of many fits 32 bits."""


def module_of(x: Array) -> Any:
    """For the functions that NumPy, CuPy, PyTorch and JAX spell alike."""
    if type(x) is np.ndarray:
        return np
    if is_torch(x):
        return sys.modules["torch"]
    if is_jax(x):
        return sys.modules["jax.numpy"]
    return sys.modules["cupy"] if is_instance(x, "cupy", "ndarray") else np


def type_of(x: Array) -> str:
    return str(x.dtype).removeprefix("torch.") if is_torch(x) else name_of(x.dtype)


def is_complex(x: Array) -> bool:
    return bool(x.is_complex()) if is_torch(x) else name_of(x.dtype) in REAL_PART


def is_inexact(x: Array) -> bool:
    return not is_integer(type_of(x))


def is_empty(x: Array) -> bool:
    return any(size == 0 for size in x.shape)


def finfo(x: Array) -> Any:
    return module_of(x).finfo(x.dtype)


def full_products(x: Array) -> contextlib.AbstractContextManager[object]:
    """For a formula's own products, which JAX compiles outside the settings of the rule that applies it."""
    return sys.modules["jax"].default_matmul_precision("highest") if is_jax(x) else contextlib.nullcontext()


def cast(x: Array, like: Array) -> Array:
    return x.to(like.dtype) if is_torch(x) else x.astype(like.dtype)


def copy_as(x: Array, like: Array) -> Array:
    """In that type, and safe from later changes of x."""
    return x.to(like.dtype, copy=True) if is_torch(x) else x.astype(like.dtype)


def solved_in(routine: str, *arrays: Array) -> str:
    """The type in which a routine solves them."""
    dtype = solving_type(routine, *[type_of(x) for x in arrays])
    return name_of(sys.modules["jax"].dtypes.canonicalize_dtype(dtype)) if is_jax(arrays[0]) else dtype


def as_solved(routine: str, x: Array) -> Array:
    dtype = solved_in(routine, x)
    if is_jax(x):
        from ._jax import subnormal

        return subnormal.converted(x, dtype)
    return x.to(getattr(module_of(x), dtype)) if is_torch(x) else x.astype(dtype)


def as_complex(routine: str, x: Array) -> Array:
    x = as_solved(routine, x)
    dtype = complex_type(type_of(x))
    return x.to(getattr(module_of(x), dtype)) if is_torch(x) else x.astype(dtype)


def is_flushed(x: Array) -> bool:
    """CuPy's own kernels take subnormal numbers of single precision for zero."""
    return is_instance(x, "cupy", "ndarray") and type_of(x) in ("float32", "complex64")


def unflushed(x: Array) -> Array:
    """x, or if its framework would flush it, the same numbers in double precision."""
    if not is_flushed(x):
        return x
    module = module_of(x)
    parts = module.ascontiguousarray(x).view("float32")
    bits = parts.view("int32")
    fraction = bits & 0x7FFFFFFF
    subnormal = module.where(bits < 0, -fraction, fraction) * 2.0**-149
    wide = module.where(fraction < 1 << 23, subnormal, parts.astype("float64"))
    return (wide.view("complex128") if is_complex(x) else wide).reshape(x.shape)


def in_double(x: Array, advice: str) -> Array:
    """Real numbers that decide a shape. JAX's come to the host, or if they are not known, an error gives the advice."""
    if is_jax(x):
        from ._jax import subnormal

        x = subnormal.on_host(x, advice)
    with ieee_mode():
        return x.double() if is_torch(x) else unflushed(x).astype("float64")


def detach(x: Array) -> Array:
    """x as a constant."""
    if is_jax(x):
        return sys.modules["jax"].lax.stop_gradient(x)
    # The vmap behind `is_grads_batched` cannot detach. What a rule measures there just stays in the graph.
    if is_torch(x) and (is_compiling() or not module_of(x)._C._functorch.is_legacy_batchedtensor(x)):
        return x.detach()
    return x


def by_rows(x: Array) -> Array:
    """Stored as products are: a sum of two layouts takes several times as long."""
    return framework_of(x).contiguous(x)


def zeros_like(x: Array) -> Array:
    return module_of(x).zeros_like(x)


def ones_like(x: Array) -> Array:
    return module_of(x).ones_like(x)


def or_zeros(x: Array | None, like: Array) -> Array:
    return zeros_like(like) if x is None else x


def arange(length: int, like: Array) -> Array:
    if is_torch(like):
        return module_of(like).arange(length, device=like.device)
    return module_of(like).arange(length)


def eye(rows: int, columns: int, like: Array) -> Array:
    return cast(arange(rows, like)[:, None] == arange(columns, like), like)


def where(condition: Array, x: Array, y: Array) -> Array:
    return module_of(condition).where(condition, x, y)


def maximum(x: Array, y: Array) -> Array:
    return module_of(x).maximum(x, y)


def minimum(x: Array, y: Array) -> Array:
    return module_of(x).minimum(x, y)


def clip(x: Array, low: float | None, high: float | None = None) -> Array:
    return module_of(x).clip(x, low, high)


def amax(x: Array, axes: tuple[int, ...]) -> Array:
    """The axes are kept."""
    return module_of(x).amax(x, axes, keepdims=True)


def broadcast_to(x: Array, shape: Sequence[int]) -> Array:
    return module_of(x).broadcast_to(x, shape)


def for_members(x: Array, like: Array) -> Array:
    """One number for each member of a batch, with the axes that let it broadcast to `like`."""
    return x[(..., *[None] * (like.ndim - x.ndim))]


def concatenate(parts: Sequence[Array], axis: int) -> Array:
    return module_of(parts[0]).cat(parts, axis) if is_torch(parts[0]) else module_of(parts[0]).concatenate(parts, axis)


def narrow(x: Array, axis: int, start: int, length: int) -> Array:
    """A slice along an axis, which counts from the end."""
    if is_torch(x):
        return x.narrow(axis, start, length)
    return x[(..., slice(start, start + length), *[slice(None)] * (-1 - axis))]


def take(x: Array, indices: Array, axis: int) -> Array:
    """Along an axis, which counts from the end. The indices broadcast to x along the others."""
    if not is_torch(x):
        return module_of(x).take_along_axis(x, indices, axis)
    shape = list(x.shape)
    shape[axis] = indices.shape[axis]
    return x.gather(axis, indices.expand(shape))


def adjoint(x: Array) -> Array:
    return x.mH if is_torch(x) else x.conj().swapaxes(-1, -2)


def stored_adjoint(x: Array) -> Array:
    """One that PyTorch does not conjugate lazily, as the result of an operator must not be."""
    return x.mH.resolve_conj() if is_torch(x) else adjoint(x)


def tril(x: Array, offset: int = 0) -> Array:
    return module_of(x).tril(x, offset)


def triu(x: Array, offset: int = 0) -> Array:
    return module_of(x).triu(x, offset)


def diagonal(x: Array) -> Array:
    """Of square matrices."""
    if is_jax(x):  # whose own is a gather, which it cannot shard
        return where(arange(x.shape[-1], x)[:, None] == arange(x.shape[-1], x), x, 0).sum(-1)
    return x.diagonal(0, -2, -1)


def diagonal_matrix(x: Array) -> Array:
    if is_torch(x):
        return x.diag_embed()
    return where(arange(x.shape[-1], x)[:, None] == arange(x.shape[-1], x), x[..., None], 0)


def solve_triangular(a: Array, b: Array, *, upper: bool, left: bool = True, unit: bool = False) -> Array:
    """a⁻¹·b, or b·a⁻¹. Only that triangle of a is read, and with `unit` not its diagonal."""
    if is_torch(a):
        return module_of(a).linalg.solve_triangular(a, b, upper=upper, left=left, unitriangular=unit)
    b = broadcast_to(b, (*a.shape[:-2], *b.shape[-2:])) + zeros_like(a.sum(MATRIX, keepdims=True))  # sharded as a is
    return sys.modules["jax"].lax.linalg.triangular_solve(a, b, left_side=left, lower=not upper, unit_diagonal=unit)


def nonzero(size: Array) -> Array:
    """Keeps 0/0 out of a ratio of sizes."""
    return clip(size, float(finfo(size).tiny))


def norm(x: Array, axes: tuple[int, ...]) -> Array:
    """The 2-norm over these axes, which are kept, as a constant. No square overflows."""
    sizes = abs(detach(x))
    if any(sizes.shape[axis] == 0 for axis in axes):
        return sizes.sum(axes, keepdims=True)
    largest = nonzero(amax(sizes, axes))
    sizes = clip(sizes / largest, None, 1)  # or XLA would square a constant divisor apart from the sizes
    return largest * (sizes * sizes).sum(axes, keepdims=True) ** 0.5


def as_read(a: Array, uplo: str | None) -> Array:
    """The Hermitian matrix that a routine takes `a` for."""
    if uplo is None:
        half = a / 2
        return half + adjoint(half)
    strict = tril(a, -1) if uplo == "L" else triu(a, 1)
    return strict + adjoint(strict) + diagonal_matrix(diagonal(a).real)


def mirrored(a: Array, uplo: str) -> Array:
    """`as_read` of one triangle by choices alone, so that no number is rounded or flushed."""
    columns = arange(a.shape[-1], a)
    rows, where = columns[:, None], module_of(a).where
    full = where(rows > columns if uplo == "L" else rows < columns, a, adjoint(a))
    return where(rows == columns, cast(a.real, a), full) if is_complex(a) else full


def gradient_as_read(gradient: Array, uplo: str | None) -> Array:
    """The gradient for `a`, from the Hermitian one for `as_read(a, uplo)`."""
    if uplo is None:
        return gradient
    return tril(gradient) + tril(gradient, -1) if uplo == "L" else triu(gradient) + triu(gradient, 1)


def divide(x: Array, y: Array) -> Array:
    """x/y for real y. JAX's own derivative goes through y⁻², which leaves the range long before the result does.

    So would XLA's product of the divisors, if it were given two divisions in a row.
    """
    return x / detach(y) * (y / detach(y)) ** -1 if is_jax(x) else x / y


def equal(x: Array, y: Array) -> Array:
    """For real numbers, which may be subnormal."""
    if is_jax(x):
        from ._jax import subnormal

        return subnormal.equal(x, y)
    return unflushed(x) == unflushed(y)


def square(x: Array) -> Array:
    """For real numbers, whose square may be subnormal."""
    if is_jax(x):
        from ._jax import subnormal

        return subnormal.square(x)
    return x * x


def exceeds(x: Array, limit: float) -> Array:
    """For numbers that are not negative, and may be subnormal."""
    limit = min(limit, float(finfo(x).max))
    if is_jax(x):
        from ._jax import subnormal

        return subnormal.exceeds(x, limit)
    return unflushed(x) > limit


def binary_sizes(x: Array, axes: tuple[int, ...]) -> Array:
    """A constant power of two near the largest entry over these axes, which are kept: a normal one, and 1 for zeros."""
    module, largest = module_of(x), amax(abs(detach(x)), axes)
    return module.exp2(module.floor(module.log2(where(largest > 0, nonzero(largest), 1))))


def exponents(x: Array) -> Array:
    """About log₂ of each entry, as an integer. For PyTorch and JAX."""
    if is_jax(x):
        from ._jax import subnormal

        rough = subnormal.exponent(x, x.ndim)  # the same for all subnormal numbers
        return maximum(rough + subnormal.exponent(scaled(x, -rough), x.ndim), ZERO_EXPONENT)
    sizes = maximum(abs(x.real), abs(x.imag)) if is_complex(x) else abs(x)
    return where(sizes == 0, ZERO_EXPONENT, sizes.frexp().exponent)


def scaled(x: Array, shift: Array) -> Array:
    """x·2^shift, for integers of any size. For PyTorch and JAX."""
    if is_jax(x):
        from ._jax import subnormal

        return subnormal.scaled(x, shift.astype(f"int{finfo(x).bits}"))
    most = -3 * int(math.log2(finfo(x).tiny))
    shift = cast(clip(shift, -most, most), x.real)
    third = (shift / 3).round()
    return x * third.exp2() * third.exp2() * (shift - 2 * third).exp2()


def normalized(x: Array, axes: int) -> Array:
    """Each member, which has that many axes, times a constant power of two that brings its largest entry near 1."""
    if is_empty(x):
        return x
    if is_jax(x):
        from ._jax import subnormal

        return subnormal.normalized(x, axes)
    if is_flushed(x):
        return cast(normalized(unflushed(x), axes), x)
    module, info = module_of(x), finfo(x)
    largest = amax(abs(detach(x)), tuple(range(-axes, 0)))
    largest = where(largest > 0, clip(largest, None, float(info.max)), 1)
    half = module.exp2(-module.floor(module.log2(largest) / 2))  # the whole factor may be out of range
    return x * half * half


def indices_between(x: Array, low: float, high: float) -> Array:
    """Where low < x ≤ high, in a real vector."""
    wide = in_double(x, "use subset_by_index")
    with ieee_mode():
        return arange(x.shape[0], x)[(low < wide) & (wide <= high)]
