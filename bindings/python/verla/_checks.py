"""Verla's check, for factors from any library."""

import numpy as np

from . import _core
from ._call import ENTRIES, MATRICES, VECTORS, Call
from ._direct import TRIANGLES
from ._eigen import triangle_of
from ._errors import expect_matrices
from ._frameworks import untraced
from ._reports import WORDS, Report, unpack
from ._types import REAL_PART, Array, name_of, real_part, solving_type


@untraced
def check_eigh(
    a: Array, w: Array, v: Array, UPLO: str | None = None, *, device: object = None, seed: int = _core.default_seed
) -> Report:
    """Judges eigenvalues, in any order, and their eigenvectors. A wrong answer is `check_failed`, not an error.

    The limit is that of the arrays' common type.

    >>> a = numpy.array([[2.0, 1], [1, 2]])
    >>> w, v = numpy.linalg.eigh(a)
    >>> bool(verla.check_eigh(a, w, v).succeeded), bool(verla.check_eigh(a, w[::-1], v).succeeded)
    (True, False)
    """
    triangle = TRIANGLES[triangle_of("check_eigh", UPLO)]
    call = Call("check_eigh", (a, w, v), device)
    a, w, v = call.arrays
    expect_matrices("check_eigh", "a", a.shape, square=True)
    expect_matrices("check_eigh", "v", v.shape, square=True)
    if w.ndim == 0 or name_of(w.dtype) in REAL_PART:
        raise TypeError(
            f"check_eigh: expected w to hold real vectors, got {name_of(w.dtype)} of shape {tuple(w.shape)}"
        )
    batch, dtype = call.common_batch(a.shape[:-2], w.shape[:-1], v.shape[:-2]), call.solving_type()
    _core.judge_eigh(
        call.queue,
        call.input(a, dtype, MATRICES, batch),
        call.input(w, real_part(dtype), VECTORS, batch),
        call.input(v, dtype, MATRICES, batch),
        call.output((*batch, WORDS), "int32", ENTRIES),
        triangle,
        seed,
    )
    return unpack(call.results()[0])


@untraced
def check_qr(a: Array, q: Array, r: Array, *, device: object = None, seed: int = _core.default_seed) -> Report:
    """Judges reduced or complete factors, as `check_eigh` does.

    >>> a = numpy.array([[3.0, 0], [4, 5]])
    >>> bool(verla.check_qr(a, *numpy.linalg.qr(a)).succeeded)
    True
    """
    call = Call("check_qr", (a, q, r), device)
    for name, array in zip("aqr", call.arrays, strict=True):
        expect_matrices("check_qr", name, array.shape)
    batch, dtype = call.common_batch(*(array.shape[:-2] for array in call.arrays)), call.solving_type()
    matrices, basis, triangle = (call.input(array, dtype, MATRICES, batch) for array in call.arrays)
    _core.judge_qr(call.queue, matrices, basis, triangle, call.output((*batch, WORDS), "int32", ENTRIES), seed)
    return unpack(call.results()[0])


def check_limit(rows: int, dtype: Array) -> float:
    """The largest residual and loss of orthogonality that the check accepts for a matrix with this many rows.

    >>> verla.check_limit(100, "float32") < 1e-4
    True
    """
    name = name_of(np.dtype(dtype) if isinstance(dtype, type) else dtype)
    return _core.check_limit(rows, real_part(solving_type("check_limit", name)) == "float32")
