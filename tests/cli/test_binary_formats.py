""".npy and HDF5 input, as NumPy and h5py write it."""

import gzip
import io
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pytest
from command import DTYPES, Array, Verla, assert_decomposes, hermitian

STORED_AND_SOLVED = [
    ("<f2", "float32"),
    (">f2", "float32"),
    (">f4", "float32"),
    (">f8", "float64"),
    (">c8", "complex64"),
    ("<c8", "complex64"),
    (">c16", "complex128"),
    ("longdouble", "float64"),
    ("clongdouble", "complex128"),
    ("i1", "float64"),
    (">i4", "float64"),
    ("<i8", "float64"),
    ("<u2", "float64"),
    ("bool", "float64"),
]


def save_hdf5(verla: Verla, datasets: dict[str, Any], **options: Any) -> Path:
    path = verla.folder / "matrix.h5.txt"
    with h5py.File(path, "w", **options) as file:
        file.update(datasets)
    return path


@pytest.mark.parametrize(("stored", "solved"), STORED_AND_SOLVED)
def test_every_numeric_type_is_read(verla: Verla, stored: str, solved: str) -> None:
    values = 10 * hermitian(4, solved)
    a = (np.abs(values) if np.dtype(stored).kind == "u" else values).astype(stored)
    for path in (verla.file(a), save_hdf5(verla, {"a": a})):
        assert verla.solves(path, a)["dtype"] == solved


def test_subnormal_and_infinite_float16(verla: Verla) -> None:
    assert verla.eigh(verla.file(np.array([[-3 * 2.0**-24]], "float16")))["eigenvalues"] == [-3 * 2.0**-24]
    verla.refuses(verla.file(np.array([[np.inf]], "float16")), saying=["is inf"])


@pytest.mark.parametrize("stack", [(), (1,), (5,), (2, 3, 4)])
def test_stacks_in_either_order_are_batches(verla: Verla, stack: tuple[int, ...]) -> None:
    a = hermitian(15, "complex128", stack)
    verla.solves(verla.file(a), a)
    verla.solves(verla.file(np.asfortranarray(a)), a)
    verla.solves(save_hdf5(verla, {"group/a": a}), a)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_every_npy_version_is_read_through_gzip(verla: Verla, version: tuple[int, int]) -> None:
    stream = io.BytesIO()
    np.lib.format.write_array(stream, hermitian(3), version)
    verla.solves(verla.file(gzip.compress(stream.getvalue())), hermitian(3))


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.ones(3), "got a vector"),
        (np.array(1.0), "got a single number"),
        (np.ones((3, 3, 2)), "not square: the matrix is 3 x 2"),
        (np.array([[b"a"]]), "numbers"),
        (np.zeros((2, 2), [("x", "f8"), ("y", "f8")]), "numbers"),
    ],
)
def test_what_is_no_square_matrix_is_refused(verla: Verla, array: Array, cause: str) -> None:
    verla.refuses(verla.file(array), saying=[cause])
    verla.refuses(save_hdf5(verla, {"a": array}), saying=[cause])


def test_npy_of_the_wrong_length_is_refused(verla: Verla) -> None:
    whole = verla.file(np.eye(3)).read_bytes()
    for length in (7, 9, 60, 128, len(whole) - 1):
        verla.refuses(verla.file(whole[:length]), saying=["truncated"])
    verla.refuses(verla.file(whole + whole), saying=["more data follows"])
    verla.refuses(verla.file(whole.replace(b"shape", b"scope")), saying=["damaged"])


@pytest.mark.parametrize("shape", [(10**6, 10**6), (10**13, 2, 2), (2**40, 2**40, 2**40), (10**15, 0, 0)])
def test_npy_header_beyond_memory_is_refused(verla: Verla, shape: tuple[int, ...]) -> None:
    stream = io.BytesIO()
    np.lib.format.write_array_header_1_0(stream, {"descr": "<f8", "fortran_order": False, "shape": shape})
    verla.refuses(verla.file(stream.getvalue()), saying=["memory"])


def test_hdf5_header_beyond_memory_is_refused(verla: Verla) -> None:
    with h5py.File(verla.folder / "huge.h5", "w") as file:
        file.create_dataset("a", (10**6, 10**6), "f8", chunks=(100, 100))
    verla.refuses("huge.h5", saying=["too large"])


