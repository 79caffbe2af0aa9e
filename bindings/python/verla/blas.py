"""Vector routines, the matrix product and the triangular solve. They carry no check, and do not wait for a GPU.

`axpy`, `scal`, `copy` and `swap` work in place on arrays of one shape and type, as `verla.rotate` does. Reductions go
along the last axis, and give float32 or complex64 for the 16-bit types.
"""

from collections.abc import Callable

from . import _core
from ._call import ENTRIES, MATRICES, VECTORS, Call, update
from ._errors import choose, expect_matrices
from ._frameworks import untraced
from ._scalars import number
from ._types import Array, real_part, widened

__all__ = ["asum", "axpy", "copy", "dot", "dotc", "gemm", "iamax", "nrm2", "scal", "swap", "trsm"]


@untraced
def axpy(alpha: complex, x: Array, y: Array) -> Array:
    """y += alpha·x. Returns y.

    >>> verla.blas.axpy(2, numpy.ones(2), numpy.ones(2))
    array([3., 3.])
    """
    alpha = number("axpy", alpha)
    update("axpy", (x, y), lambda queue, source, target: _core.axpy(queue, source, target, alpha), read=1)
    return y


@untraced
def scal(alpha: complex, x: Array) -> Array:
    """x *= alpha. Returns x."""
    alpha = number("scal", alpha)
    update("scal", (x,), lambda queue, target: _core.scal(queue, target, alpha))
    return x


def copy(x: Array, y: Array) -> Array:
    """y[...] = x, bit for bit. Returns y."""
    update("copy", (x, y), _core.copy, read=1)
    return y


def swap(x: Array, y: Array) -> tuple[Array, Array]:
    """Exchanges the entries of x and y, and returns them."""
    update("swap", (x, y), _core.swap)
    return x, y


def _reduce(
    call: Call, result_type: Callable[[str], str], routine: Callable[..., _core.Event], *options: bool
) -> Array:
    if any(array.ndim == 0 for array in call.arrays):
        raise ValueError(f"{call.routine}: expected vectors, got a number")
    batch, dtype = call.common_batch(*(array.shape[:-1] for array in call.arrays)), call.stored_type()
    vectors = [call.input(array, dtype, VECTORS, batch) for array in call.arrays]
    result = call.output(batch, result_type(widened(dtype)), ENTRIES)
    return call.results(routine(call.queue, *vectors, result, *options))[0]


@untraced
def dot(x: Array, y: Array, *, device: object = None) -> Array:
    """Σ x·y.

    >>> verla.blas.dot([[1, 2], [3, 4]], [1, 1])
    array([3., 7.])
    """
    return _reduce(Call("dot", (x, y), device), widened, _core.dot, False)


@untraced
def dotc(x: Array, y: Array, *, device: object = None) -> Array:
    """Σ conj(x)·y."""
    return _reduce(Call("dotc", (x, y), device), widened, _core.dot, True)


@untraced
def nrm2(x: Array, *, device: object = None) -> Array:
    """√Σ |x|², which overflows or underflows only if the result does."""
    return _reduce(Call("nrm2", (x,), device), real_part, _core.norm, True)


@untraced
def asum(x: Array, *, device: object = None) -> Array:
    """Σ |re x| + |im x|."""
    return _reduce(Call("asum", (x,), device), real_part, _core.norm, False)


@untraced
def iamax(x: Array, *, device: object = None) -> Array:
    """The index of the first NaN, or else of the first largest |re x| + |im x|; −1 for an empty vector."""
    return _reduce(Call("iamax", (x,), device), lambda _: "int64", _core.iamax)


def _matrix_call(
    routine: str, operands: list[Array], device: object
) -> tuple[Call, tuple[int, ...], str, list[_core.Array]]:
    call = Call(routine, operands, device)
    for name, array in zip("abc", call.arrays, strict=False):
        expect_matrices(routine, name, array.shape)
    batch, dtype = call.common_batch(*(array.shape[:-2] for array in call.arrays)), call.solving_type()
    return call, batch, dtype, [call.input(array, dtype, MATRICES, batch) for array in call.arrays]


@untraced
def gemm(
    a: Array,
    b: Array,
    c: Array = None,
    *,
    alpha: complex = 1,
    beta: complex = 1,
    form_a: str = "plain",
    form_b: str = "plain",
    device: object = None,
) -> Array:
    """The new array alpha·a @ b + beta·c. A form is "plain", "transposed", "conjugated" or "adjoint".

    >>> verla.blas.gemm([[1j], [2]], [[1j], [1]], form_a="adjoint")
    array([[3.+0.j]])
    """
    first, second = (choose("gemm", "a form", form, dict(_core.Form.__members__)) for form in (form_a, form_b))
    alpha, beta = number("gemm", alpha), 0j if c is None else number("gemm", beta)
    call, batch, dtype, (left, right, *start) = _matrix_call("gemm", [a, b] if c is None else [a, b, c], device)
    turned = (_core.Form.transposed, _core.Form.adjoint)
    rows, cols = (
        call.arrays[0].shape[-1 if first in turned else -2],
        call.arrays[1].shape[-2 if second in turned else -1],
    )
    product = call.output((*batch, rows, cols), dtype, MATRICES)
    if start:
        call.copy(start[0], product)
    return call.results(_core.gemm(call.queue, left, right, product, alpha, beta, first, second))[0]


@untraced
def trsm(
    a: Array,
    b: Array,
    UPLO: str,
    *,
    alpha: complex = 1,
    side: str = "left",
    form: str = "plain",
    unit_diagonal: bool = False,
    device: object = None,
) -> Array:
    """The x of a @ x = alpha·b, or on the "right" side of x @ a = alpha·b, with a in a form as for `gemm`.

    Only the triangle "L" or "U" of a is read. A zero on its diagonal gives Inf or NaN.

    >>> verla.blas.trsm([[2, 0], [1, 1]], [[2], [3]], "L")
    array([[1.],
           [2.]])
    """
    triangle = choose("trsm", "UPLO", UPLO, {"L": _core.Triangle.lower, "U": _core.Triangle.upper})
    hand = choose("trsm", "side", side, dict(_core.Side.__members__))
    way = choose("trsm", "form", form, dict(_core.Form.__members__))
    alpha = number("trsm", alpha)
    call, batch, dtype, (matrices, sides) = _matrix_call("trsm", [a, b], device)
    x = call.output((*batch, *call.arrays[1].shape[-2:]), dtype, MATRICES)
    call.copy(sides, x)
    return call.results(_core.trsm(call.queue, matrices, x, alpha, triangle, hand, way, bool(unit_diagonal)))[0]
