"""Shapes, and element types by NumPy's names: what they combine to, and what they are computed in."""

import functools
from collections.abc import Sequence
from typing import Any, TypeAlias

Array: TypeAlias = Any
"""An array of any of the frameworks, which share no base class."""

Shape: TypeAlias = tuple[int, ...]

REAL_PART = {"complex32": "float16", "complex64": "float32", "complex128": "float64"}
WIDENED = {"float16": "float32", "bfloat16": "float32", "complex32": "complex64"}
SCALARS = ("float32", "float64", "complex64", "complex128")
STORED = (*SCALARS, *WIDENED)


def common_batch(routine: str, batches: Sequence[Shape]) -> Shape:
    """What the shapes broadcast to. Sizes may be symbols."""
    common = tuple(batches[0])
    for batch in batches[1:]:
        ours, theirs = (1,) * (len(batch) - len(common)) + common, (1,) * (len(common) - len(batch)) + tuple(batch)
        if any(x != y and x != 1 and y != 1 for x, y in zip(ours, theirs, strict=True)):
            got = " and ".join(str(tuple(batch)) for batch in batches)
            raise ValueError(f"{routine}: expected dimensions that broadcast together, got {got}")
        common = tuple(y if x == 1 else x for x, y in zip(ours, theirs, strict=True))
    return common


@functools.lru_cache(maxsize=256)
def packed_strides(shape: Shape, by_columns: bool) -> Shape:
    """In elements. With `by_columns`, the last two axes are matrices that are stored so."""
    sizes = [*shape[:-2], shape[-1], shape[-2]] if by_columns else shape
    strides: list[int] = []
    stride = 1
    for size in reversed(sizes):
        strides.insert(0, stride)
        stride *= size or 1
    return (*strides[:-2], strides[-1], strides[-2]) if by_columns else tuple(strides)


def is_integer(dtype: str) -> bool:
    return dtype.startswith(("int", "uint", "bool"))


def real_part(dtype: str) -> str:
    return REAL_PART.get(dtype, dtype)


def complex_type(dtype: str) -> str:
    """For the four scalar types."""
    return "complex64" if real_part(dtype) == "float32" else "complex128"


def epsilon_of(dtype: str) -> float:
    """For the four scalar types."""
    return 2.0**-23 if real_part(dtype) == "float32" else 2.0**-52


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
