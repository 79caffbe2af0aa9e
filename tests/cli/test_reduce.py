"""verla reduce, and the sparse files that it reads."""

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from command import gaussian

DENSE_ANSWERS = {
    "sum": np.sum,
    "prod": np.prod,
    "min": np.min,
    "max": np.max,
    "mean": np.mean,
    "norm1": lambda a, axis: np.abs(a).sum(axis),
    "norm2": lambda a, axis: np.sqrt((np.abs(a) ** 2).sum(axis)),
    "norminf": lambda a, axis: np.abs(a).max(axis),
    "count_nonzero": np.count_nonzero,
}


def sparse_example(dtype="float64"):
    a = gaussian((6, 8), dtype)
    a[1:][np.abs(a[1:]) < 0.8] = 0
    return a


def coordinates(field, size, *entries):
    return "\n".join([f"%%MatrixMarket matrix coordinate {field} general", f"{size} {len(entries)}", *entries, ""])


def reduced(verla, path, op, axis=None, *more):
    result = verla.succeeds("reduce", path, "--op", op, *([] if axis is None else ["--axis", axis]), "-o", "out", *more)
    written = verla.written("result")
    parts = np.stack([written.real, written.imag], axis=-1) if np.iscomplexobj(written) else written
    np.testing.assert_array_equal(np.array(result["result"], dtype=parts.dtype), parts)
    return written


def npz(verla, matrix, **options):
    sp.save_npz(verla.folder / "a.npz", matrix, **options)
    return "a.npz"


@pytest.mark.parametrize("op", DENSE_ANSWERS)
def test_every_operation_gives_the_dense_answer(verla, op):
    a = sparse_example()
    scipy.io.mmwrite(verla.folder / "a.mtx", sp.coo_array(a))
    for axis in (None, 0, 1):
        expected = DENSE_ANSWERS[op](a, axis=axis)
        got = reduced(verla, "a.mtx", op, axis)
        assert got.shape == np.shape(expected)
        np.testing.assert_allclose(got, expected, rtol=1e-14)


@pytest.mark.parametrize("compressed", [True, False])
@pytest.mark.parametrize("form", ["csr", "csc", "coo", "dia", "bsr"])
def test_every_npz_format_is_read(verla, form, compressed):
    a = sparse_example("complex64")
    matrix = sp.bsr_array(a, blocksize=(3, 2)) if form == "bsr" else sp.coo_array(a).asformat(form)
    for order in "CF":
        matrix.data = np.asarray(matrix.data, order=order)
        for axis in (0, 1):
            got = reduced(verla, npz(verla, matrix, compressed=compressed), "sum", axis)
            assert got.dtype == np.complex64
            np.testing.assert_allclose(got, a.sum(axis), atol=1e-5)


@pytest.mark.parametrize("form", ["csr", "coo"])
def test_a_sparse_vector_is_a_column(verla, form):
    vector = sp.coo_array(np.array([0, 3.0, 0, 5])).asformat(form)
    np.testing.assert_array_equal(reduced(verla, npz(verla, vector), "sum", 1), [0, 3, 0, 5])


def test_the_dense_commands_read_npz_too(verla):
    a = np.diag([3.0, 1.0, 2.0])
    verla.solves(npz(verla, sp.csr_array(a)), a)


def test_integers_stay_exact(verla):
    large = 2**60 + 1
    assert reduced(verla, verla.file(coordinates("integer", "1 2", f"1 1 {large}", "1 2 2")), "sum") == large + 2
    assert reduced(verla, npz(verla, sp.csr_array(np.array([[large, 2]]))), "sum") == large + 2
    assert reduced(verla, npz(verla, sp.csr_array(np.array([[127, 1]], dtype=np.int8))), "sum") == 128


@pytest.mark.parametrize(
    ("entries", "total"),
    [(np.array([[2**53 + 1, -(2**53)]], "int64"), 1), (np.array([[2**53 + 1, 2]], ">u8"), 2**53 + 3)],
)
def test_dense_integers_stay_exact(verla, entries, total):
    with h5py.File(verla.folder / "a.h5", "w") as file:
        file["a"] = entries
    np.savetxt(verla.folder / "a.txt", entries, "%d")
    for path in (verla.file(entries), "a.h5", "a.txt"):
        got = reduced(verla, path, "sum")
        assert (got.dtype, got) == (np.int64, total)


def test_integers_neither_wrap_nor_saturate(verla):
    path = verla.file(np.full((1, 3), 2**62))
    for op in ("sum", "prod"):
        verla.refuses(path, "--op", op, saying=["overflows int64", "--dtype float64"], command="reduce")
    assert reduced(verla, path, "sum", None, "--dtype", "float64") == 3.0 * 2**62
    with h5py.File(verla.folder / "a.h5", "w") as file:
        file["a"] = np.full((1, 1), 2**64 - 1, "uint64")
    verla.refuses("a.h5", "--op", "max", saying=["not exact"], command="reduce")


