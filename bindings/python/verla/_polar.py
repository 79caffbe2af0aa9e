"""The polar decomposition."""

from typing import NamedTuple

from ._errors import choose
from ._operation import SIDES, Choices, Operation, Sizes
from ._reports import Report
from ._route import run
from ._rules.polar import RULE
from ._types import Array


class PolarResult(NamedTuple):
    U: Array
    P: Array


class PolarExResult(NamedTuple):
    U: Array
    P: Array
    report: Report


def side_choices(size: Sizes, side: str = "right") -> Choices:
    return {"side": choose("polar", "side", side, SIDES), "q": size["n" if side == "right" else "m"]}


POLAR = Operation("polar", "polar", side_choices, RULE)
NAMED_SIDES = {side: side for side in SIDES}


def polar(a: Array, side: str = "right", *, device: object = None, check: bool = True) -> PolarResult:
    """a = U @ P, where P is Hermitian and semidefinite, and U is the nearest matrix with orthonormal columns or rows.

    Args:
        a: Matrices of shape (..., m, n), of any rank. U has that shape too.
        side: Of P. With "left", a = P @ U.
        device, check: As for `eigh`.

    Raises:
        LinAlgError: A matrix has no trustworthy answer.

    >>> verla.polar([[0, -3], [2, 0]]).P.diagonal()
    array([2., 3.])
    """
    u, p, _ = run(POLAR, (a,), choose("polar", "side", side, NAMED_SIDES), device=device, check=check)
    return PolarResult(u, p)


def polar_ex(a: Array, side: str = "right", *, device: object = None, check: bool = True) -> PolarExResult:
    """`polar` with a report, as `eigh_ex` has."""
    side = choose("polar_ex", "side", side, NAMED_SIDES)
    u, p, _, report = run(POLAR, (a,), side, device=device, check=check, ex=True)
    return PolarExResult(u, p, report)
