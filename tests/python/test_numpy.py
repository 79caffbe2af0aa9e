"""What is particular to NumPy's arrays, generated input, and the package itself."""

import doctest
import importlib
import subprocess
import sys
import types
from pathlib import Path

import hypothesis.extra.numpy as arrays
import numpy as np
import pytest
import scipy.sparse
import verla
from hypothesis import given
from hypothesis import strategies as st
from support import DTYPES, HAS_GPU, adjoint, assert_eigensystem, assert_factors, hermitian


@st.composite
def matrices(draw, square):
    """Entries of every scale, whose norms still fit, in any order of axes and direction of strides."""
    dtype = np.dtype(draw(st.sampled_from(DTYPES)))
    rows = draw(st.integers(0, 9) | st.just(35))
    shape = (*draw(st.lists(st.integers(0, 3), max_size=2)), rows, rows if square else draw(st.integers(0, 9)))
    largest = float(np.finfo(dtype).max / 256)
    part = st.floats(-largest, largest, width=np.finfo(dtype).bits)
    a = draw(arrays.arrays(dtype, shape, elements=st.builds(complex, part, part) if dtype.kind == "c" else part))
    a = a + adjoint(a) if square else a
    order = draw(st.permutations(range(a.ndim)))
    flipped = tuple(axis for axis in order if draw(st.booleans()))
    return np.flip(np.flip(a, flipped).transpose(order).copy().transpose(np.argsort(order)), flipped)


@given(matrices(square=True))
def test_any_finite_hermitian_matrix_is_solved(a):
    assert_eigensystem(a, *verla.eigh(a))


@given(matrices(square=False), st.sampled_from(["reduced", "complete"]))
def test_any_finite_matrix_is_factored(a, mode):
    assert_factors(a, *verla.qr(a, mode))


@given(arrays.arrays("int32", arrays.array_shapes(min_dims=2, max_dims=2)), st.sampled_from([None, 0, 1]))
def test_integer_sums_are_exact(dense, axis):
    assert np.array_equal(verla.sparse.sum(scipy.sparse.coo_array(dense), axis), dense.sum(axis, dtype="int64"))


def awkward_copies(a):
    records = np.zeros(a.shape, [("value", a.dtype), ("other", "float64")])
    records["value"] = a
    misaligned = np.ndarray(a.shape, a.dtype, bytearray(a.nbytes + 1), offset=1)
    misaligned[...] = a
    read_only = a.copy()
    read_only.flags.writeable = False
    return [records["value"], misaligned, read_only, a.astype(a.dtype.newbyteorder())]


def test_awkward_storage_gives_the_same_bits_but_is_not_rotated():
    a = hermitian((5, 5), "complex128")
    for copy in awkward_copies(a):
        assert np.array_equal(verla.eigh(copy).eigenvectors, verla.eigh(a).eigenvectors)
        with pytest.raises(TypeError, match="rotate works in place"):
            verla.rotate(copy[0], copy[1], 0, 1)
    assert np.array_equal(verla.eigvalsh(np.broadcast_to(a, (2, 3, 5, 5)))[1, 2], verla.eigvalsh(a))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: verla.eigh(np.eye(2, dtype=np.longdouble)), TypeError, "got float128"),
        (lambda: verla.eigh([["a"]]), TypeError, "floating-point"),
        (lambda: verla.eigh(np.ma.masked_equal(np.eye(2), 0)), ValueError, "masked"),
        (lambda: verla.eigh(scipy.sparse.eye(2)), TypeError, "toarray"),
        (lambda: verla.eigh(np.eye(2), "lower"), ValueError, "UPLO"),
        (lambda: verla.qr(np.eye(2), "economic"), ValueError, "'reduced'"),
        (lambda: verla.eigh(np.eye(2), device="gpu"), ValueError, "cuda:N"),
        (lambda: verla.eigh(np.eye(2), device="cuda:99"), verla.DeviceError, "cuda:99 is not available"),
        (lambda: verla.lstsq(np.eye(2), np.ones(3)), verla.LinAlgError, "2 rows"),
        (lambda: verla.lstsq(np.eye(2), np.ones(2), np.nan), ValueError, "rcond"),
        (lambda: verla.eigvalsh(np.full((2, 2), 3e38, "float32")), verla.LinAlgError, "out_of_range"),
        (lambda: verla.eigh(np.full((9, 1, 1), np.nan)), verla.LinAlgError, "matrix 4 is .*; and 4 more$"),
        (lambda: verla.eigvalsh(np.broadcast_to(1.0, (10**7, 10**7))), MemoryError, "out of memory on cpu"),
    ],
)
def test_bad_input_gets_a_clear_error(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_auto_takes_the_gpu_if_there_is_one():
    a = hermitian((40, 40))
    assert np.array_equal(verla.eigh(a, device="auto")[1], verla.eigh(a, device="cuda" if HAS_GPU else "cpu")[1])


@pytest.fixture
def spoil(monkeypatch):
    """Makes the next call end with these words in its reports, and 7 in all of its first output."""

    def arrange(words, first_output):
        core, start = verla._core, verla._core.start

        def failed():
            raise core.NumericalError

        def spoiled(queue, settings, views, reports, *others):
            start(queue, settings, views, reports, *others).wait()
            core.copy(queue, core.Array.of(np.array(words, "int32"), 0, False), reports).wait()
            core.copy(queue, core.Array.of(np.full(first_output, 7.0), 1, False), views[1]).wait()
            return types.SimpleNamespace(wait=failed)

        monkeypatch.setattr(core, "start", spoiled)

    return arrange


def test_a_fault_is_mended_by_a_second_attempt_at_that_member_alone_and_told(spoil):
    spoil([[verla.Status.ok, 0, 0, -1, 0], [verla.Status.check_failed, 0, 0, -1, 0]], (2, 3))
    a = hermitian((2, 3, 3))
    with pytest.warns(RuntimeWarning, match="second attempt"):
        w, v = verla.eigh(a)
    assert_eigensystem(a[1], w[1], v[1])
    assert (w[0] == 7).all()


def test_an_error_names_the_pivot_if_the_report_has_one(spoil):
    spoil([[verla.Status.out_of_range, 0, 0, 2, 0], [verla.Status.out_of_range, 0, 0, -1, 0]], (2, 3))
    with pytest.raises(verla.LinAlgError, match=r"0 is out_of_range at pivot 2 \(.*1 is out_of_range \(") as raised:
        verla.eigh(hermitian((2, 3, 3)))
    assert raised.value.pivots == [2, -1]


def test_no_framework_is_imported_unasked():
    code = "import sys, verla; verla.eigh([[1]]); print({'torch', 'jax', 'cupy', 'dask', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_docstrings_examples_hold():
    modules = [importlib.import_module(f"verla.{path.stem}") for path in Path(verla.__file__).parent.glob("*.py")]
    results = [doctest.testmod(module, extraglobs={"verla": verla, "numpy": np}) for module in modules]
    assert sum(result.failed for result in results) == 0
    assert sum(result.attempted for result in results) > 30
