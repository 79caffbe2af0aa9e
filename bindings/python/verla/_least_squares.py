"""Linear least squares."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from . import _algebra as xp
from ._algebra import COLUMN, nonzero, norm
from ._errors import error_class, expect_matrices
from ._frameworks import framework_of, is_instance, is_tall_dask
from ._operation import Choices, Operation, Sizes
from ._reports import Report
from ._route import adopt, run
from ._rules.least_squares import RULE
from ._scalars import number
from ._types import Array, Shape

ROUNDING = 16
"""The error of computing a @ x − b, in ε times the norm of its terms."""


class LstsqResult(NamedTuple):
    solution: Array
    residuals: Array
    """‖a @ x − b‖² for each right-hand side, whatever the shape and the rank."""
    rank: Array
    singular_values: Array
    """Empty, since none are computed. It is here so that the result unpacks as NumPy's does."""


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
    x, ranks, distances = outputs
    with np.errstate(all="ignore"):
        squares, zeros = xp.square(distances), xp.zeros_like(distances)
        lost = (squares == math.inf) | (xp.equal(squares, zeros) & ~xp.equal(distances, zeros))
        if may_look and not lost.any():
            return [x, ranks, squares], None
        failed = lost & ~is_rounding(distances, inputs[0], x, inputs[1])
    return [x, ranks, xp.where(lost, zeros, squares)], failed.any(-1)


def rank_rule(_size: Sizes, rcond: float | None = None) -> Choices:
    return {} if rcond is None else {"rcond": rcond}


LSTSQ = Operation("lstsq", "gelsy", rank_rule, RULE, finish=square_residuals)


def holds_vectors(caller: str, a: Shape, b: Shape) -> bool:
    """Whether b has one right-hand side for each matrix, rather than columns of them. Raises unless they agree."""
    expect_matrices(caller, "a", a)
    vectors = len(b) == 1 or tuple(b) == tuple(a[:-1])
    if not b or b[-1 if vectors else -2] != a[-2]:
        raise error_class(b)(
            f"{caller}: expected b to have the {a[-2]} rows of a, got shapes {tuple(a)} and {tuple(b)}"
        )
    return vectors


def fit(a: Array, b: Array, rcond: float | None, device: object, check: bool, ex: bool) -> list[Array]:
    caller = "lstsq_ex" if ex else "lstsq"
    rcond = None if rcond is None else number(caller, rcond).real
    if rcond is not None and math.isnan(rcond):  # which the library would take for none
        raise ValueError(f"{caller}: expected rcond to be a number, got NaN")
    rcond = None if rcond is None or rcond < 0 else rcond
    a, b = adopt(caller, a, b)
    if ex and is_instance(a, "cupy", "ndarray") and framework_of(a).is_capturing(a):
        raise ValueError("lstsq_ex cannot be captured on a CuPy stream, whose pool would reuse its temporary arrays")
    vectors = holds_vectors(caller, a.shape, b.shape)
    sides = b[..., None] if vectors else b
    if is_tall_dask(a) and sides.ndim == 2:
        if ex:
            raise ValueError("lstsq_ex: a matrix in chunks of rows takes lstsq, not lstsq_ex")
        from ._dask.tall_fit import fit_tall

        x, ranks, squares, *report = fit_tall(a, sides, rcond, device, check)
    else:
        x, ranks, squares, *report = run(LSTSQ, (a, sides), rcond, device=device, check=check, ex=ex)
    return [x[..., 0] if vectors else x, squares, ranks, squares[..., :0], *report]


def lstsq(a: Array, b: Array, rcond: float | None = None, *, device: object = None, check: bool = True) -> LstsqResult:
    """The shortest x that minimises ‖a @ x − b‖, for tall, wide and rank-deficient matrices.

    Args:
        a: Matrices of shape (..., m, n).
        b: Right-hand sides of shape (..., m, p), whose batch broadcasts with that of `a`; or of shape (m,) or
            a.shape[:-1], for one each.
        rcond: A column is dependent if no more than this share of its norm remains beside the others. None, or
            NumPy's −1, drops only what rounding errors can account for.
        device, check: As for `eigh`.

    Raises:
        LinAlgError: A matrix has no trustworthy answer, or its x or squared residual does not fit the type.

    >>> x, residuals, rank, _ = verla.lstsq([[1, 0], [1, 1], [1, 2]], [1, 3, 5])
    >>> x.round(12), int(rank)
    (array([1., 2.]), 2)
    """
    return LstsqResult(*fit(a, b, rcond, device, check, ex=False))


def lstsq_ex(
    a: Array, b: Array, rcond: float | None = None, *, device: object = None, check: bool = True
) -> LstsqExResult:
    """`lstsq` with a report, as `eigh_ex` has. The rank of a failed matrix is −1.

    >>> verla.lstsq_ex([[[1.0]], [[float("nan")]]], [2.0]).rank
    array([ 1, -1])
    """
    return LstsqExResult(*fit(a, b, rcond, device, check, ex=True))
