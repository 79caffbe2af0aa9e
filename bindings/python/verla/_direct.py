"""The eigensolver and QR on arrays in memory. PyTorch's operators and Dask's tasks end here too.

With `wait`, a failure raises. Without it, the last result holds the words of the reports.
"""

from . import _core
from ._call import ENTRIES, MATRICES, VECTORS, Call
from ._errors import expect_matrices
from ._reports import WORDS
from ._subset import Subset
from ._types import Array, Shape, real_part

TRIANGLES = {None: _core.Triangle.both, "L": _core.Triangle.lower, "U": _core.Triangle.upper}


def eigh(
    routine: str, a: Array, uplo: str | None, vectors: bool, check: bool, wait: bool, device: object
) -> list[Array]:
    """The eigenvalues, and with `vectors` the eigenvectors."""
    call = Call(routine, (a,), device)
    shape = tuple(call.arrays[0].shape)
    expect_matrices(routine, "a", call.arrays[0].shape, square=True)
    batch, dtype, triangle = shape[:-2], call.solving_type(), TRIANGLES[uplo]
    matrices = call.input(call.arrays[0], dtype, MATRICES, batch)
    w = call.output(shape[:-1], real_part(dtype), VECTORS)
    v = call.output(shape, dtype, MATRICES) if vectors else None
    reports = None if wait else call.output((*batch, WORDS), "int32", ENTRIES)
    event = _core.start_eigh(call.queue, matrices, w, v, reports, triangle, check, call.scratch())
    if not wait:
        return call.results(event)
    outputs = [w] if v is None else [w, v]
    return call.awaited(
        event,
        batch,
        lambda: _core.solve_eigh(call.queue, matrices, vectors, triangle, check, None, None, lambda _: outputs),
    )


def eigh_subset(
    routine: str, a: Array, uplo: str | None, vectors: bool, check: bool, subset: Subset, device: object
) -> list[Array]:
    call = Call(routine, (a,), device)
    shape = tuple(call.arrays[0].shape)
    subset.expect_of(routine, call.arrays[0].shape)
    batch, dtype = shape[:-2], call.solving_type()
    matrices = call.input(call.arrays[0], dtype, MATRICES, batch)

    def outputs(found: int) -> list[_core.Array]:
        w = call.output((*batch, found), real_part(dtype), VECTORS)
        return [w, call.output((*shape[:-1], found), dtype, MATRICES)] if vectors else [w]

    return call.checked(
        batch, lambda: _core.solve_eigh(call.queue, matrices, vectors, TRIANGLES[uplo], check, *subset, outputs)
    )


def factor_shapes(shape: Shape, mode: str) -> tuple[Shape, Shape]:
    """Those of Q and R. In mode r, Q has no columns."""
    *batch, m, n = shape
    inner = m if mode == "complete" else min(m, n)
    return (*batch, m, 0 if mode == "r" else inner), (*batch, inner, n)


def prepare_qr(call: Call, mode: str) -> tuple[Shape, _core.Array, _core.Array, _core.Array]:
    """The batch, and views of A, Q and R."""
    shape = tuple(call.arrays[0].shape)
    expect_matrices(call.routine, "a", call.arrays[0].shape)
    batch, dtype = shape[:-2], call.solving_type()
    matrices = call.input(call.arrays[0], dtype, MATRICES, batch)
    q, r = (call.output(factor, dtype, MATRICES) for factor in factor_shapes(shape, mode))
    return batch, matrices, q, r


def qr(routine: str, a: Array, mode: str, check: bool, wait: bool, device: object) -> list[Array]:
    call = Call(routine, (a,), device)
    batch, matrices, q, r = prepare_qr(call, mode)
    reports = None if wait else call.output((*batch, WORDS), "int32", ENTRIES)
    event = _core.start_qr(call.queue, matrices, q, r, reports, check, call.scratch())
    if not wait:
        return call.results(event)
    return call.awaited(event, batch, lambda: _core.solve_qr(call.queue, matrices, q, r, None, check))
