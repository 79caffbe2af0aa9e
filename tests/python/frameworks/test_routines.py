"""Every routine under the transforms of PyTorch and JAX, against what it does with NumPy's arrays.

A new routine needs only a line in CASES, or in the `cases` of its family's tests/NAME/routine_cases.py.
"""

import functools
import runpy
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import dask
import dask.array as da
import jax
import numpy as np
import pytest
import torch
import verla
from derivative_support import FRONTS, Front, label, nestings, weighted
from support import assert_close, gaussian
from verla import blas, lapack
from verla._operation import OPERATIONS


class Case(NamedTuple):
    routine: Callable
    shapes: list
    """Of one member of each operand. Each has `shift` added to its diagonal."""
    options: dict = {}  # noqa: RUF012
    view: Callable = lambda results: results
    """What the frameworks agree on."""
    shift: float = 3
    with_pivots: bool = False
    """The first operand goes in a pair with them."""

    def arguments(self, first, *others):
        if not self.with_pivots:
            return first, *others
        # A compiled graph of PyTorch takes only tensors.
        is_tensor = isinstance(first, torch.Tensor)
        return (first, torch.full((3,), 2, device=first.device) if is_tensor else np.full(3, 2, "int32")), *others

    def operands(self, dtype, batch=(), seed=0):
        arrays = [gaussian((*batch, *shape), dtype, seed + k) for k, shape in enumerate(self.shapes)]
        if self.routine in (lapack.ungqr, lapack.unmqr) and seed == 0:
            arrays[:2] = lapack.geqrf(arrays[0])
            return arrays
        shift = self.shift if seed == 0 else 0
        return [x + shift * np.eye(*shape, dtype=dtype) if shift else x for x, shape in zip(arrays, self.shapes)]  # noqa: B905

    def __call__(self, *operands, **options):
        return listed(self.view(self.routine(*self.arguments(*operands), **self.options, **options)))

    def ex(self, *operands):
        module = next(m for m in (verla, blas, lapack) if getattr(m, self.routine.__name__, None) is self.routine)
        *results, report = getattr(module, self.routine.__name__ + "_ex")(*self.arguments(*operands), **self.options)
        return listed(self.view(tuple(results) if len(results) > 1 else results[0])), report


def listed(results):
    return list(results) if isinstance(results, tuple) else [results]


CASES = {
    "eigh": Case(verla.eigh, [(3, 3)], {"UPLO": "U"}, lambda pair: (pair[0], abs(pair[1]))),
    "eigvalsh": Case(verla.eigvalsh, [(3, 3)], {"UPLO": "L"}),
    "qr": Case(verla.qr, [(4, 3)]),
    "pivoted_qr": Case(verla.pivoted_qr, [(3, 4)]),
    "pivoted_qr-r": Case(verla.pivoted_qr, [(4, 3)], {"mode": "r"}),
    "geqrf-tall": Case(lapack.geqrf, [(4, 3)]),
    "geqrf-square": Case(lapack.geqrf, [(3, 3)]),
    "geqp3": Case(lapack.geqp3, [(3, 4)]),
    "ungqr": Case(lapack.ungqr, [(4, 3), (3,)], {"columns": 4}),
    "unmqr": Case(lapack.unmqr, [(4, 3), (3,), (4, 3)], {"form": "transposed"}),
    "unmqr-right": Case(lapack.unmqr, [(4, 3), (3,), (3, 4)], {"side": "right", "form": "adjoint"}),
    "lstsq-tall": Case(verla.lstsq, [(4, 3), (4, 3)]),
    "lstsq-square": Case(verla.lstsq, [(3, 3), (3, 3)]),
    "lstsq-wide": Case(verla.lstsq, [(3, 4), (3, 3)]),
    "gemm": Case(blas.gemm, [(4, 3), (4, 3), (3, 3)], {"alpha": 2, "beta": -3, "form_a": "adjoint"}),
    "gemm-alone": Case(blas.gemm, [(4, 3), (4, 3)], {"form_a": "conjugated", "form_b": "transposed"}),
    "trsm": Case(blas.trsm, [(3, 3), (3, 4)], {"UPLO": "L", "form": "adjoint", "alpha": 2}),
    "trsm-right": Case(blas.trsm, [(3, 3), (4, 3)], {"UPLO": "U", "side": "right", "unit_diagonal": True}),
}
for path in sorted(Path(__file__).parents[2].glob("*/routine_cases.py")):
    CASES |= runpy.run_path(str(path))["cases"](Case)

ONE_OF_EACH = {case.routine.__name__: case for case in CASES.values()}
IN_TORCH = [front for front in FRONTS if front.is_torch]

every_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)
every_front = pytest.mark.parametrize("front", FRONTS, ids=str)
NUMPY = Front("numpy")


def path_of(case, front, dtype):
    """The loss along a line through the operands. Reflectors that are not unitary fail their check, so it is off."""
    operands, directions = ([*map(front.make, case.operands(dtype, seed=seed))] for seed in (0, 9))
    options = {"check": False} if case.routine in (lapack.ungqr, lapack.unmqr) else {}

    def loss(t):
        results = case(*(x + t * d for x, d in zip(operands, directions, strict=True)), **options)
        return sum(weighted(x * x) for x in results if "int" not in str(x.dtype))

    return loss


def differences(case, dtype):
    """The first and second derivative, from polynomials through eleven points. Rounding costs the second more."""
    steps = np.arange(-5, 6)

    def coefficient(order, h):
        values = [path_of(case, NUMPY, dtype)(k * h) for k in steps]
        return np.polynomial.polynomial.polyfit(steps, np.subtract(values, values[5]), 10)[order] / h**order

    return coefficient(1, 2e-3), 2 * coefficient(2, 4e-3)


