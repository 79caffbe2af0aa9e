"""QR in LAPACK's packed form: R on and above the diagonal, and below it the reflectors whose product is Q.

Each routine is checked, leaves its input alone and raises `verla.LinAlgError` for a matrix that failed. `device` and
`check` are as for `verla.eigh`.
"""

from . import _core
from ._call import MATRICES, VECTORS, Call
from ._errors import choose, error_class, expect_matrices
from ._frameworks import untraced
from ._types import Array, Shape

__all__ = ["geqp3", "geqrf", "ungqr", "unmqr"]


def _pack(call: Call, pivot: bool, check: bool) -> list[Array]:
    expect_matrices(call.routine, "a", call.arrays[0].shape)
    shape = tuple(call.arrays[0].shape)
    batch, dtype = shape[:-2], call.solving_type()
    matrices = call.input(call.arrays[0], dtype, MATRICES, batch)
    packed = call.output(shape, dtype, MATRICES)
    tau = call.output((*batch, min(shape[-2:])), dtype, VECTORS)
    pivots = call.output((*batch, shape[-1]), "int64", VECTORS) if pivot else None
    return call.checked(batch, lambda: _core.pack_qr(call.queue, matrices, packed, tau, pivots, bool(check)))


@untraced
def geqrf(a: Array, *, device: object = None, check: bool = True) -> tuple[Array, Array]:
    """The packed form of matrices of shape (..., m, n), and tau.

    >>> packed, tau = verla.lapack.geqrf([[3], [4]])
    >>> verla.lapack.ungqr(packed, tau)
    array([[-0.6],
           [-0.8]])
    """
    packed, tau = _pack(Call("geqrf", (a,), device), False, check)
    return packed, tau


@untraced
def geqp3(a: Array, *, device: object = None, check: bool = True) -> tuple[Array, Array, Array]:
    """The packed form of a[:, pivots], tau, and the pivots, which count from 0."""
    packed, tau, pivots = _pack(Call("geqp3", (a,), device), True, check)
    return packed, tau, pivots


def _reflectors(call: Call) -> tuple[Shape, str, _core.Array, _core.Array]:
    """The batch, the type, and views of the columns that hold reflectors and of tau."""
    packed, tau, *others = call.arrays
    expect_matrices(call.routine, "packed", packed.shape)
    if tau.ndim == 0 or tau.shape[-1] > min(packed.shape[-2:]):
        got = f"shapes {tuple(packed.shape)} and {tuple(tau.shape)}"
        raise error_class(packed)(f"{call.routine}: expected tau to have at most min(m, n) entries, got {got}")
    batch = call.common_batch(packed.shape[:-2], tau.shape[:-1], *(other.shape[:-2] for other in others))
    dtype = call.solving_type()
    columns = call.input(packed[..., : tau.shape[-1]], dtype, MATRICES, batch)
    return batch, dtype, columns, call.input(tau, dtype, VECTORS, batch)


@untraced
def ungqr(packed: Array, tau: Array, columns: int | None = None, *, device: object = None, check: bool = True) -> Array:
    """The leading columns of Q: as many as there are reflectors, or more, up to m."""
    call = Call("ungqr", (packed, tau), device)
    batch, dtype, reflectors, scales = _reflectors(call)
    rows, count = call.arrays[0].shape[-2], call.arrays[1].shape[-1]
    columns = count if columns is None else columns
    if not count <= columns <= rows:
        raise ValueError(f"ungqr: expected {count} to {rows} columns, got {columns}")
    q = call.output((*batch, rows, columns), dtype, MATRICES)
    return call.checked(batch, lambda: _core.form_q(call.queue, reflectors, scales, q, bool(check)))[0]


@untraced
def unmqr(
    packed: Array,
    tau: Array,
    c: Array,
    *,
    side: str = "left",
    form: str = "plain",
    device: object = None,
    check: bool = True,
) -> Array:
    """Q @ c, or on the "right" side c @ Q, for the m×m Q in "plain", "transposed", "conjugated" or "adjoint" form."""
    hand = choose("unmqr", "side", side, dict(_core.Side.__members__))
    way = choose("unmqr", "form", form, dict(_core.Form.__members__))
    call = Call("unmqr", (packed, tau, c), device)
    c = call.arrays[2]
    expect_matrices("unmqr", "c", c.shape)
    batch, dtype, reflectors, scales = _reflectors(call)
    factor = call.input(c, dtype, MATRICES, batch)
    product = call.output((*batch, *c.shape[-2:]), dtype, MATRICES)
    return call.checked(
        batch, lambda: _core.apply_q(call.queue, reflectors, scales, factor, product, hand, way, bool(check))
    )[0]
