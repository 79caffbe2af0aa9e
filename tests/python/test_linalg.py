"""verla.linalg is numpy.linalg to its callers, and to NumPy's own tests."""

import inspect
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import verla
from support import adjoint, assert_close, assert_eigensystem, assert_factors, gaussian, hermitian
from verla import linalg

NAMES = [name for name in linalg.__all__ if name != "LinAlgError"]

EXCEPTIONS = {
    "test_qr_mode_full_future_warning": "DID NOT WARN",  # the deprecated modes are refused
    "TestLstsq::test_rcond": "AssertionError",  # it expects rank 4 of a matrix of rank 3
    "test_unsupported_commontype": "TypeError not raised",  # float16 is solved
    "TestCond::test_nan": "non_finite_input",  # from NumPy 2.5 on, these two expect a number for NaN or Inf
    "TestCond::test_inf": "non_finite_input",
}
"""NumPy's tests that fail, with a part of the message. The next three tests show the rest of what Verla does."""


def test_the_deprecated_modes_of_qr_are_refused():
    for mode in ("full", "economic"):
        with pytest.raises(ValueError, match="expected mode"):
            linalg.qr(np.eye(2), mode)


def test_a_dependent_column_does_not_count_whatever_the_cut_off():
    a = np.array([[0, 1, 0, 1, 2, 0], [0, 2, 0, 0, 1, 0], [1, 0, 1, 0, 0, 4], [0, 0, 0, 2, 3, 0]]).T
    assert not (a @ [2, -1, 0, -1]).any()
    assert [linalg.lstsq(a, np.eye(6)[0], rcond).rank for rcond in (-1, None)] == [3, 3]


def test_float16_is_solved_in_float32():
    factor = linalg.cholesky(np.array([[1, -2], [-2, 5]], "float16"))
    assert (factor.dtype, factor.tolist()) == ("float32", [[1, 0], [-2, 1]])


def is_listed(name, why):
    expected = EXCEPTIONS.get(name.partition("[")[0])
    return expected is not None and expected in why


@pytest.mark.skipif("numpy" not in os.environ.get("VERLA_TEST_FRAMEWORKS", "numpy"), reason="of NumPy alone")
def test_numpys_own_tests_pass(tmp_path):
    """Those of threads in its BLAS take long, and call nothing of Verla's."""
    record = tmp_path / "outcomes.json"
    path = os.pathsep.join(filter(None, (os.environ.get("PYTHONPATH"), str(Path(__file__).parent))))
    options = ["-p", "in_place_of_numpy", "-c", os.devnull, "--rootdir", tmp_path, "-k", "not openblas_threading"]
    ended = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", *options, "--pyargs", "numpy.linalg.tests"],
        env=os.environ | {"PYTHONPATH": path, "VERLA_TEST_OUTCOMES": str(record)},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert ended.returncode in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED), ended.stdout + ended.stderr
    found = json.loads(record.read_text())
    failed = {name: outcome for name, outcome in found["outcomes"].items() if outcome != "passed"}
    assert not {name: why for name, why in failed.items() if not is_listed(name, why)}
    assert sorted(found["calls"]) == NAMES


@pytest.mark.parametrize("name", NAMES)
def test_the_signature_is_numpys(name):
    def parameters(module):
        found = inspect.signature(getattr(module, name)).parameters.values()
        return [(p.name, p.kind, None if p.default is np._NoValue else p.default) for p in found]

    assert parameters(linalg) == parameters(np.linalg)


def call(kind, name, *arrays, **options):
    return kind.read_all(getattr(linalg, name)(*map(kind.make, arrays), **options))


