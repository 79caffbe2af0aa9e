"""Linear least squares."""

import math
from typing import NamedTuple

import numpy as np

from . import _core
from ._call import ENTRIES, MATRICES, VECTORS, Call
from ._errors import Failure, error_class, expect_matrices, failure_error
from ._frameworks import is_dask, untraced
from ._scalars import constant
from ._types import Array, Shape, name_of, real_part


class LstsqResult(NamedTuple):
    solution: Array
    residuals: Array
    """‖a @ x − b‖² for each right-hand side, whatever the shape and the rank."""
    rank: Array
    singular_values: Array
    """Empty, since none are computed. It is here so that the result unpacks as NumPy's does."""


def holds_vectors(a: Shape, b: Shape) -> bool:
    """Whether b has one right-hand side for each matrix, rather than columns of them. Raises unless they agree."""
    expect_matrices("lstsq", "a", a)
    vectors = len(b) == 1 or tuple(b) == tuple(a[:-1])
    if not b or b[-1 if vectors else -2] != a[-2]:
        raise error_class(b)(f"lstsq: expected b to have the {a[-2]} rows of a, got shapes {tuple(a)} and {tuple(b)}")
    return vectors


def member_of(array: Array, index: Shape, axes: int) -> Array:
    """The member at this index of a batch to which the array broadcasts."""
    batch = array.shape[: array.ndim - axes]
    return array[tuple(i if size > 1 else 0 for i, size in zip(index[len(index) - len(batch) :], batch, strict=True))]


def is_rounding(distance: float, a: Array, x: Array, b: Array) -> bool:
    """Whether a residual of this norm is no more than the error of computing a @ x − b."""
    terms = [abs(part) for part in (a * x, b) if math.prod(part.shape)]
    largest = max(float(part.max()) for part in terms)
    bulk = math.sqrt(sum(float(((part / largest) ** 2).sum()) for part in terms))
    return bool(distance / largest <= 16 * np.finfo(name_of(x.dtype)).eps.item() * bulk)


def squared(distances: Array, a: Array, x: Array, b: Array, axes: int) -> Array:
    """The squares of the residual norms. One that does not fit its type raises, unless it is mere rounding."""
    with np.errstate(all="ignore"):
        squares = distances * distances
        lost = (squares == math.inf) | ((squares == 0) & (distances != 0))
        if not lost.any():
            return squares
        failed = []
        for *where, side in np.argwhere(lost.tolist()).tolist():
            index = tuple(where)
            own_x, own_b = (member_of(v, index, axes) for v in (x, b))
            if axes == MATRICES:
                own_x, own_b = own_x[:, side], own_b[:, side]
            if not is_rounding(float(distances[index][side]), member_of(a, index, MATRICES), own_x, own_b):
                failed.append(index)
    if failed:
        raise failure_error("lstsq", [Failure(index, _core.Status.out_of_range) for index in dict.fromkeys(failed)])
    return (distances * ~lost) ** 2


@untraced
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
    rcond = None if rcond is None or constant("lstsq", rcond) < 0 else float(rcond)
    if is_dask(a) or is_dask(b):
        from ._dask import engine

        return LstsqResult(*engine.lstsq(a, b, rcond, check, device))

    call = Call("lstsq", (a, b), device)
    a, b = call.arrays
    axes = VECTORS if holds_vectors(a.shape, b.shape) else MATRICES
    batch, dtype = call.common_batch(a.shape[:-2], b.shape[:-axes]), call.solving_type()
    sides = () if axes == VECTORS else (b.shape[-1],)
    matrices, observed = call.input(a, dtype, MATRICES, batch), call.input(b, dtype, axes, batch)
    x = call.output((*batch, a.shape[-1], *sides), dtype, axes)
    norms = call.output((*batch, *(sides or (1,))), real_part(dtype), VECTORS)
    ranks = call.output(batch, "int64", ENTRIES)
    call.output((*batch, 0), real_part(dtype), VECTORS)
    solution, distances, rank, none = call.checked(
        batch, lambda: _core.solve_lstsq(call.queue, matrices, observed, x, norms, ranks, rcond, bool(check))
    )
    return LstsqResult(solution, squared(distances, a, solution, b, axes), rank, none)
