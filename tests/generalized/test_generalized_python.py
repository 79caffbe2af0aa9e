"""The generalized eigenproblem, as SciPy's users write it."""

import numpy as np
import pytest
import scipy.linalg
import verla
from support import assert_close, gaussian


def pair(n, dtype):
    g, h = gaussian((n, n), dtype), gaussian((n, 3 * n), dtype, 1)
    return g + g.conj().T, h @ h.conj().T / n


@pytest.mark.parametrize(
    "options", [{}, {"type": 2, "subset_by_index": [1, 3]}, {"type": 3, "subset_by_value": [0, 99]}], ids=str
)
def test_it_agrees_with_scipy(kind, dtype, options):
    a, b = pair(6, dtype)
    expected_w, expected_v = scipy.linalg.eigh(a, b, **options)
    w, v = map(kind.read, verla.eigh(kind.make(a), kind.make(b), **options))
    assert (w.dtype, v.dtype) == (expected_w.dtype, dtype)
    tolerance = 1000 * np.finfo(dtype).eps
    np.testing.assert_allclose(w, expected_w, atol=tolerance)
    np.testing.assert_allclose(abs(v), abs(expected_v), atol=tolerance)
    np.testing.assert_array_equal(kind.read(verla.eigvalsh(kind.make(a), b=kind.make(b), **options)), w)


@pytest.mark.parametrize("n", [5, 40])
def test_one_real_b_serves_a_complex_batch_and_its_factor_may_be_kept(n):
    (a, _), (_, b) = pair(n, "complex128"), pair(n, "float64")
    batch = np.stack([a, 2 * a.conj(), b])
    expected = [scipy.linalg.eigvalsh(x, b) for x in batch]
    assert_close(verla.eigvalsh(batch, b), expected)
    assert_close(verla.eigvalsh(batch, b, factor=verla.cholesky(b)), expected)
    with pytest.raises(verla.LinAlgError, match="check_failed"):
        verla.eigh(a, b, factor=verla.cholesky(1.001 * b))


def test_a_string_in_second_place_is_still_the_triangle():
    a = [[2, 0], [1, 2]]
    assert_close(verla.eigvalsh(a, "L"), [1, 3])
    assert_close(verla.eigh_ex(a, "L").eigenvalues, [1, 3])
    assert_close(verla.eigvalsh(a, [[2, np.nan], [0, 2]], "L"), [0.5, 1.5])


def test_a_cut_off_reports_the_dimension_that_it_keeps():
    a, b = np.diag([3.0, 1, 8]), np.diag([1, 1e-12, 2])
    w, v, rank = verla.eigh(a, b, rtol=1e-9)
    assert (rank, w[2]) == (2, np.inf)
    assert_close(w[:2], [3, 4])
    assert_close(abs(v), [[1, 0, 0], [0, 0, 0], [0, 0.5**0.5, 0]])
    assert_close(verla.eigvalsh(a, b, rtol=1e-9, subset_by_value=[3.5, np.inf]), [4])
    *_, ranks, report = verla.eigh_ex(a, [b, -b], rtol=1e-9)
    assert ranks.tolist() == [2, -1]
    assert report.status[1] == verla.Status.not_positive_definite


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"b": [[1, 2], [2, 1]]}, verla.LinAlgError, "not_positive_definite.* at pivot 1"),
        ({"b": np.eye(3)}, verla.LinAlgError, r"b of shape \(\.\.\., 2, 2\)"),
        ({"b": np.eye(2), "type": 4}, ValueError, "1, 2 or 3"),
        ({"b": np.eye(2), "type": 2, "rtol": 0.1}, ValueError, "type 1"),
        ({"b": np.eye(2), "rtol": 1}, ValueError, "below 1"),
        ({"b": np.eye(2), "rtol": 0.1, "factor": np.eye(2)}, ValueError, "both"),
        ({"type": 2}, ValueError, "need b"),
        ({"b": "L", "UPLO": "U"}, TypeError, "UPLO once"),
    ],
)
def test_misuse(options, error, words):
    with pytest.raises(error, match=words):
        verla.eigh(np.eye(2), **options)
