"""verla solve, inv and det."""

import json
import re

import h5py
import numpy as np
import pytest
from command import DTYPES, adjoint, gaussian


def unitary(n, dtype, stack=()):
    return np.linalg.qr(gaussian((*stack, n, n), dtype)).Q


def assert_near(got, expected):
    assert (got.shape, got.dtype) == (expected.shape, expected.dtype)
    assert np.linalg.norm(got - expected) <= 200 * np.finfo(got.dtype).eps * np.linalg.norm(expected)


def from_json(value, dtype):
    return (np.array(value) @ [1, 1j] if "complex" in dtype else np.array(value)).astype(dtype)


def fails(verla, *arguments):
    done = verla.run(*arguments, "--json", "-o", "nothing")
    assert done.returncode == 1
    assert not list(verla.folder.glob("nothing/*"))
    return json.loads(done.stdout)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("n", "stack", "sides"), [(40, (), (3,)), (4, (2, 3), ())])
def test_files_and_json_hold_the_answers(verla, n, stack, sides, dtype):
    a, b = unitary(n, dtype, stack), gaussian((*stack, n, *sides), dtype)
    path = verla.file(2 * a)
    for arguments, name, expected in (
        (["solve", path, verla.file(b, "b")], "x", (adjoint(a) @ b.reshape(*stack, n, -1)).reshape(b.shape) / 2),
        (["inv", path], "inverse", adjoint(a) / 2),
        (["det", path], "det", np.linalg.det(2 * a.astype(np.result_type(a, float))).astype(dtype)),
    ):
        result = verla.succeeds(*arguments, "-o", "out")
        assert_near(verla.written(name), expected)
        np.testing.assert_array_equal(from_json(result[name], dtype), verla.written(name))
        assert result["residual"] <= result["limit"]
        assert "rcond" not in result if name == "det" else 1e-3 < result["rcond"] <= 1


def test_summaries_show_the_answer_and_rcond(verla):
    a, b = verla.file(",p,q\np,1,3\nq,2,4\n", "a.csv"), verla.file("7 10\n", "b.txt")
    assert re.search(r"rcond +\d\.\d\de-0[12]\n.*x 1 +1\nx 2 +2\n", verla.run("solve", a, b).stdout, re.DOTALL)
    assert re.search(r"rcond .*inverse 1 +-2 +1.5\ninverse 2 +1 +-0.5\n", verla.run("inv", a).stdout, re.DOTALL)
    assert re.search(r"det +-2\n", verla.run("det", a).stdout)
    assert re.search(r"det +(1  ){6}and 2 more", verla.run("det", verla.file(np.ones((8, 1, 1)))).stdout)


def test_a_determinant_goes_into_every_format(verla):
    path = verla.file("%%MatrixMarket matrix coordinate real general\n2 2 2\n1 2 3\n2 1 2\n")
    for extension in ("csv", "mtx", "h5"):
        verla.succeeds("det", path, "-o", "out", "--format", extension)
    for name in ("det.csv", "det.mtx"):
        assert float((verla.folder / "out" / name).read_text().split()[-1]) == -6
    with h5py.File(verla.folder / "out/det.h5") as file:
        assert file["det"][()] == -6


def test_a_singular_matrix_is_told(verla):
    near, b = verla.file(np.array([np.eye(2), [[1, 1], [1, 1 + 2.0**-52]]])), verla.file(np.ones((2, 2)), "b")
    for arguments in (["solve", near, b], ["inv", near]):
        result = fails(verla, *arguments)
        assert result["status"] == "singular"
        assert 0 < result["rcond"] < 2.0**-52
        assert re.search("matrix 1 is singular.*rcond", result["message"])
        assert verla.succeeds(*arguments, "--rcond", 0)["rcond"] == result["rcond"]
    result = fails(verla, "inv", verla.file("1 2\n2 4\n"), "--rcond", 0)
    assert (result["status"], result["index"], result["rcond"]) == ("singular", 1, 0)
    assert verla.succeeds("det", "matrix")["det"] == 0
    result = verla.succeeds("det", "matrix", "--log")
    assert (result["sign"], float(result["logabsdet"])) == (0, -np.inf)


def test_a_determinant_out_of_range_has_a_logarithm(verla):
    path = verla.file(np.float32(1e20) * np.array([[1, 1], [2, 1]], np.float32))
    result = fails(verla, "det", path)
    assert result["status"] == "out_of_range"
    assert "--log" in result["message"]
    verla.succeeds("det", path, "--log", "-o", "out")
    assert (verla.written("sign"), verla.written("logabsdet")) == (-1, pytest.approx(92.103404))
    verla.refuses(path, "-o", "out", command="det", saying=["sign.npy"])


def test_only_what_the_structure_needs_is_read(verla):
    a, b = verla.file("4,\n2,10\n", "a"), verla.file("8\n24\n", "b")
    assert verla.succeeds("solve", a, b, "--assume", "lower-triangular")["x"] == [2, 2]
    result = verla.succeeds("solve", a, b, "--assume", "positive-definite", "--uplo", "lower")
    assert result["x"] == pytest.approx([8 / 9, 20 / 9])
    verla.refuses(a, b, "--assume", "upper-triangular", command="solve", saying=["row 1, column 2"])
    verla.refuses(a, b, "--uplo", "lower", command="solve", saying=["--assume positive-definite"])
    verla.refuses(verla.file("4 1\n2 9\n"), b, "--assume", "positive-definite", command="solve", saying=["Hermitian"])
    result = fails(verla, "solve", verla.file("1 2\n2 1\n"), b, "--assume", "positive-definite")
    assert (result["status"], result["index"]) == ("not_positive_definite", 1)


def test_bad_shapes_are_refused(verla):
    wide, b = verla.file(np.ones((2, 3)), "wide"), verla.file(np.ones(2), "b")
    for command, *files in (("solve", wide, b), ("inv", wide), ("det", wide)):
        verla.refuses(*files, command=command, saying=["not square"])
    verla.refuses(verla.file(np.eye(3)), b, command="solve", saying=["B does not match A"])
    verla.refuses("matrix", "--rcond", 1, command="inv", saying=["--rcond"])
