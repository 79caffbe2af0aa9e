"""Calls the handlers of core/xla.cpp through XLA's foreign function interface."""

import math
import struct
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.extend.core import Primitive
from jax.extend.mlir import ir
from jax.interpreters import mlir

from .. import _core
from .._errors import MOST_NAMED
from .._operation import Part, Plan, Request
from .._types import Array

ROUTINE, RAISE = "verla_routine", "verla_raise"

FIRST_FACTORS = "ijklmnopqrstuvwxyz"
"""Shardy's names for the factors of a sharding rule. Then come z_1, z_2 and so on."""


def result_type(like: Any, batch_axes: int, part: Part) -> Any:
    """The abstract value of a result whose batch lies on the devices as that of `like` does."""
    spec = jax.sharding.PartitionSpec(*like.sharding.spec[:batch_axes], *[None] * (len(part.shape) - batch_axes))
    return like.update(
        shape=part.shape, dtype=jnp.dtype(part.dtype), weak_type=False, sharding=like.sharding.update(spec=spec)
    )


def sharding_rule(batch_axes: int, inputs: Sequence[Any], outputs: Sequence[Any]) -> Any:
    """Tells Shardy that all share their batch axes, and no other."""
    sizes = list(inputs[0].shape[:batch_axes])

    def name(factor: int) -> str:
        return FIRST_FACTORS[factor] if factor < len(FIRST_FACTORS) else f"z_{factor + 1 - len(FIRST_FACTORS)}"

    def factors(operand: Any) -> str:
        first = len(sizes)
        sizes.extend(operand.shape[batch_axes:])
        return f"[{', '.join(map(name, [*range(batch_axes), *range(first, len(sizes))]))}]"

    left, right = (", ".join([factors(operand) for operand in own]) for own in (inputs, outputs))
    named = ", ".join(f"{name(factor)}={size}" for factor, size in enumerate(sizes))
    return ir.Attribute.parse(f"#sdy.op_sharding_rule<({left})->({right}) {{{named}}}, custom>")


def lower(ctx: Any, *operands: Any, batch_axes: int, parts: Sequence[Part], **attributes: str) -> Any:
    extra = {"mhlo.frontend_attributes": ir.DictAttr.get({"num_batch_dims": ir.StringAttr.get(str(batch_axes))})}
    if batch_axes and jax.config.jax_use_shardy_partitioner:
        extra["sdy.sharding_rule"] = sharding_rule(batch_axes, ctx.avals_in, ctx.avals_out)
    by_columns = (batch_axes, batch_axes + 1, *reversed(range(batch_axes)))  # from minor to major
    layouts = [by_columns if part.axes == 2 else None for part in parts]
    return jax.ffi.ffi_lowering(ROUTINE, result_layouts=layouts, extra_attributes=extra)(ctx, *operands, **attributes)


foreign_p = Primitive("verla_foreign")
foreign_p.multiple_results = True
foreign_p.def_abstract_eval(
    lambda first, *_, batch_axes, parts, **_attributes: [result_type(first, batch_axes, part) for part in parts]
)


def call_routine(request: Request, plan: Plan, inputs: Sequence[Array]) -> list[Array]:
    """The outputs, and then the words of the reports if there are any. It raises for no matrix.

    An index travels as the two halves of an int64, of which the low one comes first.
    """
    inputs = [
        jnp.stack([x, x >> 31], -1).astype("int32") if part.dtype == "int64" else x
        for x, part in zip(inputs, plan.inputs, strict=True)
    ]
    parts = [Part((*part.shape, 2), "int32", 0) if part.dtype == "int64" else part for part in plan.outputs]
    bits = struct.unpack(f"{len(plan.options)}Q", struct.pack(f"{len(plan.options)}d", *plan.options))
    results = foreign_p.bind(
        *inputs,
        batch_axes=len(plan.batch),
        parts=(*parts, *[plan.reports()] * (request.waits or request.reports)),
        routine=request.operation.routine,
        caller=request.caller,
        numbers=" ".join(str(int(number)) for number in (request.waits, request.check, plan.seed, *bits)),
    )
    for index, part in enumerate(plan.outputs):
        if part.dtype == "int64":
            results[index] = results[index][..., 0].astype(int)
    return list(results)


def unless_failed(
    results: Sequence[Array], failed: Array, statuses: Array, pivots: Array, *, caller: str = "", reason: str = ""
) -> list[Array]:
    """The results. If any member has failed, the computation ends with an error before they can be used.

    Every device learns of a failure and ends. If only one did, the others would wait for it at their next exchange.
    """
    count, axes = math.prod(failed.shape), range(failed.ndim)

    def raise_error() -> Array:
        members = jnp.zeros_like(failed, "int32")
        for axis in axes:
            members = members * failed.shape[axis] + lax.broadcasted_iota("int32", failed.shape, axis)

        def next_failure(last: Array, _: None) -> tuple[Array, Array]:
            member = jnp.where(failed & (members > last), members, count).min()
            return member, jnp.stack([member, *(jnp.where(members == member, x, -1).max() for x in (statuses, pivots))])

        first = lax.scan(next_failure, members.min() - 1, length=MOST_NAMED)[1]
        summary = jnp.concatenate([failed.sum(dtype="int32")[None], first.ravel()])
        numbers = " ".join(map(str, failed.shape))
        call = jax.ffi.ffi_call(RAISE, jax.ShapeDtypeStruct((), bool))
        return call(summary, caller=caller, reason=reason, numbers=numbers)

    if count == 0:
        return list(results)
    passed = lax.cond(failed.any(), raise_error, lambda: True)
    return [jnp.where(passed, x, 0) for x in results]


def register() -> None:
    for platform, name in (("cpu", "cpu"), ("cuda", "CUDA")):
        for target, handler in zip((ROUTINE, RAISE), _core.xla_handlers(platform == "cuda"), strict=True):
            jax.ffi.register_ffi_target(target, handler, platform=name)
        mlir.register_lowering(foreign_p, lower, platform=platform)
    jax.ffi.register_ffi_target_as_batch_partitionable(ROUTINE)


register()
