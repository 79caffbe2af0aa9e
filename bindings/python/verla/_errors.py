"""What the caller is told when a matrix has no trustworthy answer, or an argument is wrong."""

import warnings
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from . import _core
from ._core import NumericalError, Status
from ._exceptions import Failure, LinAlgError
from ._frameworks import framework_of, is_instance, is_torch
from ._reports import is_success
from ._types import Array, Shape

Value = TypeVar("Value")

MOST_NAMED = 5


def error_class(like: object) -> type[LinAlgError]:
    """For a tensor, or the shape of one, the error is PyTorch's too."""
    if is_torch(like) or is_instance(like, "torch", "Size"):
        from ._torch.errors import TensorError

        return TensorError
    return LinAlgError


def failure_error(routine: str, failures: list[Failure], pivots: Sequence[int], like: object = None) -> LinAlgError:
    first = [(*failure, pivot) for failure, pivot in zip(failures[:MOST_NAMED], pivots, strict=False)]
    return error_class(like)(_core.describe_failures(routine, first, len(failures)), failures, pivots)


def demand_success(routine: str, statuses: Array, pivots: Array, like: object) -> None:
    """Raises for the members that failed, or warns of a second attempt. The NumPy arrays have the batch's shape."""
    failed = ~is_success(statuses)
    if failed.any():
        failures = [Failure(tuple(i), Status(statuses[tuple(i)])) for i in np.argwhere(failed).tolist()]
        raise failure_error(routine, failures, pivots[failed].tolist(), like) from None
    if (statuses == Status.recovered).any():
        message = f"{routine}: the answer is right, but took a second attempt. The device may be faulty."
        warnings.warn(message, RuntimeWarning, stacklevel=2)


def translate(routine: str, error: NumericalError, like: object) -> LinAlgError:
    """For a lone matrix."""
    return failure_error(routine, [Failure((), error.args[0][0][1])], [-1], like)


def expect_matrices(routine: str, name: str, shape: Shape) -> None:
    """A wrong shape is a LinAlgError, as in NumPy."""
    if len(shape) < 2:
        raise error_class(shape)(f"{routine}: expected {name} of shape (..., m, n), got {tuple(shape)}")


def expect_squares(routine: str, shape: Shape) -> None:
    if len(shape) < 2 or shape[-2] != shape[-1]:
        raise error_class(shape)(f"{routine}: expected Hermitian matrices of shape (..., n, n), got {tuple(shape)}")


def refuse_capture(routine: str, a: Array) -> None:
    """For an `_ex` form that finishes in the framework's own arithmetic."""
    if is_instance(a, "cupy", "ndarray") and framework_of(a).is_capturing(a):
        raise ValueError(f"{routine} cannot be captured on a CuPy stream, whose pool would reuse its temporary arrays")


def choose(routine: str, name: str, given: object, choices: dict[str, Value]) -> Value:
    if not isinstance(given, str) or given not in choices:
        raise ValueError(f"{routine}: expected {name} to be one of {', '.join(map(repr, choices))}, got {given!r}")
    return choices[given]
