"""Least squares of a matrix in blocks of rows.

The R of [A B] is the same problem in n + p rows. But QR drowns light rows in the errors of heavy ones, so rows are
sorted into bands of like weight, each band is reduced on its own, and the one solve at the end sees them side by side.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import dask
import dask.array as da
import numpy as np

from .._types import Array, name_of, real_part, solving_type
from .engine import meta_like
from .tall import Work, factor

BAND_BITS = 4
"""The largest entries of a band's rows agree to a factor of 2 to this power."""

ROUNDING = 64
"""What the errors of a tree of factorizations may leave of a dependent column, in ε, however many rows there are."""


class Band(NamedTuple):
    rows: Array
    """Of [A B]: the rows themselves while they are few, and then fewer that pose the same problem."""
    population: int


Bands = dict[int, Band]


def merge(work: Work, first: int, last: int, *parts: Bands) -> Bands:
    merged = {}
    for key in sorted(set().union(*parts)):
        bands = [part[key] for part in parts if key in part]
        rows = np.concatenate([band.rows for band in bands])
        if len(rows) > 4 * rows.shape[1]:
            rows, _ = factor(work, first, last, False, rows)
        merged[key] = Band(rows, sum(band.population for band in bands))
    return merged


def split(work: Work, first: int, last: int, n: int, block: Array) -> Bands:
    """A row that is zero in A decides nothing of x, and goes with the heaviest."""
    sizes = abs(block[:, :n]).max(axis=1) if n else np.zeros_like(block.real, shape=len(block))
    keys = np.frexp(np.where(sizes > 0, sizes, sizes.max()))[1] // BAND_BITS if len(block) else sizes
    chosen = {int(key): block[keys == key] for key in np.unique(keys).tolist()}
    return merge(work, first, last, {key: Band(rows, len(rows)) for key, rows in chosen.items()})


def has_weights(bands: Bands) -> bool:
    """Data that merely pass through zero have light rows too, but each band has about a 16th of those above it."""
    populations = [bands[key].population if key in bands else 0 for key in range(max(bands), min(bands) - 1, -1)]
    light, middling = sum(populations[3:]), sum(populations[1:3])
    return 8 * light > middling or 2 ** (BAND_BITS * (len(populations) - 4)) > sum(populations)


def without_errors(work: Work, rows: Array, n: int, rcond: float) -> Array:
    """A reduced band, with zeros in A where rounding left rows that would pass for light ones."""
    scales = abs(rows[:, :n]).max(axis=0)
    scaled = rows[:, :n] / np.where(scales > 0, scales, 1)
    q, r, _ = work.run("pivoted_qr", [scaled], "complete")
    rows = q.conj().T @ rows
    rows[int((abs(r.diagonal()) > rcond * abs(r[0, 0])).sum()) :, :n] = 0
    return rows


def solve_by_pivots(work: Work, n: int, bands: Bands) -> Sequence[Array]:
    parts, rcond = [band.rows for band in bands.values()], None
    reduced = [len(band.rows) < band.population for band in bands.values()]
    if n and any(reduced):
        rounding = ROUNDING * float(np.finfo(parts[0].dtype).eps)
        if has_weights(bands):
            parts = [without_errors(work, x, n, rounding) if r else x for x, r in zip(parts, reduced, strict=True)]
        else:
            rcond = rounding
    rows = np.concatenate(parts)
    return work.conclude("lstsq", [rows[:, :n], rows[:, n:]], rcond)


def solve(work: Work, n: int, rcond: float | None, with_values: bool, bands: Bands) -> Sequence[Array]:
    """The rows of the bands have the singular values of the whole matrix."""
    rows = np.concatenate([band.rows for band in bands.values()])
    if rcond is not None:
        return work.conclude("_lstsq_by_svd", [rows[:, :n], rows[:, n:]], rcond)
    x, rank, squares = solve_by_pivots(work, n, bands)
    return x, rank, squares, work.conclude("svdvals", [rows[:, :n]])[1] if with_values else squares[:0]


def fit_tall(a: Array, b: Array, rcond: float | None, with_values: bool, device: object, check: bool) -> list[Array]:
    """x, the rank, the squared residuals, and the singular values if there is an `rcond` or they are asked for."""
    work, dtype = Work("lstsq", bool(check), device), solving_type("lstsq", name_of(a.dtype), name_of(b.dtype))
    n, p = a.shape[1], b.shape[1]
    outputs = [((n, p), dtype), ((), "int64"), ((p,), real_part(dtype))]
    outputs.append(((n if with_values or rcond is not None else 0,), real_part(dtype)))
    joined = da.concatenate([a.astype(dtype), b.rechunk((a.chunks[0], -1)).astype(dtype)], axis=1)
    bounds = itertools.pairwise([0, *itertools.accumulate(joined.chunks[0])])
    blocks = joined.rechunk({1: -1}).to_delayed().ravel()
    level = [
        (first, last, dask.delayed(split, pure=True)(work, first, last, n, block))
        for (first, last), block in zip(bounds, blocks, strict=True)
    ]
    fan_in = max(2, max(joined.chunks[0]) // max(4 * joined.shape[1], 1))  # so that a band is no larger than a block
    while len(level) > 1:
        groups = [level[i : i + fan_in] for i in range(0, len(level), fan_in)]
        level = [
            (g[0][0], g[-1][1], dask.delayed(merge, pure=True)(work, g[0][0], g[-1][1], *(node[2] for node in g)))
            for g in groups
        ]
    results = dask.delayed(solve, pure=True, nout=len(outputs))(work, n, rcond, with_values, level[0][2])
    return [
        da.from_delayed(result, shape, meta=meta_like(joined, len(shape), dtype))
        for result, (shape, dtype) in zip(results, outputs, strict=True)
    ]
