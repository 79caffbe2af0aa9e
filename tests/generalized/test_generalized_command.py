"""verla eigh --b, and ?sygv in the LAPACK drop-in. tests/cli/test_drop_in.py runs LAPACK's own tests through that."""

import json

import numpy as np
import pytest
import scipy.linalg
from command import adjoint, gaussian
from test_drop_in import call


@pytest.mark.parametrize("stack", [(), (2,)])
def test_a_real_b_serves_a_complex_stack(verla, stack):
    g, h = gaussian((2, 5, 5), "complex64"), gaussian((5, 15))
    a, b = g + adjoint(g), h @ h.T
    files = verla.file(a, "a.npy"), "--b", verla.file(np.broadcast_to(b, (*stack, 5, 5)).copy(), "b.npy")
    result = verla.succeeds("eigh", *files, "-o", "out")
    w, v = verla.written("eigenvalues"), verla.written("eigenvectors")
    assert (result["dtype"], v.shape) == ("complex128", a.shape)
    assert 0 < result["rcond"] <= 1
    np.testing.assert_allclose(a @ v, b @ v * w[:, None], atol=1e-13)
    result = verla.succeeds("eigh", *files, "--type", "2", "--subset-by-index", "1", "2", "--values-only")
    np.testing.assert_allclose(result["eigenvalues"], [scipy.linalg.eigvalsh(x, b, type=2)[1:3] for x in a])


def test_a_singular_b_is_told_or_cut_off(verla):
    files = verla.file(np.ones((2, 2)), "a.npy"), "--b", verla.file(np.full((2, 2), 4.0), "b.npy")
    done = verla.run("eigh", *files, "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["status"], result["index"]) == (1, "not_positive_definite", 1)
    result = verla.succeeds("eigh", *files, "--rtol", "1e-9")
    assert (result["rank"], result["eigenvalues"]) == (1, [pytest.approx(0.25), "Infinity"])


def test_the_file_that_is_to_blame_is_named(verla):
    good, lopsided = verla.file(np.eye(2), "good.npy"), verla.file(np.triu(np.ones((2, 2))), "lopsided.npy")
    verla.refuses(good, "--b", lopsided, saying=["lopsided.npy", "not Hermitian"])
    verla.refuses(lopsided, "--b", good, saying=["lopsided.npy", "not Hermitian"])
    verla.refuses(good, "--b", verla.file(np.eye(3), "large.npy"), saying=["large.npy", "does not match"])
    verla.refuses(good, "--rtol", "0.1", saying=["--b"])
    verla.refuses(good, "--b", good, "--rtol", "0.1", "--type", "2", saying=["--type 1"])


def sygv(verla, b):
    n = len(b)
    a, w = np.eye(n), np.zeros(n)
    return call(verla, "dsygv_", 1, b"V", b"L", n, a, n, b, n, w, np.zeros(3 * n), 3 * n), w


def test_the_drop_in_leaves_the_factor_in_b_and_names_a_bad_pivot(verla):
    b = np.array([[4.0, np.nan], [2, 10]], order="F")
    assert sygv(verla, b)[0] == 0
    np.testing.assert_array_equal(b, [[2, np.nan], [1, 3]])
    assert sygv(verla, np.array([[1.0, 2], [2, 1]]))[0] == 2 + 2


def test_the_drop_in_gives_no_wrong_eigenvalues_for_the_hilbert_matrix(verla, capfd):
    info, w = sygv(verla, scipy.linalg.hilbert(12))
    if info == 0:
        np.testing.assert_allclose(w[:3], [0.556987614, 2.629674192, 22.35208848], rtol=1e-9)
    else:
        assert info > 12 or (np.isnan(w).all() and "singular" in capfd.readouterr().err)
