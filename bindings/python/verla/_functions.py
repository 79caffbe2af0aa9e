"""Powers, the logarithm and the exponential of Hermitian matrices."""

from typing import Any, NamedTuple

from ._operation import TRIANGLES, Choices, Operation, Options, Sizes
from ._reports import Report
from ._route import run
from ._rules.functions import rule_for
from ._scalars import bound, real_number
from ._standard import triangle_of
from ._types import Array

POWER, LOGARITHM, EXPONENTIAL, PSEUDO_INVERSE = range(4)
"""The numbers of the library's enumerators."""


class FunctionExResult(NamedTuple):
    matrix: Array
    rank: Array
    """How many eigenvalues were not cut off, or −1 for a failure."""
    report: Report


def with_eigensystem(uplo: str | None, pairs: bool, *others: object) -> Options | None:
    return None if pairs else (uplo, True, *others)


def define(name: str, function: int, kind: str) -> Operation:
    def choose(
        size: Sizes, uplo: str | None, pairs: bool, p: float, shift: float, rtol: float | None, atol: float | None
    ) -> Choices:
        given = {"triangle": TRIANGLES[uplo], "function": function, "exponent": p, "shift": shift}
        cut_offs = {name: x for name, x in (("rtol", rtol), ("atol", atol)) if x is not None}
        return given | cut_offs | {"c": size["n"] if pairs else 0}

    return Operation(name, "hefun", choose, rule_for(kind), fuller=with_eigensystem)


POWMH, SQRTMH = define("powmh", POWER, "power"), define("sqrtmh", POWER, "power")
LOGMH, EXPMH = define("logmh", LOGARITHM, "log"), define("expmh", EXPONENTIAL, "exp")
PINVH = define("pinvh", PSEUDO_INVERSE, "power")


def evaluate(
    operation: Operation,
    a: Array,
    p: float,
    remedies: tuple[float, float | None, float | None],
    uplo: str | None,
    device: object,
    check: bool,
    ex: bool,
) -> list[Any]:
    caller, (shift, rtol, atol) = operation.name + "_ex" * ex, remedies
    if any(isinstance(x, complex) or "complex" in str(getattr(x, "dtype", "")) for x in (p, shift)):
        raise TypeError(f"{caller}: expected a real exponent and shift; funmh takes a complex function")
    numbers = (
        real_number(caller, p),
        real_number(caller, shift),
        bound(caller, "rtol", rtol),
        bound(caller, "atol", atol),
    )
    x, ranks, _, _, *report = run(
        operation, (a,), triangle_of(caller, uplo), False, *numbers, device=device, check=check, ex=ex
    )
    return [x, ranks, *report]


def powmh(
    a: Array,
    p: float,
    *,
    shift: float = 0.0,
    rtol: float | None = None,
    atol: float | None = None,
    UPLO: str | None = None,
    device: object = None,
    check: bool = True,
) -> Array:
    """A real power of Hermitian matrices. Its derivative is right where eigenvalues repeat.

    Args:
        a: Matrices of shape (..., n, n). For a fractional p they must be semidefinite, but for rounding errors.
        p: The exponent.
        shift: It is added to the diagonal first.
        rtol, atol: The result has a zero for each eigenvalue whose size is at most `atol`, or `rtol` times the largest.
        UPLO, device, check: As for `eigh`.

    Raises:
        LinAlgError: `out_of_range` for a negative eigenvalue under a fractional p, or a result that overflows.
            `singular` for a negative p, a matrix that is singular within rounding, and neither shift nor cut-off.

    >>> verla.powmh([[2, 2], [2, 2]], -0.5, rtol=1e-9).round(12)
    array([[0.25, 0.25],
           [0.25, 0.25]])
    """
    return evaluate(POWMH, a, p, (shift, rtol, atol), UPLO, device, check, ex=False)[0]


def powmh_ex(
    a: Array,
    p: float,
    *,
    shift: float = 0.0,
    rtol: float | None = None,
    atol: float | None = None,
    UPLO: str | None = None,
    device: object = None,
    check: bool = True,
) -> FunctionExResult:
    """`powmh` with its rank and a report, as `eigh_ex` has."""
    return FunctionExResult(*evaluate(POWMH, a, p, (shift, rtol, atol), UPLO, device, check, ex=True))