def assert_same(front, got, expected):
    assert len(got) == len(expected)
    for x, y in zip(map(front.read, got), expected, strict=True):
        assert x.dtype == y.dtype
        assert_close(x, y) if y.dtype.kind in "fc" else np.testing.assert_array_equal(x, y)


def test_every_declared_routine_has_an_operation_and_a_case():
    assert {operation.routine for operation in OPERATIONS.values()} == set(verla._core.routines())
    public = {name for name, operation in OPERATIONS.items() if name[0] != "_" and operation.kind != "judge"}
    assert public == {case.routine.__name__ for case in CASES.values()}


@every_case
@pytest.mark.parametrize(("front", "modes"), [each for each in nestings(2) if each[0].is_torch], ids=label)
def test_derivatives_agree_with_differences(front, modes, case):
    got = front.nest(modes, path_of(case, front, "complex128"))(front.make(0.0))
    assert front.read(got) == pytest.approx(differences(case, "complex128")[len(modes) - 1], rel=1e-7)


@every_case
@pytest.mark.parametrize("front", [front for front in FRONTS if not front.is_torch], ids=str)
def test_one_program_of_jax_agrees_with_them(front, case):
    """Forward mode over reverse gives both orders, and runs both formulas of the rule."""
    t, gradient = front.make([0.0, 0.0]), front.vmap(front.grad(path_of(case, front, "complex128")))
    got = jax.jit(lambda t: jax.jvp(gradient, (t,), (t + 1,)))(t)
    assert np.transpose(got) == pytest.approx(np.array([differences(case, "complex128")] * 2), rel=1e-7)


@pytest.mark.parametrize("case", ONE_OF_EACH.values(), ids=ONE_OF_EACH)
@pytest.mark.parametrize("front", IN_TORCH, ids=str)
def test_a_compiled_and_mapped_gradient(front, case):
    loss = path_of(case, front, "float64")
    got = front.compiled(front.vmap(front.grad(loss)))(front.make([0.0, 0.0]))
    assert front.read(got) == pytest.approx([differences(case, "float64")[0]] * 2, rel=1e-7)


@every_case
@every_front
def test_mapping_one_operand_is_a_batch(front, case):
    *shared, last = case.operands("float32")
    stack = np.stack([last, last if last.ndim == 1 else 2 * last], 1)
    got = front.vmap(functools.partial(case, *map(front.make, shared)), 1)(front.make(stack))
    assert_same(front, got, case(*shared, stack.swapaxes(0, 1)))


@pytest.mark.parametrize("case", ONE_OF_EACH.values(), ids=ONE_OF_EACH)
@every_front
def test_the_ex_form_reports_a_bad_member_and_spares_the_others(front, case):
    first, *others = case.operands("float64", (2,))
    expected = case(first[0], *(x[0] for x in others))
    first[1] = np.nan
    first, others = front.make(first), [*map(front.make, others)]
    results, report = case.ex(first, *others)
    assert front.read(report.succeeded).tolist() == [True, False]
    assert front.read(report.index).tolist() == [-1, -1]
    assert_same(front, [x[0] for x in results], expected)

    def loss(last):
        results, _ = case.ex(*[first, *others][:-1], last)
        return sum(x.sum().real for x in results if "int" not in str(x.dtype))

    gradient = front.read(front.at_once(front.grad(loss))([first, *others][-1]))
    assert np.isfinite(gradient[0]).all()
    assert np.isnan(gradient[1]).any()


@every_case
def test_a_dask_batch_has_the_bits_that_it_has_in_memory(case):
    operands = case.operands("complex64", (3,))
    lazy = [da.from_array(x, 2) for x in operands]
    results, report = case.ex(*lazy)
    got = dask.compute(*case(*lazy), *results, report.status)
    for x, y in zip(got, [*case(*operands) * 2, case.ex(*operands)[1].status], strict=True):
        assert x.dtype == y.dtype
        np.testing.assert_array_equal(x, y)


@pytest.mark.parametrize("front", IN_TORCH, ids=str)
def test_complex_coefficients_and_every_form(front):
    for form in ("plain", "transposed", "conjugated", "adjoint"):
        for case in (
            Case(blas.gemm, [(3, 3)] * 3, {"alpha": 2 - 1j, "beta": 3j, "form_a": form, "form_b": form}),
            Case(blas.trsm, [(3, 3)] * 2, {"UPLO": "U", "alpha": 2 - 1j, "form": form}),
            Case(blas.trsm, [(3, 3)] * 2, {"UPLO": "L", "side": "right", "form": form}),
            Case(lapack.unmqr, [(4, 3), (3,), (4, 3)], {"form": form}),
            Case(lapack.unmqr, [(4, 3), (3,), (3, 4)], {"form": form, "side": "right"}),
        ):
            for mode in (front.jvp, front.grad):
                got = mode(path_of(case, front, "complex128"))(front.make(0.0))
                assert front.read(got) == pytest.approx(differences(case, "complex128")[0], rel=1e-7)


@every_front
def test_the_checks_run_under_transforms_and_are_constants(front):
    a = gaussian((2, 4, 3))
    q, r = np.linalg.qr(a)
    r[1] *= 1.01
    judge = front.compiled(front.vmap(lambda *arrays: verla.check_qr(*arrays).succeeded))
    assert front.read(judge(*map(front.make, (a, q, r)))).tolist() == [True, False]

    def guarded(a):
        w, v = verla.eigh(a)
        return w.sum() * verla.check_eigh(a, w, v, seed=2**64 - 1).succeeded

    assert_close(front.read(front.grad(guarded)(front.make(1 + np.eye(3)))), np.eye(3))
