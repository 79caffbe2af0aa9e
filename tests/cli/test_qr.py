"""verla qr."""

import json
import os
import re
from typing import Any

import h5py
import numpy as np
import pytest
from command import DTYPES, Array, Verla, adjoint, gaussian


def factors(verla: Verla, content: Array | str, a: Array, *arguments: object) -> Any:
    """Q R gives back every entry, so this also proves that the file was read as `a`."""
    result = verla.succeeds("qr", verla.file(content), "-o", "out", *arguments)
    q, r = verla.written("q"), verla.written("r")
    assert (result["dtype"], result["shape"]) == (q.dtype.name, list(a.shape))
    assert result["diagonal"] == np.diagonal(r, axis1=-2, axis2=-1).real.tolist()
    if "--pivot" in arguments:
        pivots = verla.written("pivots")
        assert (pivots.dtype, pivots.tolist()) == (np.int64, result["pivots"])
        a = np.take_along_axis(a, pivots[..., None, :], axis=-1)
    tolerance = 30 * np.sqrt(a.shape[-2]) * np.finfo(q.dtype).eps
    np.testing.assert_array_equal(r, np.triu(r))
    assert np.linalg.norm(q @ r - a) <= tolerance * np.linalg.norm(a)
    assert np.all(np.abs(adjoint(q) @ q - np.eye(q.shape[-1])) <= tolerance)
    return result


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(45, 40), (3, 7), (2, 3, 6, 4)])
def test_factors_have_the_shapes_and_signs_of_numpy(verla: Verla, shape: tuple[int, ...], dtype: str) -> None:
    a = gaussian(shape, dtype)
    for mode in ("reduced", "complete"):
        result = factors(verla, a, a, "--mode", mode)
        assert result["dtype"] == dtype
        assert 0 < result["residual"] <= result["limit"]
        assert 0 < result["orthogonality"] <= result["limit"]
        expected = np.linalg.qr(a, mode).R  # type: ignore[call-overload]
        np.testing.assert_allclose(verla.written("r"), expected, atol=1000 * np.finfo(dtype).eps, strict=True)


def test_mode_r_writes_no_q(verla: Verla) -> None:
    a = gaussian((50, 4))
    assert verla.succeeds("qr", verla.file(a), "--mode", "r", "-o", "out")["files"] == ["out/r.npy"]
    assert os.listdir(verla.folder / "out") == ["r.npy"]
    np.testing.assert_allclose(verla.written("r"), np.linalg.qr(a, "r"), atol=1e-13)


@pytest.mark.parametrize("mode", ["reduced", "complete"])
def test_pivoting_orders_the_diagonal(verla: Verla, mode: str) -> None:
    a = gaussian((3, 9, 4), "complex128") * [1e-3, 1e3, 1, 1e6]
    assert factors(verla, a, a, "--pivot", "--mode", mode)["pivots"] == [[3, 1, 2, 0]] * 3


@pytest.mark.parametrize("shape", [(0, 0), (3, 0), (0, 3), (0, 3, 2)])
def test_empty_input_has_an_empty_answer(verla: Verla, shape: tuple[int, ...]) -> None:
    for arguments in ([], ["--mode", "complete"], ["--pivot"]):
        factors(verla, np.zeros(shape), np.zeros(shape), *arguments)


def test_summary_names_the_factors(verla: Verla) -> None:
    text = verla.run("qr", verla.file("0 3\n2 0\n0 4\n"), "--pivot").stdout
    assert re.search(r"factors +Q is 3 x 2, R is 2 x 2\n\|diagonal\| +2  5\npivots +1 0\n", text)


def test_julia_gets_its_own_matrices_back(verla: Verla) -> None:
    a = gaussian((5, 3))
    with h5py.File(verla.folder / "a.h5", "w") as file:
        file["a"] = a.T
    verla.succeeds("qr", "a.h5", "--transposed", "-o", "out", "--format", "h5")
    with h5py.File(verla.folder / "out/q.h5") as q, h5py.File(verla.folder / "out/r.h5") as r:
        np.testing.assert_allclose(np.asarray(q["q"]).T @ np.asarray(r["r"]).T, a, atol=1e-14)


def test_a_norm_beyond_the_type_exits_1_and_writes_nothing(verla: Verla) -> None:
    done = verla.run("qr", verla.file(np.full((4, 2), 3e38, "float32")), "--json", "-o", "out")
    assert (done.returncode, json.loads(done.stdout)["status"]) == (1, "out_of_range")
    assert not (verla.folder / "out").exists()


def test_bad_input_exits_2(verla: Verla) -> None:
    verla.refuses(verla.file("1 2\n3 4\n5 nan\n"), saying=["line 3", "row 3, column 2 is nan"], command="qr")
    verla.refuses(verla.file(np.ones(3)), saying=["got a vector"], command="qr")
    verla.refuses(verla.file(np.eye(2)), "--mode", "raw", saying=["reduced, complete, r"], command="qr")


def test_a_complete_q_that_cannot_fit_is_refused_from_the_header(verla: Verla) -> None:
    path = verla.file("%%MatrixMarket matrix coordinate real general\n3000000 1 0\n")
    assert verla.refuses(path, "--mode", "complete", saying=["too large"], command="qr")["status"] == "out_of_memory"


TALL = np.array([[4.5, -2], [0.25, 7], [3, 1]])


@pytest.mark.parametrize(
    "text",
    [
        ",0,1\n0,4.5,-2.0\n1,0.25,7.0\n2,3.0,1.0\n",
        "x,y\n4.5,-2\n0.25,7\n3,1\n",
        '"V1" "V2"\n"1" 4.5 -2\n"2" 0.25 7\n"3" 3 1\n',
    ],
)
def test_labels_of_a_tall_table_are_left_out(verla: Verla, text: str) -> None:
    factors(verla, text, TALL)


@pytest.mark.parametrize(
    ("text", "labels", "as_data"),
    [
        ("0,1\n4.5,-2.0\n0.25,7.0\n3.0,1.0\n", "top", "none"),
        ("0,4.5,-2.0\n1,0.25,7.0\n2,3.0,1.0\n", "left", "none"),
        ("id,x,y\n0,4.5,-2.0\n1,0.25,7.0\n2,3.0,1.0\n", "both", "top"),
    ],
)
def test_what_may_be_the_labels_of_pandas_must_be_named(verla: Verla, text: str, labels: str, as_data: str) -> None:
    verla.refuses(verla.file(text), saying=[f"give --labels {labels}, and otherwise --labels {as_data}"], command="qr")
    factors(verla, text, TALL, "--labels", labels)
    assert np.prod(verla.succeeds("qr", "matrix", "--labels", as_data)["shape"]) > TALL.size


def test_whole_numbers_that_count_are_data_with_a_note(verla: Verla) -> None:
    notes = factors(verla, "0 1 2\n3 4 5\n", np.arange(6).reshape(2, 3))["notes"]
    assert notes == ["the first row counts up from 0 and is taken as data; if it holds labels, give --labels top"]
