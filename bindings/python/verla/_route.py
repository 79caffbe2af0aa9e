"""The one route from arrays of any framework to the library. It knows nothing of any routine.

An engine is a module with the `adopt`, `is_followed`, `run` and `apply` of `_direct`. It makes a call a PyTorch
operator, a JAX primitive or Dask tasks, or runs it at once.
"""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _direct
from ._frameworks import is_dask, is_jax, is_torch
from ._operation import Formula, Operation, Request
from ._reports import Report
from ._types import Array


def engine_for(operands: Sequence[object]) -> Any:
    for operand in operands:
        if type(operand) is np.ndarray:
            continue
        if is_torch(operand):
            from ._torch import engine as torch_engine

            return torch_engine
        if is_jax(operand):
            from ._jax import engine as jax_engine

            return jax_engine
        if is_dask(operand):
            from ._dask import engine as dask_engine

            return dask_engine
    return _direct


def adopt(caller: str, *operands: object) -> list[Array]:
    """As arrays of one framework, for a function that has to see their shapes before it calls `run`."""
    return list(engine_for(operands).adopt(caller, operands))


def is_followed(array: Array) -> bool:
    """Whether a transform, a tracer or a derivative follows the array."""
    return bool(engine_for((array,)).is_followed(array))


def run(
    operation: Operation,
    operands: Sequence[object],
    *options: object,
    device: object = None,
    check: bool = True,
    ex: bool = False,
    caller: str | None = None,
) -> list[Any]:
    """The outputs. A `Report` follows them with `ex`, and for a routine that judges its inputs."""
    request = Request(operation, caller or (operation.name + "_ex" if ex else operation.name), options, bool(check), ex)
    results: list[Any] = engine_for(operands).run(request, operands, device)
    if request.reports:
        words = results.pop()
        figures = apply(FIGURES, [words])[0] if is_torch(words) and is_followed(words) else as_floats(words)
        results.append(Report(words[..., 0], figures[..., 1], figures[..., 2], words[..., 3], figures[..., 4]))
    return results


def apply(formula: Formula, arrays: Sequence[Array], *options: object) -> list[Array]:
    return list(engine_for(arrays).apply(formula, arrays, options))


def as_floats(words: Array) -> Array:
    return words.view(sys.modules["torch"].float32 if is_torch(words) else "float32")


# PyTorch 2.11 cannot map a view of another type.
FIGURES = Formula("_figures", lambda words: [as_floats(words[0]).clone()], 1, 1)
