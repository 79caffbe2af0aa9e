"""Numbers that a routine takes beside its arrays."""

from ._frameworks import NUMPY, framework_of, ieee_mode, untraced
from ._types import Array


@untraced
def number_in(routine: str, array: Array) -> complex:
    """Refuses an array that its framework differentiates or traces, which a Python number would end."""
    framework = framework_of(array)
    with ieee_mode():
        return complex(array if framework is NUMPY else framework.adopt(routine, array, array))


def number(routine: str, value: Array) -> complex:
    return complex(value) if isinstance(value, (float, int, complex)) else number_in(routine, value)
