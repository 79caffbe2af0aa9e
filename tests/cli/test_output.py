"""The files that -o writes, and the names that reach the terminal."""

import json
import os
import resource
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
from command import DTYPES, Array, Verla, hermitian

DELIMITERS = {"csv": ",", "tsv": "\t", "txt": " "}


def load(path: Path) -> Array:
    name, extension = path.name.split(".", 1)
    if extension == "h5":
        with h5py.File(path) as file:
            return np.asarray(file[name])
    if extension in DELIMITERS:
        return np.loadtxt(path, dtype=complex, delimiter=DELIMITERS[extension])
    return np.asarray(scipy.io.mmread(path))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("extension", ["h5", "mtx", "mtx.gz", *DELIMITERS])
def test_every_format_holds_exactly_the_same_numbers(verla: Verla, dtype: str, extension: str) -> None:
    a = hermitian(12, dtype)
    verla.solves(verla.file(a), a)
    result = verla.eigh("matrix", "-o", "new/folder", "--format", extension)
    assert result["files"] == [f"new/folder/{name}.{extension}" for name in ("eigenvalues", "eigenvectors")]
    for name in ("eigenvalues", "eigenvectors"):
        written = load(verla.folder / f"new/folder/{name}.{extension}")
        np.testing.assert_array_equal(written.squeeze(), np.load(verla.folder / f"out/{name}.npy"))


@pytest.mark.parametrize("extension", ["h5", "mtx", "csv"])
def test_pivots_are_whole_numbers_in_every_format(verla: Verla, extension: str) -> None:
    verla.succeeds("qr", verla.file(np.diag([1.0, 3, 2])), "--pivot", "-o", "out", "--format", extension)
    path = verla.folder / f"out/pivots.{extension}"
    pivots = np.loadtxt(path, dtype=int) if extension == "csv" else load(path)
    assert (pivots.dtype, pivots.ravel().tolist()) == (np.int64, [1, 2, 0])


def test_text_takes_the_values_of_a_stack_but_not_its_vectors(verla: Verla) -> None:
    arguments = (verla.file(hermitian(3, stack=(4,))), "-o", "out", "--format", "csv")
    verla.refuses(*arguments, saying=["eigenvectors.csv", "--format npy or h5"])
    assert not (verla.folder / "out").exists()
    result = verla.eigh(*arguments, "--values-only")
    np.testing.assert_array_equal(load(verla.folder / "out/eigenvalues.csv"), result["eigenvalues"])


@pytest.mark.parametrize("folder", [".", "link", "new/.."])
def test_the_input_is_never_overwritten(verla: Verla, folder: str) -> None:
    path = verla.file(np.eye(2) * 3, "eigenvectors.npy")
    before = path.read_bytes()
    (verla.folder / "link").symlink_to(verla.folder)
    verla.refuses(path, "-o", folder, saying=["it is the input"])
    assert path.read_bytes() == before
    assert sorted(os.listdir(verla.folder)) == ["eigenvectors.npy", "link"]


@pytest.mark.parametrize("extension", ["npy", "h5", "csv", "mtx.gz"])
def test_a_failed_write_leaves_the_old_answer_whole(verla: Verla, extension: str) -> None:
    arguments = ("-o", "out", "--format", extension)
    verla.eigh(verla.file(hermitian(3)), *arguments)
    before = {path: path.read_bytes() for path in (verla.folder / "out").iterdir()}
    verla.refuses(
        verla.file(hermitian(100)),
        *arguments,
        saying=[f"eigenvectors.{extension}: cannot write there: File too large"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000)),
    )
    assert {path: path.read_bytes() for path in (verla.folder / "out").iterdir()} == before


def test_a_place_that_cannot_take_the_files_is_refused(verla: Verla) -> None:
    path = verla.file(np.eye(2))
    verla.refuses(path, "-o", "matrix/below", saying=["is not a folder"])
    (verla.folder / "out/eigenvectors.npy").mkdir(parents=True)
    verla.refuses(path, "-o", "out", saying=["it is a folder"])
    assert os.listdir(verla.folder / "out") == ["eigenvectors.npy"]


@pytest.mark.parametrize(
    ("first", "second", "stale"),
    [
        (["qr", "--pivot"], ["qr", "--mode", "r"], "q.npy"),
        (["qr", "--pivot"], ["qr"], "pivots.npy"),
        (["eigh"], ["eigh", "--values-only"], "eigenvectors.npy"),
    ],
)
def test_results_of_two_runs_do_not_mix(verla: Verla, first: list[str], second: list[str], stale: str) -> None:
    verla.succeeds(*first, verla.file(hermitian(3)), "-o", "out")
    before = {path: path.read_bytes() for path in (verla.folder / "out").iterdir()}
    arguments = (verla.file(hermitian(4)), *second[1:], "-o", "out")
    assert verla.refuses(*arguments, saying=[stale], command=second[0])["status"] == "output_failed"
    assert {path: path.read_bytes() for path in (verla.folder / "out").iterdir()} == before


def test_the_input_is_no_earlier_result(verla: Verla) -> None:
    assert verla.succeeds("qr", verla.file(np.eye(2), "q.npy"), "--mode", "r", "-o", ".")["files"] == ["./r.npy"]


def test_escape_codes_in_names_stay_text(verla: Verla) -> None:
    name, shown = "é\x1b[2J\x9b\n\u202e", r"é\x1b[2J\xc2\x9b\x0a\xe2\x80\xae"
    with h5py.File(verla.folder / name, "w") as file:
        file.update({name: np.eye(2), "other": np.eye(2)})
    solved = verla.run("eigh", name, "--dataset", name, "-o", f"{name}.out")
    assert solved.stdout.count(shown) == 3
    refused = verla.run("eigh", name, "--json")
    assert refused.stderr.count(shown) == 2
    assert refused.stdout.isascii()
    assert json.loads(refused.stdout)["message"].count(name) == 2
    assert shown in verla.run("eigh", name, f"--{name}").stderr
    assert r"\x9b[" in verla.run("eigh", os.fsdecode(b"\x9b[2J")).stderr
