"""verla eig."""

import json
import re

import numpy as np
import pytest
from command import DTYPES, adjoint, gaussian


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(30, 30), (2, 3, 4, 4)])
def test_the_command_writes_both_sides_and_the_conditions(verla, shape, dtype):
    a = gaussian(shape, dtype)
    result = verla.succeeds("eig", verla.file(a), "--left", "--conditions", "-o", "out")
    w, v, y, conditions = map(verla.written, ("eigenvalues", "eigenvectors", "left_eigenvectors", "conditions"))
    assert w.dtype == v.dtype == y.dtype == np.result_type(a, "complex64")
    tolerance = 30 * shape[-1] * np.finfo(dtype).eps
    np.testing.assert_allclose(a @ v, v * w[..., None, :], rtol=0, atol=tolerance)
    np.testing.assert_allclose(adjoint(y) @ a, w[..., None] * adjoint(y), rtol=0, atol=tolerance)
    np.testing.assert_allclose(1 / conditions, abs((y.conj() * v).sum(-2)), rtol=0, atol=tolerance)
    assert result["eigenvalues"] == np.stack([w.real, w.imag], -1).tolist()
    assert result["conditions"] == conditions.tolist()
    assert 0 < result["residual"] <= result["limit"]


def test_the_summary_lists_the_values(verla):
    assert re.search(r"value 1 +0\+2j\nvalue 2 +0-2j\n", verla.run("eig", verla.file("0 -2\n2 0\n")).stdout)


def test_a_defective_matrix_has_values_and_is_told_why_it_has_no_vectors(verla):
    done = verla.run("eig", verla.file("1 1\n0 1\n"), "--json", "-o", "out")
    assert (done.returncode, json.loads(done.stdout)["status"]) == (1, "defective")
    assert "--values-only" in done.stderr
    assert verla.succeeds("eig", "matrix", "--values-only", "-o", "out")["files"] == ["out/eigenvalues.npy"]
    assert verla.written("eigenvalues").tolist() == [1, 1]
    assert verla.succeeds("eig", "matrix", "--allow-defective", "--no-balance", "-o", "out")["rcond"] < 1e-8
    verla.refuses("matrix", "--values-only", "-o", "out", command="eig", saying=["eigenvectors.npy"])


@pytest.mark.parametrize("shape", [(0, 0), (0, 3, 3)])
def test_empty_input_has_no_eigenvalues(verla, shape):
    verla.succeeds("eig", verla.file(np.ones(shape)), "--conditions", "-o", "out")
    assert verla.written("eigenvalues").shape == shape[:-1]


def test_bad_input_to_eig_is_refused(verla):
    verla.refuses(verla.file(np.ones((2, 3))), command="eig", saying=["square"])
    verla.refuses(verla.file(np.array([[1, np.nan], [0, 1]])), command="eig", saying=["row 1, column 2"])
    verla.refuses("matrix", "--values-only", "--left", command="eig", saying=["--values-only excludes"])
