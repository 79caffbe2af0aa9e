"""What `numpy.linalg` does with NumPy's own arrays: it keeps their subclass, and solves single precision in double."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._frameworks import ieee_mode
from ._types import Array, name_of

WIDER = {"float32": "float64", "complex64": "complex128"}
NARROWER = {wide: narrow for narrow, wide in WIDER.items()}
HAS_COMPLEX_EIG = tuple(map(int, np.__version__.split(".")[:2])) >= (2, 5)


def like(given: object, result: Array) -> Array:
    """In the subclass, such as `numpy.matrix`, that the caller gave."""
    if type(given) is np.ndarray or not isinstance(given, np.ndarray) or not isinstance(result, np.ndarray):
        return result
    return given.__array_wrap__(result, None)


def real_if_possible(given: object, values: Array, *vectors: Array) -> tuple[Array, ...]:
    """Before 2.5, NumPy gives real results for real matrices whose eigenvalues are all real."""
    if HAS_COMPLEX_EIG or not isinstance(values, np.ndarray) or np.iscomplexobj(given):  # type: ignore[arg-type]
        return values, *vectors
    with ieee_mode():
        return (values, *vectors) if values.imag.any() else tuple(x.real.copy("K") for x in (values, *vectors))


def is_single(x: object) -> bool:
    return isinstance(x, np.ndarray) and name_of(x.dtype) in WIDER


def narrowed(result: Any) -> Any:
    if isinstance(result, tuple):
        return getattr(result, "_make", tuple)(map(narrowed, result))
    return result.astype(NARROWER.get(name_of(result.dtype), result.dtype))


def in_double(routine: Callable[..., Any], *arrays: Array, may_underflow: bool = True, **options: object) -> Any:
    """routine(*arrays, **options). A result that does not fit single precision is left to the routine to refuse."""
    if all(is_single(x) for x in arrays):
        with ieee_mode():
            wide = [x.astype(WIDER[name_of(x.dtype)]) for x in arrays]
        result = routine(*wide, **options)
        try:
            with ieee_mode(), np.errstate(over="raise", under="ignore" if may_underflow else "raise"):
                return narrowed(result)
        except FloatingPointError:
            pass
    return routine(*arrays, **options)
