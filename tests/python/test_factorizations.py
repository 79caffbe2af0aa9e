"""eigh, QR and least squares on every kind of array."""

import pickle

import numpy as np
import pytest
import verla
from support import adjoint, assert_close, assert_eigensystem, assert_factors, gaussian, hermitian
from verla import Status


@pytest.mark.parametrize("shape", [(3, 3), (2, 3, 40, 40), (1, 1), (0, 0), (0, 4, 4), (2, 0, 0)], ids=str)
def test_eigh_keeps_the_batch_the_type_and_the_kind(kind, dtype, shape):
    a = hermitian(shape, dtype)
    result = kind.call(verla.eigh, a)
    assert_eigensystem(a, *result)
    assert result.eigenvectors.dtype == dtype
    assert_close(kind.call(verla.eigvalsh, a), result.eigenvalues)


@pytest.mark.parametrize("n", [6, 60])
def test_a_subset_is_that_part_of_the_spectrum(kind, dtype, n):
    a = hermitian((2, n, n), dtype)
    whole = np.linalg.eigvalsh(a)
    between = [(whole[0, 0] + whole[0, 1]) / 2, (whole[0, 3] + whole[0, 4]) / 2]
    for matrices, subset, expected in [
        (a, {"subset_by_index": [2, n - 2]}, whole[:, 2:-1]),
        (a[0], {"subset_by_value": between}, whole[0, 1:4]),
        (a[0], {"subset_by_value": (1e6, np.inf)}, whole[0, :0]),
    ]:
        w, v = kind.call(verla.eigh, matrices, **subset)
        assert_eigensystem(matrices, w, v, expected.shape[-1])
        assert_close(w, expected)
        assert_close(kind.call(verla.eigvalsh, matrices, **subset), expected)


@pytest.mark.parametrize(
    ("subset", "cause"),
    [
        ({"subset_by_index": [0, 4]}, r"0 <= first <= last < 4, got \(0, 4\)"),
        ({"subset_by_index": [-2, -1]}, "0 <= first"),
        ({"subset_by_index": [0.0, 1.5]}, "two integers"),
        ({"subset_by_index": 3}, "two integers"),
        ({"subset_by_value": [0, 1, 2]}, "two numbers"),
        ({"subset_by_value": [np.nan, 1]}, "low < high"),
        ({"subset_by_value": [0, 1]}, "a single matrix"),
        ({"subset_by_index": [0, 1], "subset_by_value": [0, 1]}, "got both"),
    ],
)
def test_a_bad_subset_is_refused(subset, cause):
    with pytest.raises(ValueError, match=cause):
        verla.eigh(hermitian((2, 4, 4)), **subset)


@pytest.mark.parametrize("n", [4, 40])
def test_a_named_triangle_is_all_that_is_read(kind, n):
    a = hermitian((n, n), "complex128")
    lower, upper = (np.where(mask, a, np.nan) for mask in (np.tri(n, dtype=bool), np.tri(n, dtype=bool).T))
    assert_eigensystem(a, *kind.call(verla.eigh, lower, UPLO="L"))
    assert_eigensystem(a, *kind.call(verla.eigh, upper, UPLO="u"))


def test_one_who_fills_a_triangle_is_told_to_name_it(kind):
    with pytest.raises(np.linalg.LinAlgError, match=r'eigh: the matrix is not_hermitian .* add UPLO="L"'):
        kind.call(verla.eigh, np.tril(hermitian((4, 4))))


@pytest.mark.parametrize(
    "routine",
    [verla.eigh, verla.eigvalsh, verla.qr, verla.pivoted_qr, verla.lapack.geqrf, lambda a, **o: verla.lstsq(a, a, **o)],
)
def test_an_error_names_every_failed_index_and_survives_pickling(kind, routine):
    a = hermitian((2, 3, 5, 5))
    a[0, 1, 2, 2], a[1, 2, 0, 0] = np.nan, np.inf
    with pytest.raises(verla.LinAlgError, match=r"matrix \(0, 1\) is non_finite_input .*matrix \(1, 2\)") as raised:
        kind.call(routine, a)
    error = pickle.loads(pickle.dumps(raised.value))
    assert error.failures == [((0, 1), Status.non_finite_input), ((1, 2), Status.non_finite_input)]
    assert str(error) == str(raised.value)


