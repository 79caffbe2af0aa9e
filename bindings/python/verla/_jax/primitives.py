"""The two primitives: one for every operation, and one for every formula.

Called eagerly, they look at the reports and raise as for any other array. In a compiled function a handler raises.
"""

import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from .. import _direct
from .._errors import demand_success
from .._operation import Formula, Options, Part, Plan, Request, leading_block
from .._reports import is_success
from .._types import Array, name_of
from .differentiable import define, tangents_of, zero_like
from .foreign import call_routine, result_type, unless_failed


def plan_for(request: Request, inputs: Sequence[Any]) -> Plan:
    return request.plan([x.shape for x in inputs], name_of(inputs[0].dtype))


@functools.partial(jax.jit, static_argnames="request", keep_unused=True)
def solve(*inputs: Array, request: Request) -> list[Array]:
    with jax.numpy_rank_promotion("allow"), jax.numpy_dtype_promotion("standard"):
        return _direct.finished(request, inputs, call_routine(request, plan_for(request, inputs), inputs))


def solve_eagerly(*inputs: Array, request: Request) -> list[Array]:
    with jax.disable_jit(False):
        results: list[Array] = solve(*inputs, request=request)
    if request.waits:
        words = np.asarray(results.pop().block_until_ready())  # which, unlike the copy, hears a signal
        demand_success(request.caller, words[..., 0], words[..., 3], None)
    return results


def solve_compiled(*inputs: Array, request: Request) -> list[Array]:
    results: list[Array] = solve.__wrapped__(*inputs, request=request)
    if not request.waits:
        return results
    words = results.pop()
    return unless_failed(results, ~is_success(words[..., 0]), words[..., 0], words[..., 3], caller=request.caller)


def solution_types(*inputs: Any, request: Request) -> list[Any]:
    plan = plan_for(request, inputs)
    parts = [Part(shape, jax.dtypes.canonicalize_dtype(dtype), axes) for shape, dtype, axes in plan.outputs]
    return [result_type(inputs[0], len(plan.batch), part) for part in (*parts, *[plan.reports()] * request.reports)]


def solution_tangents(inputs: Sequence[Array], tangents: Sequence[Array], *, request: Request) -> Any:
    fuller = request.for_derivative()
    results = routine_p.bind(*inputs, request=fuller)
    rule, waits, with_words = request.operation.rule, request.waits, request.reports
    found = tangents_of(
        request.caller, rule, fuller.options, inputs, tangents, results, waits=waits, with_words=with_words
    )
    for index, part in enumerate(plan_for(request, inputs).outputs):
        if results[index].shape != part.shape:
            results[index] = leading_block(results[index], part)
            found[index] = leading_block(found[index], part) if results[index].size else zero_like(results[index])
    return results, found


routine_p = define(
    "verla", eagerly=solve_eagerly, compiled=solve_compiled, types=solution_types, differentiate=solution_tangents
)


def evaluate(arrays: Sequence[Array], formula: Formula, options: Options) -> list[Array]:
    with jax.numpy_rank_promotion("allow"), jax.numpy_dtype_promotion("standard"):
        return formula.compute(arrays, *options)


def compute(*arrays: Array, formula: Formula, options: Options) -> list[Array]:
    results = evaluate(arrays, formula, options)
    if not formula.raises:
        return results
    refused = jnp.isnan(results[0]).any((-2, -1))
    none = jnp.zeros_like(refused, "int32")
    return unless_failed(results, refused, none, none, reason=options[-1])


def computed_types(*arrays: Any, formula: Formula, options: Options) -> list[Any]:
    return list(jax.make_jaxpr(lambda *each: evaluate(each, formula, options))(*arrays).out_avals)


def computed_tangents(arrays: Sequence[Array], tangents: Sequence[Array], *, formula: Formula, options: Options) -> Any:
    results = formula_p.bind(*arrays, formula=formula, options=options)
    name, rule = formula.name, formula.rule
    return results, tangents_of(name, rule, options, arrays, tangents, results, waits=formula.waits, with_words=False)


formula_p = define(
    "verla_formula",
    eagerly=lambda *arrays, formula, options: _direct.apply(formula, arrays, options),
    compiled=compute,
    types=computed_types,
    differentiate=computed_tangents,
)
