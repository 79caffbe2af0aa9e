"""A part of the spectrum, as SciPy's `eigh` names it."""

import math
import operator
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

from ._frameworks import ieee_mode
from ._types import Shape

End = TypeVar("End")


def ends_of(routine: str, name: str, given: Iterable[Any], convert: Callable[[Any], End], kind: str) -> tuple[End, End]:
    try:
        low, high = map(convert, given)
    except (TypeError, ValueError):
        raise ValueError(f"{routine}: expected {name} to be two {kind}, got {given!r}") from None
    return low, high


class Subset(NamedTuple):
    """One of the two is None."""

    by_index: tuple[int, int] | None
    by_value: tuple[float, float] | None

    @property
    def ends(self) -> Any:
        return self.by_value if self.by_index is None else self.by_index

    def expect_of(self, routine: str, shape: Shape) -> None:
        if self.by_index is not None and not 0 <= self.by_index[0] <= self.by_index[1] < shape[-1]:
            raise ValueError(
                f"{routine}: expected subset_by_index with 0 <= first <= last < {shape[-1]}, got {self.by_index}"
            )
        if self.by_value is not None and math.prod(shape[:-2]) != 1:
            raise ValueError(f"{routine}: subset_by_value takes a single matrix; for a batch, use subset_by_index")


def subset_of(routine: str, by_index: Iterable[int] | None, by_value: Iterable[float] | None) -> Subset | None:
    if by_value is None:
        if by_index is None:
            return None
        return Subset(ends_of(routine, "subset_by_index", by_index, operator.index, "integers"), None)
    if by_index is not None:
        raise ValueError(f"{routine}: expected subset_by_index or subset_by_value, got both")
    with ieee_mode():
        low, high = ends_of(routine, "subset_by_value", by_value, float, "numbers")
        ordered = low < high
    if not ordered:
        raise ValueError(f"{routine}: expected subset_by_value with low < high, got {(low, high)}")
    return Subset(None, (low, high))
