"""Options, the summary and the exit status."""

import contextlib
import json
import os
import pty
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command import DTYPES, Verla, adjoint, hermitian


@pytest.mark.parametrize("dtype", DTYPES)
def test_solves_in_the_type_of_the_file(verla: Verla, dtype: str) -> None:
    a = hermitian(45, dtype)
    result = verla.solves(verla.file(a), a, "--device", "cpu")
    assert (result["dtype"], result["device"]) == (dtype, "cpu")
    assert result["seconds"] > 0
    assert 0 < result["residual"] <= result["limit"]
    assert 0 < result["orthogonality"] <= result["limit"]


@pytest.mark.parametrize("dtype", DTYPES)
def test_dtype_converts(verla: Verla, dtype: str) -> None:
    a = hermitian(5).astype(complex)
    assert verla.solves(verla.file(a), a, "--dtype", dtype)["dtype"] == dtype


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 2j\n-2j 1", "line 1: the entry in row 1, column 2 is 0+2j, and float32 would lose its imaginary part"),
        ("1 0\n0 1e39", "line 2: the entry in row 2, column 2 is 1e+39, which overflows float32"),
        ("1e-60 0\n0 1e-70", "1e-60, which underflows float32"),
    ],
)
def test_dtype_never_loses_the_matrix(verla: Verla, text: str, cause: str) -> None:
    verla.refuses(verla.file(text), "--dtype", "float32", saying=[cause])


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("--subset-by-index 1 2", [-24, -23]),
        ("--subset-by-index=0,0", [-25]),
        ("--subset-by-value -inf -23.5", [-25, -24]),
        ("--subset-by-value -1.5,1e-3", [-1, 0]),
        ("--subset-by-value 100 inf", []),
    ],
)
def test_a_subset_is_all_that_is_written(verla: Verla, words: str, expected: list[int]) -> None:
    q = np.linalg.qr(hermitian(60)).Q
    a = q * np.arange(-25, 35) @ q.T
    result = verla.eigh(*words.split(), verla.file(a), "-o", "out")
    w, v = verla.written("eigenvalues"), verla.written("eigenvectors")
    assert result["eigenvalues"] == w.tolist() == pytest.approx(expected, abs=1e-12)
    assert v.shape == (60, len(expected))
    np.testing.assert_allclose(a @ v, v * w, atol=1e-12)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--subset-by-index 1 4", "FIRST <= LAST < 4, got 1 and 4"),
        ("--subset-by-index 0.5 1", "--subset-by-index"),
        ("--subset-by-index 1", "--subset-by-index"),
        ("--subset-by-value 2 1", "LOW < HIGH"),
        ("--subset-by-value 1 2", "a single matrix"),
        ("--subset-by-value 1 2 --subset-by-index 0 1", "excludes"),
    ],
)
def test_a_bad_subset_is_refused(verla: Verla, words: str, cause: str) -> None:
    verla.refuses(verla.file(hermitian(4, stack=(2,))), *words.split(), saying=[cause])


def test_values_only_writes_no_vectors(verla: Verla) -> None:
    a = hermitian(40, "complex128", (2,))
    result = verla.eigh(verla.file(a), "--values-only", "-o", "out")
    np.testing.assert_allclose(result["eigenvalues"], np.linalg.eigvalsh(a), atol=1e-12)
    assert os.listdir(verla.folder / "out") == ["eigenvalues.npy"]


@pytest.mark.parametrize("uplo", ["lower", "upper", "L", "U"])
def test_nan_in_the_other_triangle_is_not_read(verla: Verla, uplo: str) -> None:
    a = hermitian(6, "complex128")
    lower = np.tri(6, dtype=bool)
    path = verla.file(np.where(lower if uplo in ("lower", "L") else lower.T, a, np.nan))
    verla.solves(path, a, "--uplo", uplo)
    assert verla.refuses(path, saying=["nan"])["status"] == "non_finite_input"


def test_non_finite_entry_of_a_stack_is_named(verla: Verla) -> None:
    a = hermitian(4, stack=(2, 3))
    a[1, 2, 3, 0] = -np.inf
    verla.refuses(verla.file(a), "--uplo", "lower", saying=["row 4, column 1 of matrix [1, 2] is -inf"])


def test_not_hermitian_names_the_worst_pair_and_its_lines(verla: Verla) -> None:
    saying = ["line 4: not Hermitian", "row 3, column 2 is 9", "row 2, column 3 (line 3) is 5", "--uplo"]
    assert verla.refuses(verla.file("#\n1 2 3\n2.5 4 5\n3 9 6\n"), saying=saying)["status"] == "not_hermitian"


def test_not_hermitian_names_the_member_and_an_imaginary_diagonal(verla: Verla) -> None:
    a = hermitian(3, "complex64", (4,))
    a[2, 1, 1] = 1 + 2j
    verla.refuses(verla.file(a), saying=["row 2, column 2 of matrix [2] is 1+2j", "must be real"])


def test_asymmetry_from_rounding_is_averaged(verla: Verla) -> None:
    a = hermitian(5) + 1e-9 * np.tri(5)
    verla.solves(verla.file(a), (a + adjoint(a)) / 2)


