"""verla lstsq."""

import json
import re
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pytest
from command import DTYPES, Array, Verla, gaussian

# The line 2 t + 1 through three points, with a residual of (0.5, -1, 0.5).
LINE = "1 1\n2 1\n3 1\n"
POINTS = [3.5, 4, 7.5]


def fit(verla: Verla, a: Array | str, b: Array | str, *arguments: object) -> Any:
    result = verla.succeeds("lstsq", verla.file(a, "a"), verla.file(b, "b"), "-o", "out", *arguments)
    x = verla.written("x")
    assert result["dtype"] == x.dtype.name
    assert result["x"] == (np.stack([x.real, x.imag], axis=-1) if np.iscomplexobj(x) else x).tolist()
    return result


def refuses(verla: Verla, a: Array | str, b: Array | str, *arguments: object, saying: list[str]) -> None:
    verla.refuses(verla.file(a, "a"), verla.file(b, "b"), *arguments, saying=saying, command="lstsq")


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(50, 6), (3, 7), (2, 3, 9, 4)])
def test_solves_matrices_and_vectors_like_the_pseudoinverse(verla: Verla, shape: tuple[int, ...], dtype: str) -> None:
    a, b = gaussian(shape, dtype), gaussian((*shape[:-1], 2), dtype)
    x = np.linalg.pinv(a) @ b
    norms = np.linalg.norm(a @ x - b, axis=-2)
    tolerance = 300 * np.finfo(dtype).eps
    for sides in (slice(None), 0):
        # Fortran's order interleaves the members of a stack.
        result = fit(verla, a, np.asfortranarray(b[..., sides]))
        np.testing.assert_allclose(verla.written("x"), x[..., sides], atol=tolerance, strict=True)
        assert np.shape(result["residual_norms"]) == norms[..., sides].shape
        np.testing.assert_allclose(result["residual_norms"], norms[..., sides], atol=tolerance)
        assert result["rank"] == np.full(shape[:-2], min(shape[-2:])).tolist()
        assert result["shape"] == list(shape)
        assert result["residual"] <= result["limit"]


@pytest.mark.parametrize(
    "b", ["3.5\n4\n7.5\n", "3.5, 4, 7.5", "y\n3.5\n4\n7.5\n", ",0\n0,3.5\n1,4.0\n2,7.5\n", np.array(POINTS)]
)
def test_a_vector_may_be_a_column_or_a_row_of_text(verla: Verla, b: Array | str) -> None:
    result = fit(verla, LINE, b)
    np.testing.assert_allclose(verla.written("x"), [2.0, 1.0], strict=True)
    assert (result["rank"], result["residual_norms"]) == (2, pytest.approx(1.5**0.5))


def test_one_row_beside_one_equation_is_many_right_hand_sides(verla: Verla) -> None:
    assert fit(verla, "2\n", "2 4 6\n")["x"] == [[1, 2, 3]]


def test_a_column_with_the_decimal_commas_of_its_matrix_is_one_column(verla: Verla) -> None:
    np.testing.assert_allclose(fit(verla, "0,5;1\n1;1\n1,5;1\n", "3,5\n4,0\n7,5\n")["x"], [4, 1])


def test_each_file_has_its_own_labels(verla: Verla) -> None:
    a, b = "0,1\n1.0,1.0\n2.0,1.0\n3.0,1.0\n", "0\n3.5\n4.0\n7.5\n"
    refuses(verla, a, b, saying=["a: line 1", "--labels top"])
    refuses(verla, a, b, "--labels", "top", saying=["b: B does not match A", "--b-labels"])
    np.testing.assert_allclose(fit(verla, a, b, "--labels", "top", "--b-labels", "top")["x"], [2, 1])
    refuses(verla, LINE, "0,3.5\n1,4.0\n2,7.5\n", saying=["b: line 1", "--b-labels left"])


@pytest.mark.parametrize("transposed", [False, True])
def test_one_hdf5_file_may_hold_both(verla: Verla, transposed: bool) -> None:
    a, x = gaussian((4, 6, 3)), gaussian((4, 3))
    with h5py.File(verla.folder / "both.h5", "w") as file:
        file["A"] = a.swapaxes(1, 2) if transposed else a
        file["b"] = np.einsum("kij,kj->ki", a, x)
    arguments = ["both.h5", "both.h5", "--dataset", "A"]
    verla.refuses(*arguments, saying=["--b-dataset: A, b"], command="lstsq")
    arguments += ["--b-dataset", "b"]
    if transposed:
        verla.refuses(*arguments, saying=["does not match", "--transposed"], command="lstsq")
        arguments.append("--transposed")
    np.testing.assert_allclose(verla.succeeds("lstsq", *arguments)["x"], x)


