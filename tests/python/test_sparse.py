"""Sparse matrices of every kind, against the dense answer."""

import numpy as np
import pytest
import scipy.sparse
import verla
from support import adjoint, assert_close

DENSE = np.array([[-1.0, 0, -2, 0], [0, 0, 0, 0], [-3, -4, -5, -0.5]])
OPERATIONS = {
    "sum": np.sum,
    "prod": np.prod,
    "min": np.min,
    "max": np.max,
    "mean": np.mean,
    "norm1": lambda a, axis: abs(a).sum(axis),
    "norm2": lambda a, axis: np.linalg.norm(a, axis=axis),
    "norminf": lambda a, axis: abs(a).max(axis),
    "count_nonzero": np.count_nonzero,
}


def raw(kind, dense):
    a = scipy.sparse.csr_array(dense)
    return tuple(map(kind.make, (a.data, a.indices, a.indptr)))


def own_matrix(kind, dense, format):
    if kind.framework == "jax":
        pytest.skip("JAX's arrays go in raw")
    if kind.framework == "torch":
        return getattr(kind.make(dense), f"to_sparse_{format}")()
    if kind.framework == "cupy":
        import cupyx.scipy.sparse

        return cupyx.scipy.sparse.csr_matrix(kind.make(dense)).asformat(format)
    return scipy.sparse.csr_array(dense).asformat(format)


@pytest.mark.filterwarnings("ignore:Sparse .* is in beta")
@pytest.mark.parametrize("format", ["csr", "csc", "coo"])
def test_every_reduction_equals_the_dense_one(kind, format):
    a = own_matrix(kind, DENSE, format)
    for op, reference in OPERATIONS.items():
        for axis in (None, 0, 1, -1):
            got = kind.read(verla.sparse.reduce(a, op, axis, device=kind.device))
            assert_close(got.astype(float), reference(DENSE, axis))
    assert_close(kind.read(verla.sparse.sum(a, 1, map="exp", device=kind.device)), np.exp(DENSE).sum(1))


def test_raw_arrays_take_a_shape_and_a_format(kind):
    def total(arrays, **options):
        return kind.read(verla.sparse.sum(arrays, 0, device=kind.device, **options))

    assert_close(total(raw(kind, DENSE)), DENSE.sum(0))
    assert_close(total(raw(kind, DENSE), shape=(3, 5)), [*DENSE.sum(0), 0])
    assert_close(total(raw(kind, DENSE), format="csc"), DENSE.sum(1))
    twice = tuple(map(kind.make, ([3.0, 10], [1, 1], [0, 0])))
    assert kind.read(verla.sparse.reduce(twice, "max", format="coo", device=kind.device)) == 13


def test_narrow_types_are_summed_wide(kind):
    def row_sum(values):
        arrays = tuple(map(kind.make, (values, np.arange(len(values)), [0, len(values)])))
        return kind.read(verla.sparse.sum(arrays, device=kind.device))

    assert row_sum(np.ones(4096, "float16")) == 4096
    assert row_sum(np.array([2**31 - 1, 1], "int32")) == 2**31
    assert row_sum(np.array([200, 200], "uint8")) == 400


def test_a_matrix_is_a_copy_that_converts_and_multiplies(kind):
    dense = DENSE * (1 + 2j)
    a = verla.sparse.Matrix(raw(kind, dense), device=kind.device)
    x = np.arange(6.0).reshape(3, 2)
    assert_close(kind.read(a @ kind.make(np.arange(4))), dense @ np.arange(4))
    assert_close(kind.read(verla.sparse.multiply(a, kind.make(x), "adjoint")), adjoint(dense) @ x)
    assert_close(kind.read(a.convert("coo").to_dense()), dense)
    by_columns = scipy.sparse.csc_array(dense)
    for b in (a.convert("csc"), verla.sparse.Matrix.from_dense(kind.make(dense), "csc", device=kind.device)):
        for got, expected in zip(b.arrays(), (by_columns.data, by_columns.indices, by_columns.indptr), strict=True):
            assert kind.read(got).tolist() == expected.tolist()


def test_true_stored_twice_is_true(kind):
    arrays = tuple(map(kind.make, ([True, True, False, True], [1, 1, 0, 2], [0, 0, 0, 0])))
    a = verla.sparse.Matrix(arrays, format="coo", device=kind.device)
    assert kind.read(a.to_dense()).tolist() == [[0, 1, 1]]
    assert kind.read(a.convert("csr").reduce("max")) == 1
    assert kind.read(verla.sparse.sum(arrays, format="coo", device=kind.device)) == 2


def test_int32_duplicates_that_do_not_fit_are_told(kind):
    arrays = tuple(map(kind.make, (np.array([2**31 - 1, 1], "int32"), [0, 0], [0, 0])))
    a = verla.sparse.Matrix(arrays, format="coo", device=kind.device)
    assert kind.read(a.reduce("sum")) == 2**31
    for routine in (a.to_dense, lambda: a.convert("csr")):
        with pytest.raises(verla.LinAlgError, match="out_of_range"):
            routine()


@pytest.mark.parametrize("form", ["plain", "transposed"])
@pytest.mark.parametrize("integer", ["int32", "int64"])
def test_float16_times_an_integer_that_it_cannot_hold(kind, form, integer):
    arrays = tuple(map(kind.make, (np.array([0.001], "float16"), [0], [0, 1])))
    y = verla.sparse.multiply(arrays, kind.make(np.array([70000], integer)), form, device=kind.device)
    assert kind.read(y).tolist() == [70]


def test_malformed_input_is_named(kind):
    values, indices, offsets = raw(kind, DENSE)
    for arrays, options, error, message in [
        ((values, indices, offsets), {"shape": (3, 2)}, ValueError, "2"),
        ((values[:-1], indices, offsets), {}, ValueError, "expected"),
        ((values, values, offsets), {"shape": (3, 4)}, TypeError, "indices that are integers"),
        ((values, indices, offsets), {"axis": 2}, ValueError, "axis from -2 to 1"),
        ((values, indices, offsets), {"map": "sin"}, ValueError, "'abs2'"),
        (kind.make(DENSE), {}, TypeError, "sparse"),
    ]:
        with pytest.raises(error, match=message):
            verla.sparse.sum(arrays, device=kind.device, **options)
    with pytest.raises(TypeError, match="convert to the matrix's float64, got complex128"):
        verla.sparse.multiply((values, indices, offsets), kind.make(np.ones(4) * 1j))


@pytest.mark.parametrize("make", ["lil_array", "dok_array", "dia_array", "bsr_array", "csr_matrix", "coo_matrix"])
def test_scipys_other_classes(make):
    assert_close(verla.sparse.reduce(getattr(scipy.sparse, make)(DENSE), "max", 1), DENSE.max(1))


def test_scipys_vectors_and_empty_matrices():
    assert verla.sparse.reduce(scipy.sparse.coo_array(DENSE[0]), "max", 0) == 0
    assert verla.sparse.sum(scipy.sparse.csr_array((2, 3)), 0).tolist() == [0, 0, 0]


def test_a_matrix_does_not_follow_its_source():
    source = scipy.sparse.csr_array(DENSE)
    a = verla.sparse.Matrix(source)
    source.data[:], source.indices[:] = 0, 0
    assert_close(a.to_dense(), DENSE)
