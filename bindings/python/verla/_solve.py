"""Square linear systems and inverses."""

from collections.abc import Sequence
from typing import NamedTuple

from ._errors import choose
from ._operation import FORMS, TRIANGLES, Choices, Operation, Sizes
from ._reports import Report
from ._route import run
from ._rules import lu, systems
from ._scalars import share
from ._sides import solve_for
from ._standard import triangle_of
from ._types import Array

ASSUMPTIONS = {"general": 0, "definite": 1, "lower": 2, "upper": 3}
"""The numbers of the library's enumerators."""
SPELLINGS = {
    "gen": "general",
    "general": "general",
    "pos": "definite",
    "positive definite": "definite",
    "lower triangular": "lower",
    "upper triangular": "upper",
}
TRANSPOSITIONS = {0: "plain", 1: "transposed", 2: "adjoint"}


class SolveExResult(NamedTuple):
    solution: Array
    report: Report


class InvExResult(NamedTuple):
    inverse: Array
    report: Report


def least_rcond(_size: Sizes, rcond: float | None = None) -> Choices:
    return {} if rcond is None else {"rcond": rcond}


def system_choices(
    size: Sizes, assume: str = "general", uplo: str | None = None, rcond: float | None = None
) -> Choices:
    return {"assume": ASSUMPTIONS[assume], "triangle": TRIANGLES[uplo]} | least_rcond(size, rcond)


def factored_choices(size: Sizes, form: str = "plain", rcond: float | None = None) -> Choices:
    return {"form": FORMS[form]} | least_rcond(size, rcond)


SOLVE = Operation("solve", "gesv", system_choices, systems.SOLUTION)
LU_SOLVE = Operation("lu_solve", "getrs", factored_choices, lu.SOLUTION)
INV = Operation("inv", "geinv", least_rcond, systems.INVERSE)


def system_options(caller: str, assume_a: str, uplo: str | None, rcond: float | None) -> tuple[object, ...]:
    assume = choose(caller, "assume_a", assume_a, SPELLINGS)
    if uplo is not None and assume != "definite":
        raise ValueError(f"{caller}: expected UPLO only with assume_a='pos', got it with {assume_a!r}")
    return assume, triangle_of(caller, uplo), share(caller, "rcond", rcond)


def solve(
    a: Array,
    b: Array,
    *,
    assume_a: str = "gen",
    UPLO: str | None = None,
    rcond: float | None = None,
    device: object = None,
    check: bool = True,
) -> Array:
    """The x of a @ x = b. Rows and columns are scaled first, so a matrix is not singular merely because they differ.

    Args:
        a: Matrices of shape (..., n, n).
        b: One vector of shape (n,), or matrices of shape (..., n, k), as in NumPy 2.
        assume_a: "gen" or "general"; "pos" or "positive definite"; or "lower triangular" or "upper triangular", of
            which the other triangle is not read.
        UPLO: For a positive definite matrix, as for `eigh`.
        rcond: A matrix is singular if, once it is scaled, its reciprocal condition is less than this. By default ε,
            where no digit of x is certain. With 0, only a pivot of zero is refused.
        device, check: As for `eigh`.

    Raises:
        LinAlgError: A matrix is singular or not as assumed, an input is not finite, or x does not fit the type.

    >>> verla.solve([[2, 1], [1, 3]], [4, 7])
    array([1., 2.])
    """
    options = system_options("solve", assume_a, UPLO, rcond)
    return solve_for(SOLVE, (a, b), *options, device=device, check=check, ex=False)[0]


def solve_ex(
    a: Array,
    b: Array,
    *,
    assume_a: str = "gen",
    UPLO: str | None = None,
    rcond: float | None = None,
    device: object = None,
    check: bool = True,
) -> SolveExResult:
    """`solve` with a report, as `eigh_ex` has, which holds the reciprocal condition.

    >>> report = verla.solve_ex([[1, 2], [2, 4]], [1, 1]).report
    >>> verla.Status(report.status).name, float(report.rcond)
    ('singular', 0.0)
    """
    options = system_options("solve_ex", assume_a, UPLO, rcond)
    return SolveExResult(*solve_for(SOLVE, (a, b), *options, device=device, check=check, ex=True))


def substitute(
    pair: Sequence[Array], b: Array, trans: int, rcond: float | None, device: object, check: bool, ex: bool
) -> list[Array]:
    caller = "lu_solve_ex" if ex else "lu_solve"
    if not isinstance(pair, (tuple, list)) or len(pair) != 2:
        raise TypeError(f"{caller}: expected the pair (lu, pivots) that lu_factor gives, and then b")
    if trans not in (0, 1, 2):
        raise ValueError(f"{caller}: expected trans to be 0, 1 or 2, got {trans!r}")
    options = TRANSPOSITIONS[int(trans)], share(caller, "rcond", rcond)
    return solve_for(LU_SOLVE, (*pair, b), *options, device=device, check=check, ex=ex)


def lu_solve(
    lu_and_piv: Sequence[Array],
    b: Array,
    trans: int = 0,
    *,
    rcond: float | None = None,
    device: object = None,
    check: bool = True,
) -> Array:
    """`solve` with the factors of a square matrix, as in SciPy.

    Args:
        lu_and_piv: What `lu_factor` gives, here or in SciPy. The pivots are integers that count from 0.
        trans: 0 solves with the matrix, 1 with its transpose, and 2 with its conjugate transpose.
        b, rcond, device, check: As for `solve`.

    >>> verla.lu_solve(verla.lu_factor([[1, 3], [2, 4]]), [5, 11], trans=1)
    array([1., 2.])
    """
    return substitute(lu_and_piv, b, trans, rcond, device, check, ex=False)[0]


def lu_solve_ex(
    lu_and_piv: Sequence[Array],
    b: Array,
    trans: int = 0,
    *,
    rcond: float | None = None,
    device: object = None,
    check: bool = True,
) -> SolveExResult:
    """`lu_solve` with a report, as `solve_ex` has."""
    return SolveExResult(*substitute(lu_and_piv, b, trans, rcond, device, check, ex=True))


def inv(a: Array, *, rcond: float | None = None, device: object = None, check: bool = True) -> Array:
    """The inverse of each matrix. The arguments and the errors are those of `solve`.

    >>> verla.inv([[2, 1], [2, 2]])
    array([[ 1. , -0.5],
           [-1. ,  1. ]])
    """
    return run(INV, (a,), share("inv", "rcond", rcond), device=device, check=check)[0]


def inv_ex(a: Array, *, rcond: float | None = None, device: object = None, check: bool = True) -> InvExResult:
    """`inv` with a report, as `solve_ex` has."""
    return InvExResult(*run(INV, (a,), share("inv_ex", "rcond", rcond), device=device, check=check, ex=True))
