"""Determinants and their logarithms."""

from typing import NamedTuple

from ._operation import Operation
from ._reports import Report
from ._route import run
from ._rules.determinant import DETERMINANT, LOGARITHM
from ._types import Array


class DetExResult(NamedTuple):
    determinant: Array
    report: Report


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


class SlogdetExResult(NamedTuple):
    sign: Array
    logabsdet: Array
    report: Report


DET = Operation("det", "gedet", rule=DETERMINANT)
SLOGDET = Operation("slogdet", "gelogdet", rule=LOGARITHM)


def det(a: Array, *, device: object = None, check: bool = True) -> Array:
    """The determinant of each matrix. That of a singular one is 0 or a rounding error, and has a first derivative.

    Args:
        a: Matrices of shape (..., n, n).
        device, check: As for `eigh`.

    Raises:
        LinAlgError: A matrix is not finite, or its determinant overflows or underflows to zero. Use `slogdet` then.

    >>> float(verla.det([[1, 2], [4, 2]]))
    -6.0
    """
    return run(DET, (a,), device=device, check=check)[0]


def det_ex(a: Array, *, device: object = None, check: bool = True) -> DetExResult:
    """`det` with a report, as `eigh_ex` has."""
    return DetExResult(*run(DET, (a,), device=device, check=check, ex=True))


def slogdet(a: Array, *, device: object = None, check: bool = True) -> SlogdetResult:
    """The determinant as sign·exp(logabsdet), which is never out of range. If it is zero, they are 0 and −inf.

    >>> sign, logarithm = verla.slogdet([[0, 1e200], [1e200, 0]])
    >>> float(sign), round(float(logarithm), 3)
    (-1.0, 921.034)
    """
    return SlogdetResult(*run(SLOGDET, (a,), device=device, check=check))


def slogdet_ex(a: Array, *, device: object = None, check: bool = True) -> SlogdetExResult:
    """`slogdet` with a report, as `eigh_ex` has."""
    return SlogdetExResult(*run(SLOGDET, (a,), device=device, check=check, ex=True))