@pytest.mark.parametrize(
    ("first", "second", "both"),
    [("float32", "float64", "float64"), ("float32", "complex64", "complex64"), ("complex64", "int32", "complex128")],
)
def test_the_type_holds_both_files(verla: Verla, first: str, second: str, both: str) -> None:
    assert fit(verla, np.eye(2, dtype=first), np.ones(2, second))["dtype"] == both


def test_rank_deficient_input_gets_the_shortest_solution(verla: Verla) -> None:
    a = np.arange(1, 10).reshape(3, 3)
    assert fit(verla, a, a)["rank"] == 2
    np.testing.assert_allclose(verla.written("x") * 6, [[5, 2, -1], [2, 2, 2], [-1, 2, 5]])
    assert "2 of 3 columns; x is the shortest" in verla.run("lstsq", "a", "b").stdout


def test_rcond_decides_the_rank(verla: Verla) -> None:
    a, b = "1 1\n0 1e-6\n", "2\n0\n"
    assert fit(verla, a, b)["rank"] == 2
    assert fit(verla, a, b, "--rcond", "1e-5")["rank"] == 1
    for rcond in ("-1", "1", "nan", "tiny"):
        refuses(verla, a, b, "--rcond", rcond, saying=["--rcond", "from 0 to below 1"])


def test_rcond_means_what_it_does_in_numpy(verla: Verla) -> None:
    t = np.arange(12.0)
    a, b = np.column_stack([np.ones(12), t, np.sin(np.pi * t)]), 1 + 2 * t + np.cos(np.pi * t)
    x, _, rank, _ = np.linalg.lstsq(a, b, rcond=1e-2)
    result = fit(verla, a, b, "--rcond", "1e-2")
    assert result["rank"] == rank == 2
    np.testing.assert_allclose(result["x"], x, atol=1e-13)
    assert result["residual_norms"] == pytest.approx(np.linalg.norm(a @ x - b))


@pytest.mark.parametrize(("a", "b"), [((0, 3), (0,)), ((3, 0), (3, 2)), ((3, 2), (3, 0)), ((0, 3, 2), (0, 3))])
def test_empty_input_has_a_zero_or_empty_answer(verla: Verla, a: tuple[int, ...], b: tuple[int, ...]) -> None:
    fit(verla, np.ones(a), np.ones(b))
    expected = np.zeros((*a[:-2], a[-1], *b[len(a) - 1 :]))
    np.testing.assert_array_equal(verla.written("x"), expected, strict=True)
    assert verla.run("lstsq", "a", "b").returncode == 0


def test_summary_shows_the_solution(verla: Verla) -> None:
    text = verla.run("lstsq", verla.file(LINE, "a"), verla.file(np.array(POINTS), "b")).stdout
    assert re.search(r"rank +2 of 2 columns\n\|A x - b\| +1.224744871\nx 1 +2\nx 2 +1\n", text)


def test_bad_input_exits_2(verla: Verla) -> None:
    refuses(verla, LINE, np.ones(4), saying=["b: B does not match A (3 x 2 float64)", "(3) or (3, p), got (4)"])
    refuses(verla, np.ones((5, 3, 2)), np.ones(3), saying=["(5, 3) or (5, 3, p), got (3)"])
    refuses(verla, LINE, np.ones((5, 3, 1)), saying=["got (5, 3, 1)"])
    refuses(verla, LINE, "1\nNA\n3\n", saying=["b: line 2", "row 2, column 1 is missing"])
    refuses(verla, LINE, np.array(1.0), saying=["got a single number"])
    refuses(verla, LINE, np.ones(3), "--b-labels", "top", saying=["--b-labels is for delimited text"])


def test_b_is_never_overwritten(verla: Verla) -> None:
    arguments = (verla.file(LINE), verla.file(np.ones(3), "x.npy"), "-o", ".")
    verla.refuses(*arguments, saying=["it is the input"], command="lstsq")


@pytest.mark.parametrize(("a", "b"), [("1e-200", "1e200"), ("1e200", "1e-200")])
def test_a_solution_beyond_the_type_exits_1(verla: Verla, a: str, b: str) -> None:
    done = verla.run("lstsq", verla.file(a, "a"), verla.file(b, "b"), "--json")
    assert (done.returncode, json.loads(done.stdout)["status"]) == (1, "out_of_range")


def test_longley_has_its_certified_coefficients(verla: Verla, public_data: Path) -> None:
    lines = (public_data / "nist/Longley.dat").read_text().splitlines()
    certified = [float(line.split()[1]) for line in lines if re.match(r" +B\d ", line)]
    table = np.loadtxt(lines[60:])
    a = np.column_stack([np.ones(len(table)), table[:, 1:]])
    np.testing.assert_allclose(fit(verla, a, table[:, 0])["x"], certified, rtol=10**-9.4)
