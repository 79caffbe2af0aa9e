"""What follows from a cut-off on the singular values: the pseudo-inverse and the rank."""

from typing import NamedTuple

from . import _algebra as xp
from ._errors import refuse_capture
from ._frameworks import ieee_arithmetic, is_jax
from ._operation import Choices, Operation, Sizes
from ._reports import Report
from ._route import adopt, run
from ._rules.pseudo_inverse import RULE
from ._scalars import bound
from ._svd import decompose
from ._types import Array, epsilon_of


class PinvExResult(NamedTuple):
    inverse: Array
    rank: Array
    report: Report


class MatrixRankExResult(NamedTuple):
    rank: Array
    report: Report


def cut_offs(_size: Sizes, rtol: float | None = None, atol: float = 0.0) -> Choices:
    return {"atol": atol} | ({} if rtol is None else {"rtol": rtol})


PINV = Operation("pinv", "pinv", cut_offs, RULE)


def invert(
    a: Array, rcond: float | None, rtol: float | None, atol: float, device: object, check: bool, ex: bool
) -> list[Array]:
    caller = "pinv_ex" if ex else "pinv"
    if rcond is not None and rtol is not None:
        raise ValueError(f"{caller}: expected rcond or rtol, got both")
    rtol = bound(caller, "rtol", rtol) if rcond is None else bound(caller, "rcond", rcond)
    x, ranks, _, *report = run(PINV, (a,), rtol, bound(caller, "atol", atol) or 0.0, device=device, check=check, ex=ex)
    return [x, ranks, *report]


def pinv(
    a: Array,
    rcond: float | None = None,
    *,
    rtol: float | None = None,
    atol: float = 0.0,
    return_rank: bool = False,
    device: object = None,
    check: bool = True,
) -> Array:
    """The Moore–Penrose pseudo-inverse. A singular value counts as zero unless it exceeds both cut-offs.

    Args:
        a: Matrices of shape (..., m, n).
        rcond, rtol: Two names for the cut-off as a share of the largest value, by default max(m, n)·ε.
        atol: The absolute cut-off.
        return_rank: Return the pair of the inverse and the number of values that were kept.
        device, check: As for `eigh`.

    Raises:
        LinAlgError: A matrix has no trustworthy answer, or its inverse does not fit the type.

    >>> verla.pinv([[1, 1], [1, 1]]).round(12)
    array([[0.25, 0.25],
           [0.25, 0.25]])
    """
    x, ranks = invert(a, rcond, rtol, atol, device, check, ex=False)
    return (x, ranks) if return_rank else x


def pinv_ex(
    a: Array,
    rcond: float | None = None,
    *,
    rtol: float | None = None,
    atol: float = 0.0,
    device: object = None,
    check: bool = True,
) -> PinvExResult:
    """`pinv` with its rank and a report, as `eigh_ex` has. The rank of a failed matrix is −1."""
    return PinvExResult(*invert(a, rcond, rtol, atol, device, check, ex=True))


def count_values(
    a: Array, tol: float | None, rtol: float | None, device: object, check: bool, ex: bool
) -> tuple[Array, list[Report]]:
    caller = "matrix_rank_ex" if ex else "matrix_rank"
    if tol is not None and rtol is not None:
        raise ValueError(f"{caller}: expected tol or rtol, got both")
    tol, rtol = bound(caller, "tol", tol), bound(caller, "rtol", rtol)
    (a,) = adopt(caller, a)
    if ex:
        refuse_capture(caller, a)
    a = xp.detach(a.reshape(1, -1) if a.ndim < 2 else a)
    _, s, _, *report = decompose(caller, a, False, False, device, check, ex)
    with ieee_arithmetic():
        if tol is not None or rtol == 0:
            kept = xp.exceeds(s, tol or 0.0)
        else:
            rtol = max(a.shape[-2], a.shape[-1]) * epsilon_of(xp.type_of(s)) if rtol is None else rtol
            s = xp.normalized(s, 1) if is_jax(s) else xp.unflushed(s)  # XLA flushes subnormal numbers
            kept = s > min(rtol, 1.0) * s[..., :1]
    return kept.sum(-1), report


def matrix_rank(
    a: Array, tol: float | None = None, *, rtol: float | None = None, device: object = None, check: bool = True
) -> Array:
    """The number of singular values above the cut-off, for each matrix.

    Args:
        a: Matrices of shape (..., m, n). A vector counts as one row.
        tol: An absolute cut-off, in the place of `rtol`.
        rtol: The cut-off as a share of the largest value, by default max(m, n)·ε.
        device, check: As for `eigh`.

    >>> int(verla.matrix_rank([[1, 2], [2, 4]])), int(verla.matrix_rank(1e-9 * numpy.eye(3)))
    (1, 3)
    """
    return count_values(a, tol, rtol, device, check, ex=False)[0]


def matrix_rank_ex(
    a: Array, tol: float | None = None, *, rtol: float | None = None, device: object = None, check: bool = True
) -> MatrixRankExResult:
    """`matrix_rank` with a report, as `eigh_ex` has. The rank of a failed matrix is −1."""
    ranks, (report,) = count_values(a, tol, rtol, device, check, ex=True)
    return MatrixRankExResult(xp.where(report.succeeded, ranks, -1), report)
