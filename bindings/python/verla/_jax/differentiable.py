"""Gives a primitive its rule, so that it can be mapped, and differentiated in any nesting of the two modes.

JAX takes a gradient by transposing the tangent. So the tangent is a primitive of its own, whose transpose is the rule's
other formula. That is then told which results the loss does not use, which JAX knows as symbolic zeros.
"""

import os
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from .._algebra import is_inexact, or_zeros
from .._exceptions import LinAlgError
from .._rule import Derivatives, Point, Precision, Rule
from .._types import Array

TF32_EPS, BFLOAT16_EPS = 2.0**-10, 2.0**-7
FULL_PRODUCTS = ("highest", "float32", "F32_F32_F32", "F64_F64_F64")


def precision_of(a: Array) -> Precision:
    """For a routine that is called on `a` under the present settings. Flushing to zero loses all below `tiny`."""
    info, setting = jnp.finfo(a.dtype), jax.config.jax_default_matmul_precision or "default"
    eps = loss_eps = float(info.eps)
    is_placed_later = isinstance(a, jax.core.Tracer) or not isinstance(a, jax.Array)
    platform = jax.default_backend() if is_placed_later else next(iter(a.devices())).platform
    if info.bits == 32 and setting not in FULL_PRODUCTS and platform != "cpu":
        loss_eps = TF32_EPS if os.environ.get("NVIDIA_TF32_OVERRIDE") != "0" else eps
    if info.bits == 32 and setting.startswith(("BF16", "F16", "ANY_F8")):
        loss_eps = BFLOAT16_EPS
    return Precision(eps, float(info.tiny) / eps, loss_eps)


class Linearization(NamedTuple):
    """A call whose derivative is taken. Its arrays are the inputs, the outputs, any reports, and then the tangents."""

    name: str
    rule: Rule
    options: tuple[Any, ...]
    precision: Precision
    waits: bool
    wanted: tuple[bool, ...]
    outputs: int
    with_words: bool

    def __repr__(self) -> str:
        return self.name

    def parts(self, arrays: Sequence[Array]) -> tuple[Sequence[Array], Sequence[Array], Sequence[Array]]:
        """The inputs, the outputs and the tangents."""
        count = len(self.wanted)
        return arrays[:count], arrays[count : count + self.outputs], arrays[count + self.outputs + self.with_words :]

    def derive(self, arrays: Sequence[Array], known: Derivatives, *, reverse: bool) -> Derivatives:
        """On concrete arrays the formula is compiled as a whole, which is several times as fast as step by step."""
        arrays = arrays[: len(self.wanted) + self.outputs + self.with_words]
        if any(isinstance(x, jax.core.Tracer) for x in (*arrays, *known)):
            return self.formula(arrays, known, reverse)
        try:
            found: Derivatives = compiled_formula(self, arrays, known, reverse)
            return jax.block_until_ready(found) if self.waits else found
        except jax.errors.JaxRuntimeError as error:
            if (refusal := re.search(r"\w+: no (trustworthy )?derivative[^[\n]*", str(error))) is None:
                raise
            raise LinAlgError(refusal[0].rstrip()) from None  # without what XLA adds in brackets

    def formula(self, arrays: Sequence[Array], known: Derivatives, reverse: bool) -> Derivatives:
        inputs, outputs, _ = self.parts(arrays)
        point = Point(self.name, inputs, self.options, outputs, self.precision, self.waits, self.wanted)
        words = arrays[len(inputs) + len(outputs)] if self.with_words else None
        with jax.default_matmul_precision("highest"), jax.numpy_rank_promotion("allow"):  # noqa: SIM117
            with jax.numpy_dtype_promotion("standard"):
                return self.rule.derive(point, known, reverse=reverse, words=words)


# Without `keep_unused`, a result that needs no argument, as an empty one, would come on the default device.
compiled_formula = jax.jit(Linearization.formula, static_argnums=(0, 3), keep_unused=True)


def spread(values: Sequence[Array], places: Sequence[bool]) -> list[Array | None]:
    remaining = iter(values)
    return [next(remaining) if place else None for place in places]


def zero_like(x: Array) -> Any:
    return ad.Zero(jax.typeof(x).to_tangent_aval())


def tangents_at(*arrays: Array, at: Linearization) -> list[Array]:
    """Those of the outputs that are not integers."""
    _, outputs, given = at.parts(arrays)
    found = at.derive(arrays, spread(given, at.wanted), reverse=False)
    return [or_zeros(d, x).astype(x.dtype) for d, x in zip(found, outputs, strict=True) if is_inexact(x)]