@pytest.mark.parametrize("n", [3, 40])
def test_the_ex_routines_report_and_do_not_raise(kind, dtype, n):
    a = hermitian((2, 2, n, n), dtype)
    a[1, 0, 0, 0] = np.nan
    for routine, assert_right in ((verla.eigh_ex, assert_eigensystem), (verla.qr_ex, assert_factors)):
        first, second, report = kind.call(routine, a)
        assert report.status.tolist() == [[Status.ok, Status.ok], [Status.non_finite_input, Status.ok]]
        good = report.succeeded
        assert good.sum() == 3
        assert_right(a[good], first[good], second[good])
        assert np.isnan(first[1, 0]).all()
        for figure in (report.residual, report.orthogonality):
            assert ((figure[good] > 0) & (figure[good] < verla.check_limit(n, dtype))).all()
        assert kind.call(routine, a[0, 0], check=False).report.status == Status.unchecked


def test_input_is_left_alone_whatever_its_strides(kind):
    a = hermitian((3, 4, 80, 80), "complex64")
    own = kind.make(a)
    for select in (lambda x: x, lambda x: x[::2, 1:, ::2, ::2], lambda x: x.swapaxes(0, 1).swapaxes(2, 3).conj()):
        assert_eigensystem(select(a), *kind.read_all(verla.eigh(select(own), device=kind.device)))
        assert_factors(select(a), *kind.read_all(verla.qr(select(own), device=kind.device)))
    assert (kind.read(own) == a).all()


def test_reversed_strides(kind):
    if kind.framework == "torch":
        pytest.skip("torch has none")
    a = hermitian((2, 6, 6))
    result = verla.eigh(kind.make(a)[::-1, ::-1, ::-1], device=kind.device)
    assert_eigensystem(a[::-1, ::-1, ::-1], *kind.read_all(result))


@pytest.mark.parametrize(
    ("given", "solved"), [("float16", "float32"), ("int32", "float64"), ("uint8", "float64"), ("bool", "float64")]
)
def test_narrow_types_are_widened(kind, given, solved):
    a = np.array([[1, 1], [1, 0]], given)
    w, v = kind.call(verla.eigh, a)
    assert v.dtype == kind.call(verla.qr, a).R.dtype == solved
    assert_close(w, [(1 - 5**0.5) / 2, (1 + 5**0.5) / 2])


@pytest.mark.parametrize("shape", [(5, 3), (2, 3, 5), (2, 2, 70, 40), (0, 3), (3, 0), (0, 4, 3)], ids=str)
def test_every_mode_of_qr_is_numpys(kind, dtype, shape):
    a = gaussian(shape, dtype)
    for mode in ("reduced", "complete", "raw"):
        for got, expected in zip(kind.call(verla.qr, a, mode=mode), np.linalg.qr(a, mode), strict=True):
            assert got.dtype == dtype
            assert_close(got, expected)
    assert_close(kind.call(verla.qr, a, mode="r"), np.linalg.qr(a, "r"))
    assert_factors(a, *kind.call(verla.qr, a))


def test_pivoting_orders_the_diagonal(kind, dtype):
    a = gaussian((2, 9, 6), dtype)
    q, r, pivots = kind.call(verla.pivoted_qr, a)
    assert_factors(np.take_along_axis(a, pivots[:, None, :], -1), q, r)
    assert (np.diff(abs(r.diagonal(0, -2, -1))) <= 0).all()
    packed, _, same_pivots = kind.call(verla.lapack.geqp3, a)
    assert (same_pivots == pivots).all()
    assert_close(np.triu(packed[:, :6]), r)


def test_reflectors_form_and_apply_q(kind, dtype):
    a, c = gaussian((2, 7, 4), dtype), gaussian((7, 7), dtype, seed=1)
    packed, tau = kind.call(verla.lapack.geqrf, a)
    q = kind.call(verla.lapack.ungqr, packed, tau, columns=7)
    assert_factors(a, q, np.triu(packed))
    assert_close(kind.call(verla.lapack.ungqr, packed, tau), q[..., :4])
    assert_close(kind.call(verla.lapack.unmqr, packed, tau, c, form="adjoint"), adjoint(q) @ c)
    assert_close(kind.call(verla.lapack.unmqr, packed, tau, c, side="right"), c @ q)


