"""Numbers that a routine takes beside its arrays."""

import math

from ._frameworks import NUMPY, framework_of, ieee_mode, untraced
from ._types import Array


@untraced
def number_in(routine: str, array: Array) -> complex:
    """Refuses an array that its framework differentiates or traces, which a Python number would end."""
    if isinstance(array, (list, tuple)) or math.prod(getattr(array, "shape", ())) != 1:
        raise TypeError(f"{routine}: expected one number for the whole batch, got several")
    framework = framework_of(array)
    with ieee_mode():
        return complex(array if framework is NUMPY else framework.adopt(routine, array, array))


def number(routine: str, value: Array) -> complex:
    return complex(value) if isinstance(value, (float, int, complex)) else number_in(routine, value)


def real_number(routine: str, value: Array) -> float:
    """Unlike `number`, it takes a float that torch.compile holds as a symbol."""
    return float(value) if isinstance(value, (float, int)) else number(routine, value).real


def bound(routine: str, name: str, value: Array) -> float | None:
    """None, or one number that is at least 0."""
    if value is None:
        return None
    if isinstance(value, (list, tuple)) or math.prod(getattr(value, "shape", ())) != 1:
        raise TypeError(f"{routine}: expected {name} to be one number for the whole batch")
    given = real_number(routine, value)
    if not given >= 0:
        raise ValueError(f"{routine}: expected {name} to be at least 0, got {given}")
    return given


def share(routine: str, name: str, value: Array) -> float | None:
    """None, or one number from 0 to below 1."""
    given = bound(routine, name, value)
    if given is not None and given >= 1:
        raise ValueError(f"{routine}: expected {name} to be below 1, got {given}")
    return given