def transpose(cotangents: Sequence[Array], *arrays: Array, at: Linearization) -> list[Array | None]:
    """A cotangent of JAX is the conjugate of a gradient."""
    inputs, outputs, given = at.parts(arrays)
    known = [None if type(x) is ad.Zero else x.conj() for x in cotangents]
    found = at.derive(arrays, spread(known, [is_inexact(x) for x in outputs]), reverse=True)
    found = [d if d is None else d.conj().astype(x.dtype) for d, x in zip(found, inputs, strict=True)]
    found = [d for d, wanted in zip(found, at.wanted, strict=True) if wanted]
    linear = [d if ad.is_undefined_primal(x) else None for d, x in zip(found, given, strict=True)]
    return [*[None] * (len(arrays) - len(linear)), *linear]


def higher_tangents(arrays: Sequence[Array], tangents: Sequence[Array], *, at: Linearization) -> Any:
    moving = [type(tangent) is not ad.Zero for tangent in tangents]

    def of_moving(*moved: Array) -> list[Array]:
        return tangents_at(*(x if y is None else y for x, y in zip(arrays, spread(moved, moving), strict=True)), at=at)

    return jax.jvp(of_moving, *([x for x, m in zip(own, moving, strict=True) if m] for own in (arrays, tangents)))


def mapped_tangents(arrays: Sequence[Array], axes: Sequence[int | None], *, at: Linearization) -> Any:
    found = jax.vmap(lambda *each: tangents_at(*each, at=at), tuple(axes))(*arrays)
    return found, [0] * len(found)


tangent_p = Primitive("verla_tangent")
tangent_p.multiple_results = True
tangent_p.def_impl(tangents_at)
tangent_p.def_abstract_eval(lambda *types, at: [x for x in at.parts(types)[1] if is_inexact(x)])
mlir.register_lowering(tangent_p, mlir.lower_fun(tangents_at))
ad.primitive_jvps[tangent_p] = higher_tangents
ad.primitive_transposes[tangent_p] = transpose
batching.primitive_batchers[tangent_p] = mapped_tangents


def tangents_of(
    name: str,
    rule: Rule,
    options: tuple[Any, ...],
    inputs: Sequence[Array],
    tangents: Sequence[Array],
    results: Sequence[Array],
    *,
    waits: bool,
    with_words: bool,
) -> list[Array]:
    """One for each result of a call. With `with_words`, the last result holds the reports."""
    wanted = tuple(type(t) is not ad.Zero and is_inexact(x) for t, x in zip(tangents, inputs, strict=True))
    places, found = [is_inexact(x) and any(wanted) for x in results], []
    if any(places):
        count = len(results) - with_words
        at = Linearization(name, rule, options, precision_of(inputs[0]), waits, wanted, count, with_words)
        found = tangent_p.bind(*inputs, *results, *(t for t, w in zip(tangents, wanted, strict=True) if w), at=at)
    return [zero_like(x) if d is None else d for d, x in zip(spread(found, places), results, strict=True)]


def define(
    name: str,
    *,
    eagerly: Callable[..., list[Array]],
    compiled: Callable[..., list[Array]],
    types: Callable[..., list[Any]],
    differentiate: Callable[..., tuple[list[Array], list[Array]]],
) -> Any:
    """A primitive whose arrays all have the same leading batch axes."""
    primitive = Primitive(name)
    primitive.multiple_results = True
    primitive.def_impl(eagerly)
    primitive.def_abstract_eval(types)
    mlir.register_lowering(primitive, mlir.lower_fun(compiled))
    ad.primitive_jvps[primitive] = differentiate

    def mapped(arrays: Sequence[Array], axes: Sequence[int | None], **parameters: Any) -> Any:
        moved = [x if axis is None else jnp.moveaxis(x, axis, 0) for x, axis in zip(arrays, axes, strict=True)]
        like = next(x for x, axis in zip(moved, axes, strict=True) if axis is not None)
        repeated = [
            jax.vmap(lambda _, y: y, (0, None))(like, x) if axis is None else x
            for x, axis in zip(moved, axes, strict=True)
        ]
        results = primitive.bind(*repeated, **parameters)
        return results, [0] * len(results)

    batching.primitive_batchers[primitive] = mapped
    return primitive