@pytest.mark.parametrize("op", DENSE_ANSWERS)
def test_every_operation_takes_integers(verla, op):
    a = np.array([[3, -4], [0, 7]])
    np.testing.assert_allclose(reduced(verla, verla.file(a), op, 0), DENSE_ANSWERS[op](a, axis=0), rtol=1e-14)


def test_duplicates_are_added_and_zeros_are_mapped(verla):
    path = verla.file(coordinates("real", "2 2", "1 1 3", "1 1 10"))
    assert reduced(verla, path, "max") == 13
    assert reduced(verla, path, "sum", None, "--map", "exp") == pytest.approx(3 + np.exp(13), rel=1e-15)


def test_halves_are_rounded_once_unless_wide(verla):
    path = verla.file(np.ones((1, 4097)))
    assert reduced(verla, path, "sum", None, "--dtype", "float16") == 4096
    assert reduced(verla, path, "sum", None, "--dtype", "complex32", "--wide") == 4097


def test_nan_and_infinity_propagate(verla):
    path = verla.file(coordinates("real", "3 2", "1 1 nan", "2 1 -inf", "2 2 1"))
    np.testing.assert_array_equal(reduced(verla, path, "sum", 1), [np.nan, -np.inf, 0])


def test_a_single_result_is_written_in_any_format(verla):
    for form in ("mtx", "csv", "h5"):
        verla.succeeds("reduce", verla.file("1 2\n3 4\n"), "--op", "sum", "-o", "out", "--format", form)
    assert scipy.io.mmread(verla.folder / "out/result.mtx").tolist() == [[10]]
    assert np.loadtxt(verla.folder / "out/result.csv") == 10
    with h5py.File(verla.folder / "out/result.h5") as file:
        assert file["result"][()] == 10


def test_a_huge_shape_is_never_made_dense(verla):
    path = verla.file(coordinates("real", f"{10**12} {10**12}", f"{10**12} 5 2.5", "7 7 -4"))
    assert reduced(verla, path, "norm1") == 6.5
    verla.refuses(path, "--op", "sum", "--axis", 1, saying=["too large"], command="reduce")


def test_a_public_matrix_gives_the_answer_of_scipy(verla, public_data):
    path = public_data / "suitesparse" / "young1c.mtx"
    np.testing.assert_allclose(reduced(verla, path, "sum", 0), scipy.io.mmread(path).toarray().sum(0), atol=1e-11)


@pytest.mark.parametrize(
    ("content", "arguments", "words"),
    [
        (coordinates("complex", "1 1", "1 1 1 2"), ["--op", "max"], ["no order", "abs"]),
        (coordinates("real", "0 3"), ["--op", "min"], ["empty axis"]),
        (coordinates("real", "2 2", "3 1 1"), ["--op", "sum"], ["line 3", "out of range"]),
        (coordinates("real", "1 1", "1 1 1e5"), ["--op", "sum", "--dtype", "float16"], ["line 3", "overflows"]),
        (coordinates("real", "1 1", "1 1 1.5"), ["--op", "sum", "--dtype", "int32"], ["1.5", "not exact"]),
        (coordinates("complex", "1 1", "1 1 1 2"), ["--op", "sum", "--dtype", "float32"], ["imaginary"]),
        (coordinates("real", "1 1"), ["--op", "median"], ["count_nonzero", "median"]),
        (coordinates("real", "1 1"), [], ["--op"]),
        ("1 2e-400", ["--op", "count_nonzero"], ["is 0 in float64"]),
        ("1 2e400", ["--op", "max"], ["is inf in float64"]),
        (np.ones((2, 2, 2)), ["--op", "sum"], ["one matrix"]),
    ],
)
def test_bad_input_is_refused(verla, content, arguments, words):
    verla.refuses(verla.file(content), *arguments, saying=words, command="reduce")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"indices": [0, 7]}, ["indices", "7 at position 1"]),
        ({"indptr": [0, 3, 2]}, ["indptr", "3 at position 1"]),
        ({"indptr": [0, 1, 1]}, ["indptr", "ascend from 0 to 2"]),
        ({"indptr": [0, 2]}, ["indptr", "expected 3 numbers, got 2"]),
        ({"indices": [0.0, 1.0]}, ["expected integers"]),
        ({"format": "lil"}, ["'lil'"]),
        ({"format": None}, ["save_npz"]),
    ],
)
def test_a_malformed_npz_names_the_place(verla, changes, words):
    arrays = {"format": b"csr", "shape": [2, 2], "data": [1.0, 2.0], "indices": [0, 1], "indptr": [0, 1, 2]} | changes
    np.savez(verla.folder / "a.npz", **{name: array for name, array in arrays.items() if array is not None})
    verla.refuses("a.npz", "--op", "sum", saying=words, command="reduce")


def test_a_damaged_npz_is_refused(verla):
    path = verla.folder / npz(verla, sp.csr_array(np.full((1, 2), 1.5)), compressed=False)
    whole = path.read_bytes()
    for damaged in (whole[:-40], whole.replace(np.float64(1.5).tobytes(), np.float64(2.5).tobytes())):
        verla.refuses(verla.file(damaged), "--op", "sum", saying=["damaged"], command="reduce")
