"""Brings arrays of JAX, or its tracers, to a primitive."""

import functools
from collections.abc import Sequence

import jax
import jax.numpy as jnp

from .. import _direct
from .._devices import resolve
from .._frameworks import common_framework
from .._frameworks.for_jax import FRAMEWORK, from_host
from .._operation import Formula, Options, Part, Request
from .._types import Array, name_of
from .primitives import formula_p, routine_p
from .subnormal import converted


def adopt(caller: str, operands: Sequence[object]) -> list[Array]:
    common_framework(caller, operands)
    return [x if isinstance(x, jax.Array) else jnp.asarray(from_host(caller, x)) for x in operands]


def is_followed(array: Array) -> bool:
    return isinstance(array, jax.core.Tracer)


def works_elsewhere(caller: str, array: Array, device: object) -> bool:
    """Whether the caller asks for another device than the array's. XLA places a traced array, by its default."""
    if not is_followed(array) and len(array.devices()) == 1:
        home, _ = FRAMEWORK.place(array)
        return resolve(device, home) != home
    platform = jax.default_backend() if is_followed(array) else next(iter(array.devices())).platform
    if str(device) not in ("auto", "cuda" if platform == "gpu" else platform):
        raise ValueError(f"{caller}: a traced or sharded array is solved where it is, not on {device}; use device_put")
    return False


@functools.partial(jax.jit, static_argnames="parts", keep_unused=True)
def arranged(arrays: Sequence[Array], parts: Sequence[Part]) -> list[Array]:
    """In their solving types, with one batch that lies on the devices in one way."""
    arrays = [
        x if x.dtype == part.dtype else x.astype(int) if part.dtype == "int64" else converted(x, part.dtype)
        for x, part in zip(arrays, parts, strict=True)
    ]
    if len(arrays) == 1:
        return list(arrays)
    # Selecting by a mask that comes from all of them broadcasts each, and makes it vary wherever any does.
    with jax.numpy_rank_promotion("allow"):
        masks = [jnp.ones_like(x, bool).all(range(-part.axes, 0)) for x, part in zip(arrays, parts, strict=True)]
        mask = functools.reduce(jnp.logical_and, masks)
        return [jnp.where(mask[(..., *[None] * part.axes)], x, 0) for x, part in zip(arrays, parts, strict=True)]


def run(request: Request, operands: Sequence[object], device: object) -> list[Array]:
    arrays = adopt(request.caller, operands)
    if device is not None and works_elsewhere(request.caller, max(arrays, key=is_followed), device):
        return _direct.run(request, operands, device)
    dtype = FRAMEWORK.supported(request.operation.solving_type(request.caller, [name_of(x.dtype) for x in arrays]))
    plan = request.plan([x.shape for x in arrays], dtype)
    request.validate(plan)
    fits = all((x.shape, x.dtype) == part[:2] for x, part in zip(arrays, plan.inputs, strict=True))
    if not fits or (len(arrays) > 1 and any(is_followed(x) or len(x.devices()) > 1 for x in arrays)):
        arrays = arranged(arrays, tuple(plan.inputs))
    return list(routine_p.bind(*arrays, request=request))


def apply(formula: Formula, arrays: Sequence[Array], options: Options) -> list[Array]:
    return list(formula_p.bind(*arrays, formula=formula, options=options))
