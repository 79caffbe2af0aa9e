"""The eigenvalues and eigenvectors of general square matrices."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, overload

from ._frameworks import is_jax, is_torch
from ._operation import Choices, Operation, Options, Sizes
from ._reports import Report
from ._route import run
from ._rules.eig import EIGENSYSTEM
from ._rules.phases import with_fixed_phases
from ._types import Array


class EigResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class EigExResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array
    report: Report


class FullEigResult(NamedTuple):
    """Of the last two, one that was not asked for has a last axis of length 0."""

    eigenvalues: Array
    eigenvectors: Array
    left_eigenvectors: Array
    conditions: Array


class FullEigExResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array
    left_eigenvectors: Array
    conditions: Array
    report: Report


class EigvalsExResult(NamedTuple):
    eigenvalues: Array
    report: Report


def wanted_sizes(
    size: Sizes,
    right: bool = True,
    left: bool = False,
    conditions: bool = False,
    balance: bool = True,
    allow_defective: bool = False,
) -> Choices:
    sizes = {
        letter: size["n"] if wanted else 0 for letter, wanted in zip("rlc", (right, left, conditions), strict=True)
    }
    return sizes | {"balance": balance, "allow_defective": allow_defective}


def eigenvalue_sizes(size: Sizes, right: bool = False, balance: bool = True) -> Choices:
    """Its vectors only serve the derivative, which judges them itself."""
    return wanted_sizes(size, right, False, False, balance, True)


def with_both_sides(right: bool, left: bool, conditions: bool, balance: bool, allow_defective: bool) -> Options | None:
    return (
        None if right and (left or not conditions) else (True, left or conditions, conditions, balance, allow_defective)
    )


def with_right_side(right: bool, balance: bool) -> Options | None:
    return None if right else (True, balance)


def fix_phases(_inputs: Sequence[Array], outputs: list[Array], _may_look: bool) -> tuple[list[Array], None]:
    """In the frameworks that differentiate."""
    w, v, y, conditions = outputs
    return [w, with_fixed_phases(v), with_fixed_phases(y), conditions] if is_torch(v) or is_jax(v) else outputs, None


EIG = Operation("eig", "geev", wanted_sizes, EIGENSYSTEM, fuller=with_both_sides, finish=fix_phases)
EIGVALS = Operation("eigvals", "geev", eigenvalue_sizes, EIGENSYSTEM, fuller=with_right_side, finish=fix_phases)


@overload
def eig(
    a: Array,
    *,
    left: Literal[False] = ...,
    conditions: Literal[False] = ...,
    balance: bool = ...,
    allow_defective: bool = ...,
    device: object = ...,
    check: bool = ...,
) -> EigResult: ...
@overload
def eig(
    a: Array,
    *,
    left: bool = ...,
    conditions: bool = ...,
    balance: bool = ...,
    allow_defective: bool = ...,
    device: object = ...,
    check: bool = ...,
) -> Array: ...
def eig(
    a: Array,
    *,
    left: bool = False,
    conditions: bool = False,
    balance: bool = True,
    allow_defective: bool = False,
    device: object = None,
    check: bool = True,
) -> Array:
    """Complex eigenvalues w, in no particular order, and vectors v of length 1: a @ v = v * w.

    With `left` or `conditions` the result is a `FullEigResult`.

    Args:
        a: Matrices of shape (..., n, n). Those that are real give exact conjugate pairs.
        left: Also finds the y of yᴴ @ a = w·yᴴ.
        conditions: Also finds 1/|yᴴ @ v| for each eigenvalue: a small change of `a` moves it by at most this multiple
            of its norm.
        balance: Tries a diagonal similarity first, which gives a badly scaled matrix more digits.
        allow_defective: Returns vectors even if they are no basis, as those of a Jordan block.
        device, check: As for `eigh`.

    Raises:
        LinAlgError: A matrix has no trustworthy answer, or is defective.

    >>> verla.eig([[0, -1], [1, 0]]).eigenvalues
    array([0.+1.j, 0.-1.j])
    >>> verla.eig([[1, 3], [0, 5]], conditions=True).conditions
    array([1.25, 1.25])
    """
    found = run(EIG, (a,), True, *map(bool, (left, conditions, balance, allow_defective)), device=device, check=check)
    return FullEigResult(*found) if left or conditions else EigResult(*found[:2])


def eig_ex(
    a: Array,
    *,
    left: bool = False,
    conditions: bool = False,
    balance: bool = True,
    allow_defective: bool = False,
    device: object = None,
    check: bool = True,
) -> EigExResult | FullEigExResult:
    """`eig` with a report, as `eigh_ex` has. Its rcond is the least |yᴴ @ v| of the balanced matrix."""
    options = map(bool, (left, conditions, balance, allow_defective))
    found = run(EIG, (a,), True, *options, device=device, check=check, ex=True)
    return FullEigExResult(*found) if left or conditions else EigExResult(found[0], found[1], found[-1])


def eigvals(a: Array, *, balance: bool = True, device: object = None, check: bool = True) -> Array:
    """The eigenvalues of `eig` alone, of a defective matrix too.

    >>> verla.eigvals([[2, 1], [0, 2]])
    array([2.+0.j, 2.+0.j])
    """
    return run(EIGVALS, (a,), False, bool(balance), device=device, check=check)[0]


def eigvals_ex(a: Array, *, balance: bool = True, device: object = None, check: bool = True) -> EigvalsExResult:
    """`eigvals` with a report, as `eigh_ex` has."""
    w, *_, report = run(EIGVALS, (a,), False, bool(balance), device=device, check=check, ex=True)
    return EigvalsExResult(w, report)
