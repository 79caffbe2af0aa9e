"""Any operation on each block of a batch. A matrix that lies in several chunks is brought into one."""

import functools
import math
import operator
from collections.abc import Callable, Sequence

import dask.array as da
import numpy as np

from .. import _direct
from .._errors import failure_error
from .._exceptions import Failure, LinAlgError
from .._operation import Request
from .._types import Array, name_of


def adopt(caller: str, operands: Sequence[object]) -> list[Array]:
    arrays = [da.asarray(operand) for operand in operands]
    if any(math.isnan(size) for a in arrays for size in a.shape):
        raise ValueError(f"{caller}: expected chunks of known size; call the array's compute_chunk_sizes()")
    return arrays


def is_followed(_array: Array) -> bool:
    return False


def meta_like(a: Array, ndim: int, dtype: str) -> Array:
    """An empty array of the kind that the blocks of `a` are."""
    return np.empty_like(da.utils.meta_from_array(a), dtype, shape=(0,) * ndim)


def on_blocks(function: Callable[..., Array], results: Sequence[Array], columns: int, dtype: str) -> Array:
    """For matrices that one call of `run` gave. The function keeps their rows, and gives that many columns."""
    first = results[0]
    meta = meta_like(first, first.ndim, dtype)
    return da.map_blocks(function, *results, chunks=(*first.chunks[:-1], (columns,)), meta=meta)


def solve_block(request: Request, device: object, *blocks: Array, block_info: dict[int, Array]) -> Sequence[Array]:
    """Each block has the two axes of a matrix."""
    ranks = [len(operand.letters) for operand in request.operation.inputs]
    try:
        return _direct.run(
            request, [x[(..., *[0] * (2 - rank))] for x, rank in zip(blocks, ranks, strict=True)], device
        )
    except LinAlgError as error:
        if not error.failures:
            raise
        corner = [start for start, _ in block_info[0]["array-location"][:-2]]
        failures = [Failure(tuple(map(operator.add, corner, index)), status) for index, status in error.failures]
        raise failure_error(request.caller, failures, error.pivots) from None


def unwrap(nested: list[list[Sequence[Array]]], which: int) -> Array:
    """Dask wraps a block in a list for each axis that the result lacks: here the two of a matrix."""
    return nested[0][0][which]


def run(request: Request, operands: Sequence[object], device: object) -> list[Array]:
    arrays = adopt(request.caller, operands)
    dtype = request.operation.solving_type(request.caller, [name_of(a.dtype) for a in arrays])
    plan = request.plan([a.shape for a in arrays], dtype)
    request.validate(plan)
    spread = [
        da.broadcast_to(a, part.shape)[(..., *[None] * (2 - part.axes))]
        for a, part in zip(arrays, plan.inputs, strict=True)
    ]
    chunks = max(spread, key=lambda a: np.prod(a.numblocks[:-2])).chunks[:-2]
    blocks = [a.rechunk((*chunks, -1, -1)) for a in spread]
    solved = da.map_blocks(
        functools.partial(solve_block, request, device),
        *blocks,
        token=request.caller,
        meta=np.empty((0,) * blocks[0].ndim, object),
    )

    results = []
    axes = tuple(range(solved.ndim))
    for which, part in enumerate([*plan.outputs, *[plan.reports()] * request.reports]):
        own = {solved.ndim + axis: size for axis, size in enumerate(part.shape[len(plan.batch) :])}
        meta = meta_like(arrays[0], len(part.shape), part.dtype)
        results.append(
            da.blockwise(
                unwrap, (*axes[:-2], *own), solved, axes, which=which, new_axes=own, meta=meta, concatenate=False
            )
        )
    return results
