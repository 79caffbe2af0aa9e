"""Matrix Market input, against SciPy's reader."""

import gzip
import resource
import time
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from command import Verla, adjoint, hermitian

GENERAL = "%%MatrixMarket matrix coordinate real general\n"
SYMMETRIC = "%%MatrixMarket matrix coordinate real symmetric\n"


def assert_read_as_scipy_does(verla: Verla, path: Path) -> None:
    try:
        read = scipy.io.mmread(path)
    except ValueError:
        verla.refuses(path, saying=[path.name, "line 10: row index 0 is out of range"])
        return
    a = (read.toarray() if scipy.sparse.issparse(read) else read) * 1.0
    if scipy.io.mminfo(path)[5] == "skew-symmetric" and a.diagonal().any():
        verla.refuses(path, saying=["zeros on its diagonal"])
    elif a.shape[0] != a.shape[1]:
        verla.refuses(path, saying=[f"not square: the matrix is {a.shape[0]} x {a.shape[1]}"])
    elif np.array_equal(a, adjoint(a)):
        verla.solves(path, a)
    else:
        verla.refuses(path, saying=["not Hermitian", "--uplo"])
        for uplo, strict in (("lower", np.tril(a, -1)), ("upper", np.triu(a, 1))):
            verla.solves(path, strict + adjoint(strict) + np.diag(a.diagonal().real), "--uplo", uplo)


@pytest.mark.parametrize("folder", ["matrix_market_forms", "suitesparse"])
def test_public_files_are_read_as_scipy_does(verla: Verla, public_data: Path, folder: str) -> None:
    paths = sorted((public_data / folder).rglob("*.mtx"))
    assert len(paths) > 20
    for path in paths:
        print(path)
        assert_read_as_scipy_does(verla, path)


def test_mhd1280b_has_its_known_ends(verla: Verla, public_data: Path) -> None:
    w = verla.eigh(public_data / "suitesparse/mhd1280b.mtx", "--values-only")["eigenvalues"]
    assert w[0] == pytest.approx(1.48065e-11, abs=1e-13)
    assert w[-1] == pytest.approx(70.3220335, abs=1e-7)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize(
    ("dtype", "symmetry"), [("float64", "symmetric"), ("complex128", "hermitian"), ("complex128", "general")]
)
def test_reads_what_scipy_writes_also_gzipped(verla: Verla, sparse: bool, dtype: str, symmetry: str) -> None:
    a = hermitian(90, dtype)
    path = verla.folder / "a.mtx"
    scipy.io.mmwrite(path, scipy.sparse.coo_array(a) if sparse else a, symmetry=symmetry)
    verla.solves(path, a)
    verla.solves(verla.file(gzip.compress(path.read_bytes().replace(b"\n", b"\r\n"))), a)


def test_duplicates_are_added(verla: Verla) -> None:
    path = verla.file("\ufeff" + SYMMETRIC + "2 2 4\n1 1 1\n2 1 1.5D0\n1 1 2\n2 1 +.5\n")
    verla.solves(path, np.array([[3, 2], [2, 0]]))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (GENERAL, "line 1: truncated"),
        (GENERAL + "2 2 3\n1 1 1\n", "line 3: truncated: the file ends after 1 entries, but line 2 calls for 3"),
        (GENERAL + "2 2 3\n1 1 1\n2 2", "line 4: truncated"),
        (GENERAL + "2 2 1\n1 1 1\n2 2 1\n", "line 4: more entries than the 1"),
        (GENERAL + "2 2 1\n0 1 1\n", "line 3: row index 0 is out of range 1 to 2"),
        (GENERAL + "2 2 1\n1 3 1\n", "line 3: column index 3 is out of range 1 to 2"),
        (GENERAL + "2 2 1\n1.5 1 1\n", "line 3: row index '1.5' is not a whole number"),
        (GENERAL + "2 2 1\n1 1 1 2\n", "line 3: expected 3 numbers"),
        (GENERAL + "2 2 1\n1 1 1,5\n", "line 3: '1,5' is not a number"),
        (GENERAL + "2 2 1\n2 1 NaN\n", "line 3: the entry in row 2, column 1 is nan"),
        (GENERAL + "1 1 2\n1 1 1e308\n1 1 1e308\n", "line 4: the entry in row 1, column 1 is 1e+308, which overflows"),
        (GENERAL + "%\n2 3 0\n", "line 3: not square"),
        (GENERAL + "-2 -2 0\n", "line 2: '-2' is not a size"),
        (SYMMETRIC + "2 2 2\n2 1 1\n1 2 1\n", "line 4: this entry and that of line 3 lie on opposite sides"),
        (GENERAL + "1 1 1\n1 1 2e-400\n", "line 3: the entry in row 1, column 1 is 0 in float64"),
        (GENERAL + "1 1 1\n1 1 5%\n", "line 3: '5%' is not a number"),
        ("%%MatrixMarket matrix coordinate real skew-symmetric\n2 2 1\n1 1 5\n", "line 3: a skew-symmetric matrix"),
        ("%%MatrixMarket matrix array quaternion general\n", "line 1: the banner's field is 'quaternion'"),
        ("%%MatrixMarket matrix array pattern general\n", "line 1: a pattern needs the coordinate layout"),
        ("% title\n" + GENERAL + "3 3 2\n3 1 1\n2 1 1\n", "line 2: a Matrix Market banner must be the first line"),
        ("\x1b[32m" + GENERAL + "3 3 2\n3 1 1\n2 1 1\n", "line 1: a Matrix Market banner must be the first line"),
        ('"' + GENERAL.strip() + '"\n3 3 2\n3 1 1\n2 1 1\n', "line 1: a Matrix Market banner must be the first line"),
    ],
)
def test_faults_are_named_with_their_line(verla: Verla, text: str, cause: str) -> None:
    verla.refuses(verla.file(text, "bad.mtx"), saying=["bad.mtx: " + cause])


def test_damaged_gzip_is_refused(verla: Verla) -> None:
    packed = gzip.compress((GENERAL + "1 1 1\n1 1 1\n").encode())
    verla.refuses(verla.file(packed[:-5]), saying=["truncated"])
    verla.refuses(verla.file(packed[:-8] + bytes(4) + packed[-4:]), saying=["damaged"])


@pytest.mark.parametrize("n", [10**6, 2**32, 2**63 - 1])
def test_size_beyond_memory_is_refused_at_once(verla: Verla, n: int) -> None:
    start = time.monotonic()
    verla.refuses(verla.file(GENERAL + f"{n} {n} 1\n1 1 1\n"), saying=["line 2: too large", "of memory"])
    assert time.monotonic() - start < 1


def test_memory_for_the_solve_counts_and_not_only_the_matrix(verla: Verla) -> None:
    verla.refuses(
        verla.file(GENERAL + "8192 8192 0\n"),
        saying=["needs about 2.5 GiB"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31)),
    )
