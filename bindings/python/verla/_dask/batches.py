"""A routine on each block of a batch."""

import functools
import operator
from collections.abc import Callable, Sequence

import dask.array as da
import numpy as np

from .._errors import Failure, LinAlgError, failure_error
from .._types import Array, Shape

Solver = Callable[..., Sequence[Array]]

Output = tuple[Shape, str]
"""The shape of one member's result, and its type."""


def meta_like(a: Array, ndim: int, dtype: str) -> Array:
    """An empty array of the kind that the blocks of `a` are."""
    return np.empty_like(da.utils.meta_from_array(a), dtype, shape=(0,) * ndim)


def solve_block(
    routine: str, solve: Solver, *blocks: Array, block_info: dict[int, dict[str, Array]]
) -> Sequence[Array]:
    try:
        return solve(*blocks)
    except LinAlgError as error:
        corner = [start for start, _ in block_info[0]["array-location"][:-2]]
        failures = [Failure(tuple(map(operator.add, corner, index)), status) for index, status in error.failures]
        raise failure_error(routine, failures) from None


def unwrap(nested: list[list[Sequence[Array]]], which: int) -> Array:
    """Dask wraps a block in a list for each axis that the result lacks: here the two of a matrix."""
    return nested[0][0][which]


def map_batch(routine: str, solve: Solver, arrays: Sequence[Array], outputs: Sequence[Output]) -> list[Array]:
    """Lazy arrays for the results of solve(*blocks). A matrix that lies in several chunks is brought into one."""
    batch = np.broadcast_shapes(*(a.shape[:-2] for a in arrays))
    spread = [da.broadcast_to(a, (*batch, *a.shape[-2:])) for a in arrays]
    chunks = max(spread, key=lambda a: np.prod(a.numblocks[:-2])).chunks[:-2]
    blocks = [a.rechunk((*chunks, -1, -1)) for a in spread]
    solved = da.map_blocks(
        functools.partial(solve_block, routine, solve),
        *blocks,
        token=routine,
        meta=np.empty((0,) * blocks[0].ndim, object),
    )

    results = []
    axes = tuple(range(solved.ndim))
    for which, (shape, dtype) in enumerate(outputs):
        own = {solved.ndim + axis: size for axis, size in enumerate(shape)}
        meta = meta_like(arrays[0], len(batch) + len(shape), dtype)
        results.append(
            da.blockwise(
                unwrap, (*axes[:-2], *own), solved, axes, which=which, new_axes=own, meta=meta, concatenate=False
            )
        )
    return results
