"""Rotations, vector routines and products on every kind of array."""

import numpy as np
import pytest
import verla
from support import adjoint, assert_close, gaussian
from verla import blas


@pytest.fixture
def mutable(kind):
    if kind.framework == "jax":
        pytest.skip("JAX arrays are immutable")
    return kind


VIEWS = {
    "rows": lambda a: (a[0, 0, 0], a[0, 0, 1]),
    "columns": lambda a: (a[0, 0, :, 0], a[0, 0, :, 1]),
    "slabs": lambda a: (a[:, 0], a[:, 2]),
    "interleaved": lambda a: (a[..., 0], a[..., 3]),
    "transposed": lambda a: (a[0, 0], a[1, 1].T),
    "empty": lambda a: (a[:0], a[1:1]),
}


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize(("routine", "sign"), [(verla.rotate, 1), (verla.reflect, -1)])
def test_rotations_change_the_views_and_nothing_else(mutable, dtype, view, routine, sign):
    expected = gaussian((2, 3, 5, 5), dtype)
    own = mutable.make(expected)
    s = 0.5 + 2j if "complex" in dtype else 0.5
    routine(*VIEWS[view](own), 3, s)
    x, y = VIEWS[view](expected)
    x[...], y[...] = 3 * x + s * y, sign * (3 * y - np.conj(s) * x)
    assert_close(mutable.read(own), expected)


def test_half_precision_is_rotated_in_place(mutable):
    x, y = mutable.make(np.ones(3, "float16")), mutable.make(np.ones(3, "float16"))
    verla.rotate(x, y, 1, 1)
    assert (mutable.read(x).tolist(), mutable.read(y).tolist()) == ([2, 2, 2], [0, 0, 0])


def test_what_cannot_be_rotated_in_place_is_refused_untouched(mutable):
    a = mutable.make(np.ones((4, 4, 4)))
    for x, y, s, error, message in [
        ([1.0] * 4, a[0, 0], 1, TypeError, "got a list"),
        (a[0, 0], mutable.make(np.ones(4, "float32")), 1, TypeError, "float64 and float32"),
        (mutable.make([1]), mutable.make([1]), 1, TypeError, "floating-point"),
        (a[0], a[1, :2], 1, ValueError, "one shape"),
        (a[0, 0], a[0, :, 0], 1, ValueError, "overlap"),
        (a[:2, :3, :3], a[2:, :3, :3], 1, ValueError, "would have to be copied"),
        (a[0], a[1], 1j, ValueError, "real coefficient"),
    ]:
        with pytest.raises(error, match=message):
            verla.rotate(x, y, 2, s)
    assert (mutable.read(a) == 1).all()


def test_updates_work_in_place(mutable):
    x, y = mutable.make([1.0, 2]), mutable.make([10.0, 20])
    assert blas.axpy(2, x, y) is y
    blas.scal(-1, x)
    blas.swap(x, y)
    assert (mutable.read(x).tolist(), mutable.read(y).tolist()) == ([12, 24], [-1, -2])
    assert mutable.read(blas.copy(x, y)).tolist() == [12, 24]


def test_givens_broadcasts_and_does_not_overflow(kind):
    t = np.array([[1e200], [1e-200]])
    c, s, r = kind.call(verla.givens, 3 * t * np.ones(3), 4j * t)
    assert_close(c, np.full((2, 3), 0.6))
    assert_close(s, np.full((2, 3), -0.8j))
    assert_close(r / t, np.full((2, 3), 5))


def test_reductions_go_along_the_last_axis(kind, dtype):
    x, y = gaussian((2, 3, 50), dtype), gaussian((50,), dtype, seed=1)
    sizes = abs(x.real) + abs(x.imag)
    assert_close(kind.call(blas.dot, x, y), x @ y)
    assert_close(kind.call(blas.dotc, x, y), x.conj() @ y)
    assert_close(kind.call(blas.nrm2, y), np.linalg.norm(y))
    assert_close(kind.call(blas.asum, x), sizes.sum(-1))
    assert (kind.call(blas.iamax, x) == sizes.argmax(-1)).all()


def test_a_sum_of_halves_is_float32(kind):
    total = kind.call(blas.asum, np.full(4, 32000, "float16"))
    assert (total, total.dtype) == (128000, "float32")


def test_gemm_and_trsm(kind, dtype):
    a, b, c = gaussian((2, 5, 3), dtype), gaussian((5, 4), dtype, seed=1), gaussian((3, 4), dtype, seed=2)
    assert_close(kind.call(blas.gemm, a, b, c, alpha=2, beta=3, form_a="adjoint"), 2 * adjoint(a) @ b + 3 * c)
    assert_close(kind.call(blas.gemm, b, c, form_b="transposed"), b @ c.T)
    t = gaussian((5, 5), dtype) + 9 * np.eye(5, dtype=dtype)
    assert_close(np.triu(t) @ kind.call(blas.trsm, t, a, UPLO="U"), a)
    assert_close(kind.call(blas.trsm, t, b.T, UPLO="L", side="right", alpha=2) @ np.tril(t), 2 * b.T)
