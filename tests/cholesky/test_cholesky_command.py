"""verla cholesky, Cholesky in the audit, and ?potrf and ?potrs in the LAPACK drop-in."""

import json
import re

import numpy as np
import pytest
from command import DTYPES, adjoint, gaussian
from test_drop_in import TYPES, call, call_in, run_linear_tests


def definite(n, dtype="float64", stack=()):
    g = gaussian((*stack, n, n + 5), dtype)
    a = g @ adjoint(g)
    return (a + adjoint(a)) / 2


def assert_near(got, expected):
    assert np.linalg.norm(got - expected) <= 30 * np.sqrt(got.shape[-1]) * np.finfo(got.dtype).eps * np.linalg.norm(
        expected
    )


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("n", "stack"), [(45, ()), (4, (2, 3))])
def test_the_command_writes_l(verla, n, stack, dtype):
    a = definite(n, dtype, stack)
    result = verla.succeeds("cholesky", verla.file(a), "-o", "out")
    factor = verla.written("l")
    assert (factor.dtype.name, result["dtype"], result["shape"]) == (dtype, dtype, list(a.shape))
    np.testing.assert_array_equal(factor, np.tril(factor))
    assert_near(factor @ adjoint(factor), a)
    assert result["diagonal"] == np.diagonal(factor, axis1=-2, axis2=-1).real.tolist()
    assert 0 < result["residual"] <= result["limit"]


def test_the_command_reads_one_triangle_and_writes_the_other(verla):
    path = verla.file(np.array([[4, np.nan], [2, 10]]))
    verla.succeeds("cholesky", path, "--uplo", "lower", "--upper", "-o", "out")
    assert verla.written("u").tolist() == [[2, 1], [0, 3]]
    verla.refuses(path, "--uplo", "lower", "-o", "out", command="cholesky", saying=["u.npy"])


def test_the_command_finds_the_rank(verla):
    g = np.vander(np.arange(1.0, 9), 3)
    result = verla.succeeds("cholesky", verla.file(g @ g.T), "--pivot", "-o", "out")
    factor, pivots = verla.written("l"), verla.written("pivots")
    assert (result["rank"], result["pivots"]) == (3, pivots.tolist())
    assert_near(factor @ factor.T, g[pivots] @ g[pivots].T)
    assert re.search(r"rank +3\n", verla.run("cholesky", "matrix", "--pivot").stdout)


def test_the_command_tells_why_there_is_no_factor(verla):
    done = verla.run("cholesky", verla.file(np.diag([2.0, 0])), "--json", "-o", "out")
    result = json.loads(done.stdout)
    assert (done.returncode, result["status"], result["index"]) == (1, "not_positive_definite", 1)
    assert "at pivot 1" in done.stderr
    assert not (verla.folder / "out/l.npy").exists()
    verla.refuses(verla.file(np.triu(np.ones((3, 3)))), command="cholesky", saying=["not Hermitian", "--uplo"])
    verla.refuses(verla.file(np.ones((2, 3))), command="cholesky", saying=["square"])


def test_the_audit_gives_potrf_hard_matrices_and_those_that_it_must_refuse(verla, lapack_folder):
    results = verla.succeeds("audit", lapack_folder / "liblapack.so.3", "--sizes", "5")["results"]
    tallies = {each["routine"]: each["library"] for each in results}
    for letter in "sdcz":
        assert [tallies[letter + "potrf"][part]["right"] for part in ("families", "known_faults")] == [20, 3]


@pytest.mark.parametrize("letter", "SDCZ")
def test_lapacks_own_tests_pass_through_the_drop_in(verla, lapack_folder, letter):
    printed, reached = run_linear_tests(verla, lapack_folder, letter, "PO")
    for kind in ("routines", "drivers"):
        assert f"{letter}PO {kind} passed the tests of the error exits" in printed
        assert re.search(rf"All tests for {letter}PO {kind} +passed the threshold", printed)
    assert reached >= {letter + routine for routine in ("POTRF", "POTRS", "POSV", "POTRI")}


@pytest.mark.parametrize("letter", TYPES)
@pytest.mark.parametrize("uplo", "LU")
@pytest.mark.parametrize("fault", [None, "pivot", "nan"])
def test_potrf_has_lapacks_info_and_leaves_the_other_triangle(verla, lapack_folder, letter, uplo, fault):
    a = definite(40, TYPES[letter]) + 40 * np.eye(40, dtype=TYPES[letter])
    if fault == "pivot":
        a[35, 35] = 0
    if fault == "nan":
        a[35, 3] = a[3, 35] = np.nan
    other = ~(np.tril if uplo == "L" else np.triu)(np.ones(a.shape, bool))
    a[other] = 777
    ours, theirs = a.copy("F"), a.copy("F")
    info = call(verla, letter + "potrf_", uplo.encode(), 40, ours, 40)
    assert info == call_in(lapack_folder / "liblapack.so.3", letter + "potrf_", uplo.encode(), 40, theirs, 40)
    assert info == (36 if fault else 0)
    assert np.all(ours[other] == 777)
    done = slice(35 if fault else 40)
    assert_near(np.where(other, 0, ours)[done, done], np.where(other, 0, theirs)[done, done])


@pytest.mark.parametrize("letter", TYPES)
@pytest.mark.parametrize("uplo", "LU")
def test_nan_in_one_right_side_of_potrs_spoils_no_other(verla, letter, uplo):
    a = np.array(definite(6, TYPES[letter]) + 9 * np.eye(6, dtype=TYPES[letter]), order="F")
    x = gaussian((6, 3), TYPES[letter])
    b = np.array(a @ x, order="F")
    b[2, 1] = np.nan
    assert call(verla, letter + "potrf_", uplo.encode(), 6, a, 6) == 0
    assert call(verla, letter + "potrs_", uplo.encode(), 6, 3, a, 6, b, 6) == 0
    assert np.isnan(b[:, 1]).all()
    assert_near(b[:, ::2], x[:, ::2])