def sqrtmh(
    a: Array,
    *,
    shift: float = 0.0,
    rtol: float | None = None,
    atol: float | None = None,
    UPLO: str | None = None,
    device: object = None,
    check: bool = True,
) -> Array:
    """The semidefinite square root, which is `powmh` with p = 0.5.

    >>> verla.sqrtmh([[5, 4], [4, 5]]).round(12)
    array([[2., 1.],
           [1., 2.]])
    """
    return evaluate(SQRTMH, a, 0.5, (shift, rtol, atol), UPLO, device, check, ex=False)[0]


def sqrtmh_ex(
    a: Array,
    *,
    shift: float = 0.0,
    rtol: float | None = None,
    atol: float | None = None,
    UPLO: str | None = None,
    device: object = None,
    check: bool = True,
) -> FunctionExResult:
    """`sqrtmh` with its rank and a report, as `eigh_ex` has."""
    return FunctionExResult(*evaluate(SQRTMH, a, 0.5, (shift, rtol, atol), UPLO, device, check, ex=True))


def logmh(
    a: Array,
    *,
    shift: float = 0.0,
    rtol: float | None = None,
    atol: float | None = None,
    UPLO: str | None = None,
    device: object = None,
    check: bool = True,
) -> Array:
    """The logarithm of positive definite matrices. It takes and refuses what `powmh` does for a negative fraction.

    >>> verla.logmh([[1, 0], [0, numpy.e]])
    array([[0., 0.],
           [0., 1.]])
    """
    return evaluate(LOGMH, a, 0.0, (shift, rtol, atol), UPLO, device, check, ex=False)[0]


def logmh_ex(
    a: Array,
    *,
    shift: float = 0.0,
    rtol: float | None = None,
    atol: float | None = None,
    UPLO: str | None = None,
    device: object = None,
    check: bool = True,
) -> FunctionExResult:
    """`logmh` with its rank and a report, as `eigh_ex` has."""
    return FunctionExResult(*evaluate(LOGMH, a, 0.0, (shift, rtol, atol), UPLO, device, check, ex=True))


def expmh(
    a: Array,
    *,
    UPLO: str | None = None,
    device: object = None,
    check: bool = True,
) -> Array:
    """The exponential of Hermitian matrices. One that overflows is `out_of_range`.

    >>> verla.expmh([[0, 1], [1, 0]]).round(4)
    array([[1.5431, 1.1752],
           [1.1752, 1.5431]])
    """
    return evaluate(EXPMH, a, 0.0, (0.0, None, None), UPLO, device, check, ex=False)[0]


def expmh_ex(
    a: Array,
    *,
    UPLO: str | None = None,
    device: object = None,
    check: bool = True,
) -> FunctionExResult:
    """`expmh` with its rank and a report, as `eigh_ex` has."""
    return FunctionExResult(*evaluate(EXPMH, a, 0.0, (0.0, None, None), UPLO, device, check, ex=True))


def pinvh(
    a: Array,
    *,
    shift: float = 0.0,
    rtol: float | None = None,
    atol: float | None = None,
    UPLO: str | None = None,
    device: object = None,
    check: bool = True,
) -> Array:
    """The pseudo-inverse of Hermitian matrices: `powmh` with p = −1, and by default rtol = max(n, 4·√n)·ε.

    >>> verla.pinvh([[1, 1], [1, 1]]).round(12)
    array([[0.25, 0.25],
           [0.25, 0.25]])
    """
    return evaluate(PINVH, a, -1.0, (shift, rtol, atol), UPLO, device, check, ex=False)[0]


def pinvh_ex(
    a: Array,
    *,
    shift: float = 0.0,
    rtol: float | None = None,
    atol: float | None = None,
    UPLO: str | None = None,
    device: object = None,
    check: bool = True,
) -> FunctionExResult:
    """`pinvh` with its rank and a report, as `eigh_ex` has."""
    return FunctionExResult(*evaluate(PINVH, a, -1.0, (shift, rtol, atol), UPLO, device, check, ex=True))
