"""One large entry hides nothing of the rest of a Hermitian matrix."""

import numpy as np
import pytest
import scipy.linalg
import verla


def test_the_eigenvalues_of_a_diagonal_matrix_are_exact(kind, dtype):
    entries = np.array([1e20, *range(1, 33)], dtype)
    np.testing.assert_array_equal(kind.call(verla.eigvalsh, np.diag(entries)), np.sort(entries.real))
    np.testing.assert_array_equal(kind.call(verla.eigvalsh, np.diag(entries), subset_by_value=(0, 5.5)), range(1, 6))


def test_a_decoupled_block_is_solved_on_its_own_scale(kind, dtype):
    w, _ = kind.call(verla.eigh, np.array([[1e17, 0, 0], [0, 2, -1], [0, -1, 2]], dtype))
    np.testing.assert_allclose(w, [1, 3, 1e17], rtol=4 * np.finfo(dtype).eps)


@pytest.mark.parametrize("step", [1, -1])
def test_a_graded_covariance_keeps_the_digits_that_lapack_does(kind, step):
    samples = np.random.default_rng(0).standard_normal((20, 400)) * np.logspace(0, -5, 20)[:, None]
    a = np.cov(samples).astype(np.float32)
    least = 1 / scipy.linalg.eigvalsh(scipy.linalg.cho_solve(scipy.linalg.cho_factor(a.astype(float)), np.eye(20)))[-1]
    assert kind.call(verla.eigvalsh, a[::step, ::step])[0] == pytest.approx(least, rel=1e-5, abs=0)


def test_the_vectors_of_the_identity_are_the_identity(kind, dtype):
    np.testing.assert_array_equal(kind.call(verla.eigh, np.eye(48, dtype=dtype))[1], np.eye(48))


@pytest.mark.parametrize("junk", [1e5, 1e25, np.nan])
def test_an_imaginary_diagonal_is_not_read_beside_a_named_triangle(kind, junk):
    a = np.array([[complex(2, junk), -1, 0], [-1, 2, -1], [0, -1, 2]], np.complex64)
    np.testing.assert_allclose(kind.call(verla.eigvalsh, a, UPLO="L"), [2 - 2**0.5, 2, 2 + 2**0.5], rtol=1e-6)


@pytest.mark.parametrize(
    "a",
    [
        np.array([[1e6, 0, 0], [0, 0, 1], [0, -1, 0]]),
        np.array([[1000, 0, 0], [0, 2, 4], [0, 0, 2]], np.float32),
        (np.eye(300) + 0.004 * np.tri(300, k=-1)).astype(np.float32),
    ],
    ids=["skew", "triangular", "in norm"],
)
def test_a_part_that_is_not_hermitian_is_refused(kind, a):
    with pytest.raises(verla.LinAlgError, match="not_hermitian"):
        kind.call(verla.eigh, a)
