"""Element types, by NumPy's names, and what they are computed in."""

import functools
from typing import Any, TypeAlias

Array: TypeAlias = Any
"""An array of any of the frameworks, which share no base class."""

Shape: TypeAlias = tuple[int, ...]

REAL_PART = {"complex32": "float16", "complex64": "float32", "complex128": "float64"}
WIDENED = {"float16": "float32", "bfloat16": "float32", "complex32": "complex64"}
SCALARS = ("float32", "float64", "complex64", "complex128")
STORED = (*SCALARS, *WIDENED)


def is_integer(dtype: str) -> bool:
    return dtype.startswith(("int", "uint", "bool"))


def real_part(dtype: str) -> str:
    return REAL_PART.get(dtype, dtype)


def widened(dtype: str) -> str:
    return WIDENED.get(dtype, dtype)


def solving_type(routine: str, *dtypes: str) -> str:
    """The least of the four scalar types that holds all of them. Integers count as float64, as in NumPy."""
    for dtype in dtypes:
        if dtype not in STORED and not is_integer(dtype):
            raise TypeError(f"{routine}: expected integers or floating-point numbers of 16 to 64 bits, got {dtype}")
    double = any(dtype in ("float64", "complex128") or is_integer(dtype) for dtype in dtypes)
    if any(dtype in REAL_PART for dtype in dtypes):
        return "complex128" if double else "complex64"
    return "float64" if double else "float32"


@functools.cache
def name_of(dtype: object) -> str:
    """NumPy takes microseconds to find a type's name, so it is remembered."""
    return str(getattr(dtype, "name", dtype)).removeprefix("torch.")