def with_junk_above(a):
    return np.where(np.tri(a.shape[-1], dtype=bool), a, np.nan).astype(a.dtype)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_every_framework_gets_numpys_answers(kind, dtype):
    square, tall = hermitian((2, 4, 4), dtype) + 9 * np.eye(4, dtype=dtype), gaussian((5, 3), dtype)
    lower, sides = with_junk_above(square), gaussian((4, 2), dtype)
    for name, arrays, options in [
        ("cholesky", [lower], {}),
        ("cholesky", [adjoint(lower)], {"upper": True}),
        ("eigvalsh", [lower], {}),
        ("svd", [lower], {"compute_uv": False, "hermitian": True}),
        ("svdvals", [tall], {}),
        ("solve", [square, sides], {}),
        ("inv", [square], {}),
        ("det", [square], {}),
        ("slogdet", [square], {}),
        ("cond", [square], {"p": 1}),
        ("pinv", [lower], {"hermitian": True}),
        ("pinv", [square], {"rcond": [0.01, 0.7]}),
        ("lstsq", [tall, gaussian(5, dtype, 1)], {}),
        ("lstsq", [tall.T, gaussian(3, dtype, 1)], {}),
        ("tensorinv", [square[0].reshape(4, 2, 2)], {"ind": 1}),
        ("tensorsolve", [square[0].reshape(2, 2, 2, 2), sides[:2]], {"axes": (1, 0)}),
    ]:
        got, expected = call(kind, name, *arrays, **options), getattr(np.linalg, name)(*arrays, **options)
        for x, y in zip(*[each if isinstance(each, tuple) else [each] for each in (got, expected)], strict=True):
            assert x == y if x.dtype.kind == "i" else x.dtype == y.dtype, name
            assert_close(x + 0.0, y)
    assert_eigensystem(square, *call(kind, "eigh", lower))
    assert_factors(tall, *call(kind, "qr", tall))


def test_each_matrix_may_have_its_own_cut_off(kind):
    a = np.diag([8.0, 4, 2, 1])
    assert call(kind, "matrix_rank", a, tol=[[3, 0], [9, 3]]).tolist() == [[2, 4], [0, 2]]
    assert call(kind, "matrix_rank", [a, a / 8], rtol=kind.make([0.3, 0.3])).tolist() == [2, 2]
    with pytest.raises(verla.LinAlgError, match="matrix_rank") as raised:
        call(kind, "matrix_rank", [[a, a * np.nan], [a * np.nan, a]], tol=[2, 1])
    assert raised.value.indices == [(0, 1), (1, 0)]


def test_the_residuals_of_a_deficient_matrix_are_empty(kind):
    x, residuals, rank, s = call(kind, "lstsq", np.ones((3, 2)), [1.0, 2, 3])
    assert_close(x, [1, 1])
    assert (residuals.shape, rank, s.shape) == ((0,), 1, (2,))


def test_single_precision_is_solved_in_double_and_judged_as_single():
    hilbert = (1 / (np.arange(7)[:, None] + np.arange(7) + 1)).astype("float32")
    np.testing.assert_allclose(linalg.inv(hilbert), np.linalg.inv(hilbert.astype(float)), rtol=2e-7)
    u = gaussian((6, 1), "float32")
    assert_close(linalg.pinv(u @ u.T), u @ u.T / (u.T @ u) ** 2)
    for routine, scale in ((linalg.det, 1e30), (linalg.det, 1e-30), (linalg.inv, 1e-42)):
        with pytest.raises(verla.LinAlgError) as raised:
            routine(np.diag(np.float32([scale, scale])))
        assert raised.value.failures[0].status == verla.Status.out_of_range


def test_bad_input_is_named():
    with pytest.raises(verla.LinAlgError, match="svd: expected Hermitian matrices of shape"):
        linalg.svd(np.ones((2, 3)), hermitian=True)
    with pytest.raises(ValueError, match="pinv: expected dimensions that broadcast"):
        linalg.pinv(np.ones((2, 3, 3)), [0.1, 0.2, 0.3])
    with pytest.raises(ValueError, match="masked"):
        linalg.inv(np.ma.masked_equal(np.eye(2, dtype="float32"), 0))
