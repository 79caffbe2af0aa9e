"""Cut-offs that differ within a batch, for routines that take one for all of it."""

import math
from collections.abc import Callable

import numpy as np

from . import _algebra as xp
from ._errors import failure_error
from ._exceptions import Failure, LinAlgError
from ._types import Array, common_batch


def with_cut_offs(caller: str, solve: Callable[..., Array], a: Array, **cut_offs: Array) -> Array:
    """solve(a, **cut_offs), where each cut-off is None, a number, or numbers that broadcast with the batch."""
    given = {name: value for name, value in cut_offs.items() if value is not None}
    if all(isinstance(value, (int, float)) or getattr(value, "ndim", 1) == 0 for value in given.values()):
        return solve(a, **given)
    tables = [np.asarray(x.tolist() if hasattr(x, "tolist") else x, dtype=float) for x in given.values()]
    batch = common_batch(caller, [a.shape[:-2], *[table.shape for table in tables]])
    a = xp.broadcast_to(a, (*batch, *a.shape[-2:]))
    rows = np.stack([np.broadcast_to(table, batch).ravel() for table in tables], -1)
    kinds, kind_of, counts = np.unique(rows, axis=0, return_inverse=True, return_counts=True)
    if len(kinds) <= 1:
        return solve(a, **dict(zip(given, rows[:1].ravel().tolist(), strict=False)))

    flat, order = a.reshape((math.prod(batch), *a.shape[-2:])), kind_of.ravel().argsort(kind="stable")
    parts: list[Array] = []
    failed: list[tuple[Failure, int]] = []
    for kind, members in zip(kinds.tolist(), np.split(order, counts.cumsum()[:-1]), strict=True):
        try:
            parts.append(solve(flat[members], **dict(zip(given, kind, strict=True))))
        except LinAlgError as error:
            if not error.failures:
                raise
            for (index, status), pivot in zip(error.failures, error.pivots, strict=True):
                failed.append((Failure(tuple(map(int, np.unravel_index(members[index], batch))), status), pivot))
    if failed:
        failed.sort(key=lambda pair: pair[0].index)
        raise failure_error(caller, [failure for failure, _ in failed], [pivot for _, pivot in failed], a)
    return xp.concatenate(parts, 0)[order.argsort()].reshape((*batch, *parts[0].shape[1:]))
