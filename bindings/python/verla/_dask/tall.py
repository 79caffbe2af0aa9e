"""TSQR: the QR of a matrix in blocks of rows, by a tree of checked factorizations, and the SVD from that of its R."""

import itertools
from dataclasses import dataclass

import dask
import dask.array as da
import numpy as np

from .. import _direct
from .._errors import failure_error
from .._exceptions import LinAlgError
from .._operation import Request, operation_named
from .._types import Array, name_of, real_part, solving_type
from .engine import adopt, meta_like


@dataclass(frozen=True)
class Work:
    """What every task is told."""

    routine: str
    check: bool
    device: object

    def run(self, operation: str, blocks: list[Array], *options: object) -> list[Array]:
        request = Request(operation_named(operation), operation, options, self.check, False)
        return _direct.run(request, blocks, self.device)

    def conclude(self, operation: str, blocks: list[Array], *options: object) -> tuple[Array, ...]:
        """The last step, whose failure is that of the whole routine."""
        request = Request(operation_named(operation), self.routine, options, self.check, False)
        return tuple(_direct.run(request, blocks, self.device))


@dataclass(frozen=True)
class Node:
    """Rows `first` to `last` of the matrix: a block, or the stacked R factors of its children."""

    first: int
    last: int
    height: int
    """The rows of its own R."""
    r: Array
    reflectors: Array
    children: tuple["Node", ...]


def factor(work: Work, first: int, last: int, with_q: bool, *parts: Array) -> tuple[Array, Array]:
    """R, and the reflectors if Q is wanted."""
    block = parts[0] if len(parts) == 1 else np.concatenate(parts)
    try:
        if not with_q:
            return work.run("qr", [block], "r")[1], None
        packed, tau = work.run("geqrf", [block])
    except LinAlgError as error:
        message = f"{failure_error(work.routine, error.failures, error.pivots)}, in rows {first} to {last - 1}"
        raise LinAlgError(message, error.failures) from None
    return np.triu(packed[: len(tau)]), (packed[:, : len(tau)], tau)


def expand(work: Work, reflectors: tuple[Array, Array], above: Array) -> Array:
    """A node's Q times its rows of the Q above it, or for the root its Q alone."""
    packed, tau = reflectors
    if above is None:
        return work.run("ungqr", [packed, tau], None)[0]
    padded = np.pad(above, ((0, len(packed) - len(above)), (0, 0)))
    return work.run("unmqr", [packed, tau, padded], "left", "plain")[0]


def build_tree(work: Work, a: Array, with_q: bool) -> Node:
    columns = a.shape[1]

    def node(first: int, last: int, rows: int, parts: list[Array], children: tuple[Node, ...]) -> Node:
        r, reflectors = dask.delayed(factor, pure=True, nout=2)(work, first, last, with_q, *parts)
        return Node(first, last, min(rows, columns), r, reflectors, children)

    bounds = itertools.pairwise([0, *itertools.accumulate(a.chunks[0])])
    blocks = a.rechunk({1: -1}).to_delayed().ravel()
    level = [node(first, last, last - first, [block], ()) for (first, last), block in zip(bounds, blocks, strict=True)]
    fan_in = max(2, max(a.chunks[0]) // max(columns, 1))  # so that a stack is no larger than a block
    while len(level) > 1:
        groups = [tuple(level[i : i + fan_in]) for i in range(0, len(level), fan_in)]
        level = [node(g[0].first, g[-1].last, sum(c.height for c in g), [c.r for c in g], g) for g in groups]
    return level[0]


def blocks_of_q(work: Work, node: Node, above: Array) -> list[tuple[int, Array]]:
    """The number of rows and the lazy Q of each block under the node."""
    q = dask.delayed(expand, pure=True)(work, node.reflectors, above)
    if not node.children:
        return [(node.last - node.first, q)]
    bounds = itertools.pairwise([0, *itertools.accumulate(child.height for child in node.children)])
    shares = zip(node.children, bounds, strict=True)
    return [block for child, (first, last) in shares for block in blocks_of_q(work, child, q[first:last])]


def times_q(work: Work, root: Node, above: Array, meta: Array) -> Array:
    """Q, or Q times a square matrix, in the chunks of the matrix."""
    blocks = blocks_of_q(work, root, above)
    return da.concatenate([da.from_delayed(q, (rows, root.height), meta=meta) for rows, q in blocks])


def tsqr(a: Array, mode: str, device: object, check: bool) -> list[Array]:
    """Q, in the chunks of `a`, and R. In mode r, Q has no columns."""
    if mode == "complete":
        raise ValueError('qr: a matrix in chunks of rows takes qr in mode "reduced" or "r", not mode "complete"')
    (a,) = adopt("qr", [a])
    work, dtype, with_q = Work("qr", bool(check), device), solving_type("qr", name_of(a.dtype)), mode != "r"
    root = build_tree(work, a, with_q)
    meta = meta_like(a, 2, dtype)
    r = da.from_delayed(root.r, (root.height, a.shape[1]), meta=meta)
    return [times_q(work, root, None, meta) if with_q else a[:, :0].astype(dtype), r]


def tall_svd(caller: str, a: Array, vectors: bool, device: object, check: bool) -> list[Array]:
    """The reduced U, in the chunks of `a`, the values and Vᴴ. Without `vectors`, the first and last have none."""
    (a,) = adopt(caller, [a])
    work, dtype, n = Work(caller, bool(check), device), solving_type(caller, name_of(a.dtype)), a.shape[1]
    root, meta = build_tree(work, a, vectors), meta_like(a, 2, dtype)
    u, s, vh = dask.delayed(Work.conclude, pure=True, nout=3)(work, "svd", [root.r], False, vectors)
    return [
        times_q(work, root, u, meta) if vectors else a[:, :0].astype(dtype),
        da.from_delayed(s, (n,), meta=meta_like(a, 1, real_part(dtype))),
        da.from_delayed(vh, (n if vectors else 0, n), meta=meta),
    ]