def test_eigenvalue_beyond_the_type_exits_1_and_writes_nothing(verla: Verla) -> None:
    done = verla.run("eigh", verla.file(np.full((3, 3), 3e38, "float32")), "--json", "-o", "out")
    result = json.loads(done.stdout)
    assert (done.returncode, result["status"], result["shape"]) == (1, "out_of_range", [3, 3])
    assert "eigenvalues" not in result
    assert not (verla.folder / "out").exists()


@pytest.mark.parametrize("shape", [(0, 0), (0, 3, 3), (2, 0, 0)])
def test_empty_input_has_an_empty_answer(verla: Verla, shape: tuple[int, ...]) -> None:
    verla.solves(verla.file(np.zeros(shape)), np.zeros(shape))


@pytest.mark.parametrize("scale", [1, 1e307, 5e-324])
def test_summary_shows_the_ends_and_counts_every_eigenvalue(verla: Verla, scale: float) -> None:
    w = np.arange(-16, 16) * scale
    text = verla.run("eigh", verla.file(np.diag(w))).stdout
    assert {"device", "time", "status", "residual", "orthogonality"} <= set(re.findall(r"^\w+", text, re.MULTILINE))
    assert re.search(rf"eigenvalues +{re.escape(f'{w[0]:.10g}')} .* {re.escape(f'{w[-1]:.10g}')}\n", text)
    assert re.findall(r"# +(\d+)\n", text) == ["4"] * 8


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--dtype", "float16"], "float32, float64"),
        (["--device", "abacus"], "abacus"),
        (["--uplo", "left"], "lower, upper"),
        (["--format", "csv"], "--output"),
        (["-o", ""], "empty"),
        (["--dataset", "a"], "is for HDF5"),
        (["--transposed"], "is for HDF5"),
        (["--labels", "top"], "is for delimited text"),
        (["--frobnicate"], "--frobnicate"),
    ],
)
def test_bad_usage_exits_2(verla: Verla, arguments: list[str], cause: str) -> None:
    verla.refuses(verla.file(np.eye(2)), *arguments, saying=[cause])


def test_unreadable_input_is_named(verla: Verla) -> None:
    verla.refuses(os.fsdecode(b"absent\xff"), saying=["absent", "No such file"])
    verla.refuses(verla.folder, saying=["Is a directory"])
    verla.refuses(verla.file(b"PK\x03\x04\0\0"), saying=["zip archive is truncated"])
    verla.refuses(verla.file(b"BZh\0\0"), saying=["not Matrix Market, .npy, .npz, HDF5 or UTF-8 text"])


def test_reads_a_pipe(verla: Verla) -> None:
    done = verla.run("eigh", "/dev/stdin", "--json", input="2 0\n0 1\n")
    assert json.loads(done.stdout)["eigenvalues"] == [1, 2]


def test_version_and_help(verla: Verla) -> None:
    assert re.fullmatch(r"verla \d+\.\d+\.\d+\n", verla.run("--version").stdout)
    assert "--values-only" in verla.run("eigh", "--help").stdout
    bare = verla.run()
    assert bare.returncode == 2
    assert "devices" in bare.stderr


def test_devices_gives_a_device_or_a_reason_for_each_back_end(verla: Verla) -> None:
    backends = json.loads(verla.run("devices", "--json").stdout)["backends"]
    text = verla.run("devices").stdout
    assert backends[0]["devices"][0]["name"] == "cpu"
    for backend in backends:
        said = backend["devices"][0]["description"] if backend["devices"] else backend["problem"]
        assert said
        assert said in text


def test_cuda_works_or_exits_with_the_reason(verla: Verla) -> None:
    backends = json.loads(verla.run("devices", "--json").stdout)["backends"]
    cuda = next(backend for backend in backends if backend["name"] == "cuda")
    a = hermitian(70, "complex64", (3,))
    if cuda["devices"]:
        assert verla.solves(verla.file(a), a, "--device", "cuda")["device"] == "cuda:0"
    else:
        assert verla.refuses(verla.file(a), "--device", "cuda", saying=[cuda["problem"]])["status"] == "no_device"


def terminal_output(verla: Verla, path: Path) -> bytes:
    screen, terminal = pty.openpty()
    shown = b""
    with subprocess.Popen([verla.binary, "eigh", path], stdout=subprocess.DEVNULL, stderr=terminal) as process:
        os.close(terminal)
        # Linux reports the end of a terminal's output as an error.
        with contextlib.suppress(OSError):
            while block := os.read(screen, 4096):
                shown += block
    os.close(screen)
    assert process.returncode == 0
    return shown


def test_only_long_work_shows_its_stages_on_a_terminal(verla: Verla) -> None:
    assert terminal_output(verla, verla.file(hermitian(10))) == b""
    shown = terminal_output(verla, verla.file(hermitian(1000, "float32")))
    assert len(set(re.findall(rb"\[K([^\r]+) \.\.\.", shown))) >= 3
    assert shown.endswith(b"\r\033[K")