@pytest.mark.parametrize("sides", [(9,), (9, 2)], ids=str)
def test_lstsq_unpacks_as_numpys_does(kind, dtype, sides):
    a, b = gaussian((9, 4), dtype), gaussian(sides, dtype, seed=1)
    x, residuals, rank, singular_values = kind.call(verla.lstsq, a, b)
    expected = np.linalg.lstsq(a, b, rcond=None)
    assert_close(x, expected[0])
    assert_close(residuals, expected[1])
    assert (rank.shape, rank, singular_values.size) == ((), 4, 0)


def test_lstsq_broadcasts_and_finds_each_rank(kind):
    singular = np.arange(1, 10).reshape(3, 3)
    x, _, rank, _ = kind.call(verla.lstsq, [singular, np.eye(3)], singular[None])
    assert rank.tolist() == [2, 3]
    assert_close(x, [np.array([[5, 2, -1], [2, 2, 2], [-1, 2, 5]]) / 6, singular])
    assert_close(kind.call(verla.lstsq, [np.eye(3), 2 * np.eye(3)], np.ones((2, 3))).solution, [[1] * 3, [0.5] * 3])


def test_lstsq_takes_weights_and_the_whole_range(kind):
    weighted = np.array([[1e6, 1e6], [1, 0], [0, 1]], "float32")
    assert_close(kind.call(verla.lstsq, weighted, np.array([0, 1, -1], "float32")).solution, [1, -1])
    assert_close(kind.call(verla.lstsq, np.diag([1e200, 1e-200]), np.array([1e200, 1e-200])).solution, [1, 1])


@pytest.mark.parametrize("size", [1e25, 1e-25])
def test_lstsq_refuses_a_residual_whose_square_does_not_fit(kind, size):
    a, b = np.ones((2, 1), "float32"), np.array([[[1], [2]], [[size], [-size]]], "float32")
    with pytest.raises(verla.LinAlgError, match="matrix 1 is out_of_range"):
        kind.call(verla.lstsq, a, b)


def test_lstsq_ex_reports_such_a_residual(kind):
    a, b = np.ones((2, 1), "float32"), np.array([[[1], [2]], [[1e25], [-1e25]], [[np.nan], [0]]], "float32")
    x, residuals, rank, _, report = kind.call(verla.lstsq_ex, a, b)
    assert report.status.tolist() == [Status.ok, Status.out_of_range, Status.non_finite_input]
    assert (rank.tolist(), x.dtype, report.index.dtype) == ([1, -1, -1], "float32", "int32")
    np.testing.assert_allclose(np.hstack([x[:, 0], residuals]), [[1.5, 0.5], [np.nan] * 2, [np.nan] * 2], rtol=1e-6)


@pytest.mark.parametrize("size", [1e30, 1e-30])
def test_lstsq_gives_zero_for_such_a_residual_if_it_is_mere_rounding(kind, size):
    a, b = gaussian((6, 6), "float32"), gaussian((6,), "float32", seed=1)
    x, residuals, _, _ = kind.call(verla.lstsq, a * np.float32(size), b * np.float32(size))
    assert_close(a @ x, b)
    assert residuals.tolist() == [0]


def test_lstsq_refuses_a_solution_that_underflows(kind):
    with pytest.raises(verla.LinAlgError, match="out_of_range"):
        kind.call(verla.lstsq, np.array([[1e200]]), np.array([1e-200]))


def test_the_checks_tell_right_factors_from_wrong(kind, dtype):
    a = hermitian((2, 8, 8), dtype)
    for check, (first, second) in ((verla.check_eigh, np.linalg.eigh(a)), (verla.check_qr, np.linalg.qr(a))):
        first[1] *= 1.01
        assert kind.call(check, a, first, second).status.tolist() == [Status.ok, Status.check_failed]


@pytest.mark.parametrize("shape", [(3,), (2, 3)], ids=str)
def test_a_wrong_shape_is_a_linalg_error(kind, shape):
    with pytest.raises(verla.LinAlgError, match=r"eigh: expected a of shape \(..., n, n\), got \("):
        kind.call(verla.eigh, np.ones(shape))
