"""Numbers that a routine takes beside its arrays."""

from ._frameworks import NUMPY, framework_of, ieee_mode
from ._types import Array


def constant(routine: str, value: Array) -> Array:
    """The value, unless it is an array that its framework differentiates or traces, which a Python number would end."""
    framework = framework_of(value)
    return value if framework is NUMPY else framework.adopt(routine, value, value)


def number(routine: str, value: Array) -> complex:
    if isinstance(value, (float, int, complex)):
        return complex(value)
    with ieee_mode():
        return complex(constant(routine, value))
