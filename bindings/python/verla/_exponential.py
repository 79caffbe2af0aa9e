"""The exponential of any square matrix."""

from typing import NamedTuple

from ._operation import Operation
from ._reports import Report
from ._route import run
from ._rules.exponential import RULE
from ._types import Array


class ExpmExResult(NamedTuple):
    exponential: Array
    report: Report


EXPM = Operation("expm", "geexp", rule=RULE)


def expm(a: Array, *, device: object = None, check: bool = True) -> Array:
    """The matrix exponential, by scaling and squaring with an order and a scale that are chosen for each matrix.

    Args:
        a: Matrices of shape (..., n, n).
        device, check: As for `eigh`.

    Raises:
        LinAlgError: A matrix is not finite, its exponential overflows, or rounding may have left no digit of it.

    >>> verla.expm([[0, 3], [0, 0]])
    array([[1., 3.],
           [0., 1.]])
    """
    return run(EXPM, (a,), device=device, check=check)[0]


def expm_ex(a: Array, *, device: object = None, check: bool = True) -> ExpmExResult:
    """`expm` with a report, as `eigh_ex` has. Its `rcond` is ε over the estimate of the relative error."""
    return ExpmExResult(*run(EXPM, (a,), device=device, check=check, ex=True))
