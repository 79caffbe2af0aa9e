"""Tells the frameworks' arrays apart. None is imported until the caller has done so."""

import contextlib
import functools
import importlib
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import ParamSpec, TypeVar

import numpy as np

from .. import _core
from .._types import Array
from .base import Framework
from .for_numpy import NUMPY

__all__ = [
    "NUMPY",
    "common_framework",
    "framework_of",
    "ieee_arithmetic",
    "ieee_mode",
    "is_compiling",
    "is_dask",
    "is_instance",
    "is_jax",
    "is_spread",
    "is_tall_dask",
    "is_torch",
    "untraced",
]

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def is_instance(value: object, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name, ()))


def is_torch(value: object) -> bool:
    return type(value) is not np.ndarray and is_instance(value, "torch", "Tensor")


def is_jax(value: object) -> bool:
    """torch.compile could not ask this of a tensor."""
    return type(value) is not np.ndarray and not is_torch(value) and is_instance(value, "jax", "Array")


def is_dask(value: object) -> bool:
    return is_instance(value, "dask.array", "Array")


def is_spread(value: Array) -> bool:
    """Whether its members may lie in several chunks, or on several devices."""
    if is_jax(value):
        return not sys.modules["jax"].typeof(value).sharding.mesh.empty
    return not is_torch(value) and is_dask(value)


def is_tall_dask(value: Array) -> bool:
    """Whether it is one tall matrix in chunks of rows."""
    return bool(is_dask(value) and value.ndim == 2 and value.numblocks[0] > 1 and value.shape[0] > value.shape[1])


@functools.cache
def load(name: str) -> Framework:
    framework: Framework = importlib.import_module(f".for_{name}", __name__).FRAMEWORK
    return framework


def framework_of(value: object) -> Framework:
    """NumPy stands for lists, numbers and whatever else it can convert."""
    if type(value) is not np.ndarray:
        for module, name in (("torch", "Tensor"), ("cupy", "ndarray"), ("jax", "Array")):
            if is_instance(value, module, name):
                return load(module)
    return NUMPY


def common_framework(routine: str, operands: Sequence[object]) -> tuple[Framework, object]:
    """That of the first operand that is not NumPy's, and that operand."""
    framework, like = NUMPY, None
    for operand in operands:
        own = framework_of(operand)
        if framework is NUMPY:
            framework, like = own, operand
        elif own not in (framework, NUMPY):
            raise TypeError(f"{routine}: expected arrays of one kind, got {framework.name}'s and {own.name}'s")
    return framework, like


def is_compiling() -> bool:
    return "torch._dynamo" in sys.modules and bool(sys.modules["torch"].compiler.is_compiling())


def ieee_mode() -> contextlib.AbstractContextManager[None]:
    """For comparing or converting the caller's numbers, on a thread that may be flushing subnormal ones to zero."""
    return contextlib.nullcontext() if is_compiling() else _core.IeeeMode()


def ieee_arithmetic() -> contextlib.AbstractContextManager[None]:
    """`ieee_mode`, in which NumPy does not warn of an infinite or NaN result either."""
    return contextlib.nullcontext() if is_compiling() else quiet_ieee_mode()


@contextlib.contextmanager
def quiet_ieee_mode() -> Iterator[None]:
    with _core.IeeeMode(), np.errstate(all="ignore"):
        yield


def untraced(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Makes torch.compile run a function as it is, since a trace cannot see what the library writes."""

    @functools.wraps(function)
    def run(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        chosen: Callable[Parameters, Result] = (
            sys.modules["torch"].compiler.disable(function) if is_compiling() else function
        )
        return chosen(*args, **kwargs)

    return run
