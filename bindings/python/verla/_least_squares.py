"""Linear least squares."""

from typing import NamedTuple

from . import _core
from ._call import ENTRIES, MATRICES, VECTORS, Call
from ._errors import LinAlgError, expect_matrices
from ._frameworks import is_dask, untraced
from ._scalars import constant
from ._types import Array, Shape, real_part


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
        raise LinAlgError(f"lstsq: expected b to have the {a[-2]} rows of a, got shapes {tuple(a)} and {tuple(b)}")
    return vectors


@untraced
def lstsq(a: Array, b: Array, rcond: float | None = None, *, device: object = None, check: bool = True) -> LstsqResult:
    """The shortest x that minimises ‖a @ x − b‖, for tall, wide and rank-deficient matrices.

    Args:
        a: Matrices of shape (..., m, n).
        b: Right-hand sides of shape (..., m, p), whose batch broadcasts with that of `a`; or of shape (m,) or
            a.shape[:-1], for one each.
        rcond: A column is dependent if no more than this share of its norm remains beside the others. None, or
            NumPy's −1, takes 8·ε·√max(m, n).
        device, check: As for `eigh`.

    Raises:
        LinAlgError: A matrix has no trustworthy answer.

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
    return LstsqResult(solution, distances * distances, rank, none)
