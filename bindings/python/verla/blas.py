"""Vector routines, the matrix product and the triangular solve. They carry no check, and do not wait for a GPU.

`axpy`, `scal`, `copy` and `swap` work in place on arrays of one shape and type, as `verla.rotate` does. Reductions go
along the last axis, and give float32 or complex64 for the 16-bit types.
"""

from collections.abc import Callable

from . import _algebra as xp
from . import _core
from ._call import ENTRIES, VECTORS, Call, update
from ._errors import choose, expect_matrices
from ._frameworks import untraced
from ._operation import FORMS, SIDES, TRIANGLES, Choices, Operation, Sizes
from ._reports import Report
from ._route import adopt, run
from ._rules.blas import PRODUCT, SOLVE
from ._scalars import number
from ._types import Array, real_part, widened

__all__ = ["asum", "axpy", "copy", "dot", "dotc", "gemm", "gemm_ex", "iamax", "nrm2", "scal", "swap", "trsm", "trsm_ex"]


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


def _product_choices(
    size: Sizes,
    form_a: str = "plain",
    form_b: str = "plain",
    alpha_real: float = 1.0,
    alpha_imag: float = 0.0,
    beta_real: float = 1.0,
    beta_imag: float = 0.0,
) -> Choices:
    turned = ("transposed", "adjoint")
    return {
        "m": size["q" if form_a in turned else "p"],
        "n": size["r" if form_b in turned else "s"],
        "form_a": FORMS[form_a],
        "form_b": FORMS[form_b],
        "alpha_real": alpha_real,
        "alpha_imag": alpha_imag,
        "beta_real": beta_real,
        "beta_imag": beta_imag,
    }


def _solve_choices(
    _size: Sizes,
    uplo: str,
    side: str = "left",
    form: str = "plain",
    unit_diagonal: bool = False,
    alpha_real: float = 1.0,
    alpha_imag: float = 0.0,
) -> Choices:
    return {
        "triangle": TRIANGLES[uplo],
        "side": SIDES[side],
        "form": FORMS[form],
        "unit_diagonal": int(unit_diagonal),
        "alpha_real": alpha_real,
        "alpha_imag": alpha_imag,
    }


_GEMM = Operation("gemm", "gemm", _product_choices, PRODUCT)
_TRSM = Operation("trsm", "trsm", _solve_choices, SOLVE)


def _multiply(
    operands: tuple[Array, Array, Array],
    alpha: complex,
    beta: complex,
    forms: tuple[str, str],
    device: object,
    ex: bool,
) -> list[Array]:
    caller, (a, b, c) = "gemm_ex" if ex else "gemm", operands
    for form in forms:
        choose(caller, "a form", form, FORMS)
    alpha, beta = number(caller, alpha), 0j if c is None else number(caller, beta)
    if c is None:
        a, b = adopt(caller, a, b)
        expect_matrices(caller, "a", a.shape)
        c = xp.detach(a[..., :0, :0])
    return run(_GEMM, (a, b, c), *forms, alpha.real, alpha.imag, beta.real, beta.imag, device=device, ex=ex)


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
    return _multiply((a, b, c), alpha, beta, (form_a, form_b), device, ex=False)[0]


def gemm_ex(
    a: Array,
    b: Array,
    c: Array = None,
    *,
    alpha: complex = 1,
    beta: complex = 1,
    form_a: str = "plain",
    form_b: str = "plain",
    device: object = None,
) -> tuple[Array, Report]:
    """`gemm` with a report. A product that is not finite has failed, and is NaN."""
    product, report = _multiply((a, b, c), alpha, beta, (form_a, form_b), device, ex=True)
    return product, report


def _substitute(
    operands: tuple[Array, Array], uplo: str, alpha: complex, side: str, form: str, unit: bool, device: object, ex: bool
) -> list[Array]:
    caller = "trsm_ex" if ex else "trsm"
    choose(caller, "UPLO", uplo, {"L": "L", "U": "U"})
    choose(caller, "side", side, SIDES)
    choose(caller, "form", form, FORMS)
    alpha = number(caller, alpha)
    a, b = adopt(caller, *operands)
    sides = b if b.ndim != 1 else b[:, None] if side == "left" else b[None]
    x, *report = run(_TRSM, (a, sides), uplo, side, form, bool(unit), alpha.real, alpha.imag, device=device, ex=ex)
    return [x if b.ndim != 1 else x[..., 0] if side == "left" else x[..., 0, :], *report]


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

    Only the triangle "L" or "U" of a is read. A zero on its diagonal gives Inf or NaN. A b of one axis is a vector.

    >>> verla.blas.trsm([[2, 0], [1, 1]], [[2], [3]], "L")
    array([[1.],
           [2.]])
    """
    return _substitute((a, b), UPLO, alpha, side, form, unit_diagonal, device, ex=False)[0]


def trsm_ex(
    a: Array,
    b: Array,
    UPLO: str,
    *,
    alpha: complex = 1,
    side: str = "left",
    form: str = "plain",
    unit_diagonal: bool = False,
    device: object = None,
) -> tuple[Array, Report]:
    """`trsm` with a report. An x that is not finite has failed, and is NaN."""
    x, report = _substitute((a, b), UPLO, alpha, side, form, unit_diagonal, device, ex=True)
    return x, report
