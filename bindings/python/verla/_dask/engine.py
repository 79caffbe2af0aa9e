"""eigh, QR and least squares on Dask arrays."""

import functools
import math

import dask.array as da

from .. import _direct, _least_squares
from .._errors import expect_matrices
from .._reports import WORDS
from .._subset import Subset
from .._types import Array, name_of, real_part, solving_type
from .batches import Output, map_batch
from .tall import Work, tsqr
from .tall_fit import fit_tall

REPORTS: Output = (WORDS,), "int32"


def expect_known(routine: str, *arrays: Array) -> None:
    if any(math.isnan(size) for a in arrays for size in a.shape):
        raise ValueError(f"{routine}: expected chunks of known size; call the array's compute_chunk_sizes()")


def is_tall(a: Array) -> bool:
    return bool(a.ndim == 2 and a.numblocks[0] > 1 and a.shape[0] > a.shape[1])


def eigh(
    routine: str, a: Array, uplo: str | None, vectors: bool, check: bool, wait: bool, device: object
) -> list[Array]:
    expect_known(routine, a)
    expect_matrices(routine, "a", a.shape, square=True)
    n, dtype = a.shape[-1], solving_type(routine, name_of(a.dtype))
    outputs: list[Output] = [((n,), real_part(dtype))]
    outputs += [((n, n), dtype)] * vectors + [REPORTS] * (not wait)
    solve = functools.partial(_direct.eigh, routine, uplo=uplo, vectors=vectors, check=check, wait=wait, device=device)
    return map_batch(routine, solve, [a], outputs)


def eigh_subset(
    routine: str, a: Array, uplo: str | None, vectors: bool, check: bool, subset: Subset, device: object
) -> list[Array]:
    expect_known(routine, a)
    if subset.by_index is None:
        raise ValueError(f"{routine}: a Dask array needs the shape of its result beforehand; use subset_by_index")
    subset.expect_of(routine, a.shape)
    length, dtype = subset.by_index[1] + 1 - subset.by_index[0], solving_type(routine, name_of(a.dtype))
    outputs: list[Output] = [((length,), real_part(dtype)), ((a.shape[-1], length), dtype)]
    solve = functools.partial(
        _direct.eigh_subset, routine, uplo=uplo, vectors=vectors, check=check, subset=subset, device=device
    )
    return map_batch(routine, solve, [a], outputs[: 1 + vectors])


def qr(routine: str, a: Array, mode: str, check: bool, wait: bool, device: object) -> list[Array]:
    expect_known(routine, a)
    expect_matrices(routine, "a", a.shape)
    dtype = solving_type(routine, name_of(a.dtype))
    if is_tall(a):
        if mode == "complete" or not wait:
            refused = 'mode "complete"' if wait else routine
            raise ValueError(f'{routine}: a matrix in chunks of rows takes qr in mode "reduced" or "r", not {refused}')
        return tsqr(Work(routine, check, device), a, dtype, with_q=mode != "r")
    outputs = [(shape, dtype) for shape in _direct.factor_shapes(a.shape[-2:], mode)] + [REPORTS] * (not wait)
    solve = functools.partial(_direct.qr, routine, mode=mode, check=check, wait=wait, device=device)
    return map_batch(routine, solve, [a], outputs)


def lstsq(a: Array, b: Array, rcond: float | None, check: bool, device: object) -> list[Array]:
    a, b = da.asarray(a), da.asarray(b)
    expect_known("lstsq", a, b)
    vectors = _least_squares.holds_vectors(a.shape, b.shape)
    sides = b[..., None] if vectors else b
    n, p = a.shape[-1], sides.shape[-1]
    dtype = solving_type("lstsq", name_of(a.dtype), name_of(b.dtype))
    outputs: list[Output] = [((n, p), dtype), ((p,), real_part(dtype)), ((), "int64"), ((0,), real_part(dtype))]
    if is_tall(a) and sides.ndim == 2:
        joined = da.concatenate([a.astype(dtype), sides.rechunk((a.chunks[0], -1)).astype(dtype)], axis=1)
        x, *others = fit_tall(Work("lstsq", check, device), joined, n, rcond, outputs)
    else:
        solve = functools.partial(_least_squares.lstsq, rcond=rcond, device=device, check=check)
        x, *others = map_batch("lstsq", solve, [a, sides], outputs)
    return [x[..., 0] if vectors else x, *others]
