"""The right sides of a system, by NumPy's rules: one axis makes a vector, and more make a batch of matrices."""

import math
from collections.abc import Callable

from . import _algebra as xp
from ._frameworks import is_spread
from ._operation import Operation
from ._route import adopt, run
from ._types import Array, Shape, common_batch

SMALL_ORDER = 16
"""Up to here a batch of systems takes less time than the columns of one, as measured on the CPU."""


def as_columns(b: Array, own: Shape, batch: Shape, solve: Callable[[Array], Array]) -> Array:
    """solve(b), where the members of b that share a matrix become columns of one member, so that it is factored once.

    `own` is the batch of the matrices, and `batch` what that and b broadcast to.
    """
    rank, (n, columns) = len(batch), b.shape[-2:]
    padded = (1,) * (rank - len(own)) + own
    shared = [axis for axis in range(rank) if padded[axis] != batch[axis]]
    kept = [axis for axis in range(rank) if axis not in shared]
    sizes, places = [batch[axis] for axis in shared], [*kept, rank, *shared, rank + 1]
    moveaxis, axes = xp.module_of(b).moveaxis, tuple(range(rank + 2))
    sides = moveaxis(xp.broadcast_to(b, (*batch, n, columns)), tuple(places), axes)
    x = solve(sides.reshape((*own, n, math.prod(sizes) * columns)))
    return moveaxis(x.reshape(sides.shape), axes, tuple(places))


def solve_for(
    operation: Operation, operands: tuple[Array, ...], *options: object, device: object, check: bool, ex: bool
) -> list[Array]:
    """The last operand is b. Its members stay apart if each needs a report, or if they lie in different places."""
    caller = operation.name + "_ex" if ex else operation.name
    *matrix, b = adopt(caller, *operands)
    is_vector = b.ndim == 1
    b = b[:, None] if is_vector else b

    def solve(sides: Array) -> list[Array]:
        return run(operation, (*matrix, sides), *options, device=device, check=check, ex=ex)

    if b.ndim > 2 and b.shape[-2] > SMALL_ORDER and not ex and not is_spread(b):
        batch, _ = operation.measure(caller, [x.shape for x in (*matrix, b)])
        batches = [x.shape[: -len(each.letters)] for x, each in zip(matrix, operation.inputs, strict=False)]
        own = common_batch(caller, batches)
        if math.prod(own) < math.prod(batch):
            return [as_columns(b, own, batch, lambda sides: solve(sides)[0])]
    x, *report = solve(b)
    return [x[..., 0] if is_vector else x, *report]