def test_dataset_must_be_named_among_several(verla: Verla) -> None:
    path = save_hdf5(verla, {"overlap": np.eye(2), "run/H": hermitian(3)})
    verla.refuses(path, saying=["--dataset: overlap, run/H"])
    verla.refuses(path, "--dataset", "run", saying=["no dataset is named 'run'"])
    verla.solves(path, hermitian(3), "--dataset", "/run/H")
    verla.refuses(save_hdf5(verla, {}), saying=["no dataset"])


def test_compressed_dataset_is_read(verla: Verla) -> None:
    with h5py.File(verla.folder / "a.h5", "w") as file:
        file.create_dataset("a", data=hermitian(20), compression="gzip", shuffle=True, chunks=(7, 7))
    verla.solves(verla.folder / "a.h5", hermitian(20))


def test_truncated_or_gzipped_hdf5_is_refused(verla: Verla) -> None:
    whole = save_hdf5(verla, {"a": hermitian(30)}).read_bytes()
    verla.refuses(verla.file(whole[:-100]), saying=["truncated"])
    verla.refuses(verla.file(gzip.compress(whole)), saying=["gzip"])


@pytest.mark.parametrize("dtype", DTYPES)
def test_transposed_reads_and_writes_as_julia_does(verla: Verla, dtype: str) -> None:
    a = hermitian(5, dtype, (2,))
    path = save_hdf5(verla, {"a": np.tril(a).swapaxes(1, 2)})
    verla.solves(path, a, "--transposed", "--uplo", "lower")
    verla.eigh(path, "--transposed", "--uplo", "lower", "-o", ".", "--format", "h5")
    with h5py.File(verla.folder / "eigenvalues.h5") as w, h5py.File(verla.folder / "eigenvectors.h5") as v:
        assert_decomposes(a, w["eigenvalues"][()], v["eigenvectors"][()].swapaxes(1, 2))


@pytest.mark.parametrize("arguments", [[], ["--transposed"]])
def test_matlab_file_is_known_to_be_transposed(verla: Verla, arguments: list[str]) -> None:
    a = hermitian(4, "complex128")
    stored = a.T.copy().view([("real", "f8"), ("imag", "f8")])
    path = save_hdf5(verla, {"A": stored, "#refs#/a": np.zeros(2)}, userblock_size=512)
    with h5py.File(path, "r+") as file:
        file["A"].attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file")
    assert "MATLAB" in verla.solves(path, a, *arguments)["notes"][0]


def test_octaves_file_is_known_to_be_transposed(verla: Verla) -> None:
    a = hermitian(4, "complex128")
    path = save_hdf5(verla, {"A/value": a.T.copy().view([("real", "f8"), ("imag", "f8")]), "A/type": "complex matrix"})
    with h5py.File(path, "r+") as file:
        file["A"].attrs["OCTAVE_NEW_FORMAT"] = np.uint8(1)
    assert "Octave" in verla.solves(path, a, "--dataset", "A/value")["notes"][0]


def with_attributes(verla: Verla, a: Array, **attributes: Any) -> Path:
    path = save_hdf5(verla, {"a": a})
    with h5py.File(path, "r+") as file:
        file["a"].attrs.update(attributes)
    return path


def test_packed_hdf5_is_refused(verla: Verla) -> None:
    a = np.eye(2, dtype="int16")
    verla.refuses(with_attributes(verla, a, scale_factor=0.01), saying=["scale_factor"])
    verla.refuses(with_attributes(verla, a, add_offset=[273.15]), saying=["add_offset"])
    verla.solves(with_attributes(verla, a, scale_factor=1.0, add_offset=0.0, _FillValue=np.nan), a)


@pytest.mark.parametrize(
    ("dtype", "fill", "attributes"),
    [
        ("int16", -999, {"_FillValue": np.int16(-999)}),
        ("float32", 1e20, {"missing_value": [-1, 1e20]}),
        ("float64", 9.969209968386869e36, {}),
    ],
)
def test_a_fill_value_is_a_missing_entry(verla: Verla, dtype: str, fill: float, attributes: dict[str, Any]) -> None:
    path = with_attributes(verla, np.array([[2, fill], [1, 2]], dtype), **attributes)
    verla.refuses(path, saying=["row 1, column 2 is missing"])
    verla.solves(path, np.array([[2, 1], [1, 2]]), "--uplo", "lower")


def test_a_long_double_that_no_double_holds_is_refused(verla: Verla) -> None:
    a = np.eye(2, dtype=np.longdouble) * np.longdouble("2e-400")
    for path in (verla.file(a), save_hdf5(verla, {"a": a})):
        verla.refuses(path, saying=["is 0 in float64"])
