"""Linear least squares."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from . import _algebra as xp
from ._algebra import COLUMN, nonzero, norm
from ._errors import error_class, expect_matrices, refuse_capture
from ._frameworks import is_tall_dask
from ._operation import Choices, Operation, Sizes
from ._reports import Report
from ._route import adopt, run
from ._rules.least_squares import RULE, RULE_WITH_VALUES
from ._scalars import real_number, share
from ._svd import decompose
from ._types import Array, Shape, epsilon_of

ROUNDING = 16
"""The error of computing a @ x − b, in ε times the norm of its terms."""


class LstsqResult(NamedTuple):
    solution: Array
    residuals: Array
    """‖a @ x − b‖² for each right-hand side, whatever the shape and the rank."""
    rank: Array
    singular_values: Array
    """Empty, unless there is an `rcond` or they are asked for."""


class LstsqExResult(NamedTuple):
    solution: Array
    residuals: Array
    rank: Array
    singular_values: Array
    report: Report


def is_rounding(distances: Array, a: Array, x: Array, b: Array) -> Array:
    """Whether each residual is no more than the error of computing it. The largest term is divided out first."""
    if xp.is_empty(a):
        return distances == 0
    a, x, b = (xp.cast(abs(xp.cast(each, x)), distances) for each in (a, x, b))
    heights = nonzero(xp.amax(a, COLUMN))
    largest = nonzero(xp.maximum(xp.amax(heights.swapaxes(-1, -2) * x, COLUMN), xp.amax(b, COLUMN)))
    terms = heights.swapaxes(-1, -2) * x / largest * norm(a / heights, COLUMN).swapaxes(-1, -2)
    bulk = (norm(terms, COLUMN) ** 2 + norm(b / largest, COLUMN) ** 2) ** 0.5
    return (distances[..., None, :] / largest <= ROUNDING * float(xp.finfo(x).eps) * bulk)[..., 0, :]


def square_residuals(inputs: Sequence[Array], outputs: list[Array], may_look: bool) -> tuple[list[Array], Array | None]:
    """A square that does not fit its type is out of range, unless the residual is mere rounding: then it is 0."""
    x, ranks, distances, *values = outputs
    with np.errstate(all="ignore"):
        squares, zeros = xp.square(distances), xp.zeros_like(distances)
        lost = (squares == math.inf) | (xp.equal(squares, zeros) & ~xp.equal(distances, zeros))
        if may_look and not lost.any():
            return [x, ranks, squares, *values], None
        failed = lost & ~is_rounding(distances, inputs[0], x, inputs[1])
    return [x, ranks, xp.where(lost, zeros, squares), *values], failed.any(-1)


def rank_rule(_size: Sizes, rcond: float | None = None) -> Choices:
    return {} if rcond is None else {"rcond": rcond}


def cut_off(_size: Sizes, rcond: float) -> Choices:
    return {"rtol": rcond}


LSTSQ = Operation("lstsq", "gelsy", rank_rule, RULE, finish=square_residuals)
BY_SVD = Operation("_lstsq_by_svd", "gelsd", cut_off, RULE_WITH_VALUES, finish=square_residuals)


def holds_vectors(caller: str, a: Shape, b: Shape) -> bool:
    """Whether b has one right-hand side for each matrix, rather than columns of them. Raises unless they agree."""
    expect_matrices(caller, "a", a)
    vectors = len(b) == 1 or tuple(b) == tuple(a[:-1])
    if not b or b[-1 if vectors else -2] != a[-2]:
        raise error_class(b)(
            f"{caller}: expected b to have the {a[-2]} rows of a, got shapes {tuple(a)} and {tuple(b)}"
        )
    return vectors


def cut_off_for(caller: str, rcond: float, a: Array, b: Array) -> float | None:
    """What is not between 0 and 1 stands for the unit roundoff, as in NumPy."""
    given = real_number(caller, rcond)
    if given <= 0 or given >= 1:
        return epsilon_of(xp.solved_in(caller, a, b)) / 2
    return share(caller, "rcond", rcond)


def failing_together(results: Sequence[Array], first: Report, second: Report) -> list[Array]:
    """The results of two routines as those of one, and its report."""
    status = xp.where(first.succeeded & ~second.succeeded, second.status, first.status)
    report = first._replace(status=status)
    spoiled = [xp.where(xp.for_members(report.succeeded, x), x, math.nan if xp.is_inexact(x) else -1) for x in results]
    return [*spoiled, report]


def fit_by_pivots(caller: str, a: Array, b: Array, values: bool, device: object, check: bool, ex: bool) -> list[Array]:
    x, ranks, squares, *report = run(LSTSQ, (a, b), None, device=device, check=check, ex=ex)
    if not values:
        return [x, ranks, squares, squares[..., :0], *report]
    _, s, _, *other = decompose(caller, xp.cast(a, x), False, False, device, check, ex)
    results = [x, ranks, squares, xp.copy_as(xp.broadcast_to(s, (*ranks.shape, s.shape[-1])), s)]
    return failing_together(results, report[0], other[0]) if ex else results


def fit(a: Array, b: Array, rcond: float | None, values: bool, device: object, check: bool, ex: bool) -> list[Array]:
    caller = "lstsq_ex" if ex else "lstsq"
    a, b = adopt(caller, a, b)
    rcond = None if rcond is None else cut_off_for(caller, rcond, a, b)
    if ex:
        refuse_capture(caller, a)
    vectors = holds_vectors(caller, a.shape, b.shape)
    sides = b[..., None] if vectors else b
    if is_tall_dask(a) and sides.ndim == 2:
        if ex:
            raise ValueError("lstsq_ex: a matrix in chunks of rows takes lstsq, not lstsq_ex")
        from ._dask.tall_fit import fit_tall

        results = fit_tall(a, sides, rcond, bool(values), device, check)
    elif rcond is None:
        results = fit_by_pivots(caller, a, sides, values, device, check, ex)
    else:
        results = run(BY_SVD, (a, sides), rcond, device=device, check=check, ex=ex, caller=caller)
    x, ranks, squares, *rest = results
    return [x[..., 0] if vectors else x, squares, ranks, *rest]


def lstsq(
    a: Array,
    b: Array,
    rcond: float | None = None,
    *,
    singular_values: bool = False,
    device: object = None,
    check: bool = True,
) -> LstsqResult:
    """The shortest x that minimises ‖a @ x − b‖, for tall, wide and rank-deficient matrices.

    Args:
        a: Matrices of shape (..., m, n).
        b: Right-hand sides of shape (..., m, p), whose batch broadcasts with that of `a`; or of shape (m,) or
            a.shape[:-1], for one each.
        rcond: As in NumPy, a singular value counts as zero unless it exceeds this share of the largest. One that is not
            between 0 and 1 stands for ε/2. With None the solver is pivoted QR, which takes each column on its own
            scale and drops only what rounding errors can account for.
        singular_values: Compute them even without an `rcond`. That changes no other result.
        device, check: As for `eigh`.

    Raises:
        LinAlgError: A matrix has no trustworthy answer, or its x or squared residual does not fit the type.

    >>> x, residuals, rank, _ = verla.lstsq([[1, 0], [1, 1], [1, 2]], [1, 3, 5])
    >>> x.round(12), int(rank)
    (array([1., 2.]), 2)
    >>> x, residuals, rank, s = verla.lstsq([[1, 0], [0, 0.001]], [2, 3], rcond=0.01)
    >>> x, s
    (array([2., 0.]), array([1.   , 0.001]))
    """
    return LstsqResult(*fit(a, b, rcond, singular_values, device, check, ex=False))


def lstsq_ex(
    a: Array,
    b: Array,
    rcond: float | None = None,
    *,
    singular_values: bool = False,
    device: object = None,
    check: bool = True,
) -> LstsqExResult:
    """`lstsq` with a report, as `eigh_ex` has. The rank of a failed matrix is −1.

    >>> verla.lstsq_ex([[[1.0]], [[float("nan")]]], [2.0]).rank
    array([ 1, -1])
    """
    return LstsqExResult(*fit(a, b, rcond, singular_values, device, check, ex=True))
