"""The LU family on each kind of array."""

import numpy as np
import pytest
import scipy.linalg
import verla
from support import adjoint, assert_close, gaussian
from verla import Status
from verla._sides import SMALL_ORDER

ONE_TO_NINE = np.arange(1.0, 10).reshape(3, 3)
N = SMALL_ORDER + 1


def regular(shape, dtype="float64"):
    """Well conditioned, and in need of exchanges."""
    return gaussian(shape, dtype) + 3 * shape[-1] * np.eye(shape[-1], dtype=dtype)[::-1]


def lu_solve(lu, pivots, b, **options):
    return verla.lu_solve((lu, pivots), b, **options)


@pytest.mark.parametrize("shape", [(0, 0), (0, 3, 3), (2, 3, 4, 4), (40, 40)])
def test_the_answers_are_numpys(kind, shape):
    a, b = regular(shape, "complex64"), gaussian((shape[-1], 2), "complex64")
    x = kind.call(verla.solve, a, b)
    assert x.dtype == a.dtype
    assert_close(x, np.linalg.solve(a, b))
    assert_close(kind.call(lu_solve, *kind.call(verla.lu_factor, a), b[:, 0]), x[..., 0])
    assert_close(kind.call(verla.inv, a), np.linalg.inv(a))
    assert_close(kind.call(verla.det, a / 64), np.linalg.det(a / 64))
    got, expected = kind.call(verla.slogdet, a), np.linalg.slogdet(a)
    assert_close(got.sign, expected.sign)
    assert_close(got.logabsdet, expected.logabsdet)


@pytest.mark.parametrize("shape", [(3, 0), (6, 4), (2, 4, 6)])
def test_the_factors_are_scipys(kind, shape):
    a = gaussian(shape)
    p, lower, upper = kind.call(verla.lu, a)
    assert_close(p @ lower @ upper, a)
    assert_close(kind.call(verla.lu, a, permute_l=True).PL, p @ lower)
    np.testing.assert_array_equal(np.eye(shape[-2])[kind.call(verla.lu, a, p_indices=True).P], p)
    if a.size:
        for got, expected in zip((p, lower, upper), scipy.linalg.lu(a), strict=True):
            assert_close(got, expected)
        packed, pivots = kind.call(verla.lu_factor, a)
        assert_close(packed, scipy.linalg.lu_factor(a)[0])
        np.testing.assert_array_equal(pivots, scipy.linalg.lu_factor(a)[1])


@pytest.mark.parametrize("trans", [0, 1, 2])
def test_scipys_factors_serve(kind, trans):
    a, b = gaussian((5, 5), "complex128"), gaussian((5,), "complex128", 1)
    pair = scipy.linalg.lu_factor(a)
    assert pair[1].dtype == "int32"
    assert_close(kind.call(lu_solve, *pair, b, trans=trans), np.linalg.solve([a, a.T, adjoint(a)][trans], b))


def test_pivots_that_count_from_one_are_told_so(kind):
    packed, pivots = verla.lu_factor(np.eye(3))
    with pytest.raises(verla.LinAlgError, match=r"out_of_range at pivot 2 .*subtract 1"):
        kind.call(lu_solve, packed, pivots + 1, np.ones(3))


def test_only_what_is_assumed_is_read(dtype):
    g, b = gaussian((5, 5), dtype), gaussian((5,), dtype, 1)
    a, unread = g @ adjoint(g) + 5 * np.eye(5, dtype=dtype), np.triu(np.full((5, 5), np.nan, dtype), 1)
    assert_close(verla.solve(a, b, assume_a="pos"), np.linalg.solve(a, b))
    assert_close(verla.solve(a + unread, b, assume_a="positive definite", UPLO="L"), np.linalg.solve(a, b))
    assert_close(verla.solve(a + unread, b, assume_a="lower triangular"), np.linalg.solve(np.tril(a), b))
    assert_close(verla.solve(a + unread.T, b, assume_a="upper triangular"), np.linalg.solve(np.triu(a), b))
    for matrix, status in ((np.tril(a), "not_hermitian"), (-a, "not_positive_definite at pivot 0")):
        with pytest.raises(verla.LinAlgError, match=status):
            verla.solve(matrix, b, assume_a="pos")


@pytest.mark.parametrize(
    ("of_a", "of_b"),
    [((N,), (N,)), ((N,), (N, N)), ((), (4, N, 2)), ((2, 1), (4, N, 2)), ((1, 5), (4, 2, 1, N, 1)), ((), (0, N, 2))],
)
def test_b_broadcasts_as_in_numpy(kind, of_a, of_b):
    a, b = regular((*of_a, N, N)), gaussian(of_b)
    expected = np.linalg.solve(a, b)
    assert_close(kind.call(verla.solve, a, b), expected)
    assert_close(kind.call(verla.solve_ex, a, b).solution, expected)
    assert_close(kind.call(lu_solve, *verla.lu_factor(a), b), expected)


def test_a_shared_matrix_is_solved_once_unless_each_side_needs_a_report():
    a, b = np.stack([np.eye(N), np.ones((N, N))])[:, None], np.ones((4, N, 1))
    with pytest.raises(verla.LinAlgError, match="singular") as raised:
        verla.solve(a, b)
    assert raised.value.indices == [(1, 0)]
    b[2] = np.nan
    assert verla.solve_ex(np.eye(N), b).report.succeeded.tolist() == [True, True, False, True]


def test_small_inverses_are_exact(kind):
    assert_close(kind.call(verla.inv, [[1, -0.5j], [-0.5j, 1]]), np.array([[4, 2j], [2j, 4]]) / 5)
    assert_close(kind.call(verla.inv, np.asfortranarray([[1, 2], [2, 1]])), np.array([[-1, 2], [2, -1]]) / 3)


@pytest.mark.parametrize("a", [np.zeros((1, 1)), np.zeros((2, 2)), ONE_TO_NINE, scipy.linalg.hilbert(14)], ids=len)
def test_a_singular_matrix_is_told_so(kind, a):
    with pytest.raises(np.linalg.LinAlgError, match=r"^solve: the matrix is singular") as raised:
        kind.call(verla.solve, a, a[0])
    assert raised.value.failures[0].status == Status.singular
    x, report = kind.call(verla.inv_ex, a)
    assert report.status == Status.singular
    assert report.rcond < 2.0**-52
    assert np.isnan(x).all()


def test_rcond_moves_the_limit(kind):
    hilbert, a = scipy.linalg.hilbert(14), np.array([[1, 1], [1, 1.001]])
    assert_close(hilbert @ kind.call(verla.solve, hilbert, hilbert[0], rcond=0), hilbert[0])
    assert kind.call(verla.inv_ex, a).report.rcond == pytest.approx(1 / np.linalg.cond(a, np.inf), rel=0.01)
    for routine, operands in ((verla.inv, [a]), (verla.solve, [a, a]), (lu_solve, [*verla.lu_factor(a), a])):
        with pytest.raises(verla.LinAlgError, match="singular"):
            kind.call(routine, *operands, rcond=1e-3)
    assert np.isnan(kind.call(verla.qr_ex, a).report.rcond)


def test_the_ends_of_the_range(kind):
    s = 2.0**-1060
    assert_close(kind.call(verla.solve, s * np.array([[2, 1], [1, 2]]), [3 * s, 3 * s]), [1, 1])
    largest = np.full((1, 1), np.finfo(float).max)
    assert kind.call(verla.solve_ex, largest, largest).report.rcond == 1
    assert kind.call(verla.det, np.diag(2.0 ** np.array([600, 600, -600, -600]))) == 1
    huge = np.float32([[1e20, 1e20], [2e20, 1e20]])
    assert kind.call(verla.det_ex, huge).report.status == Status.out_of_range
    assert kind.call(verla.slogdet, huge) == (-1, pytest.approx(92.103404))
    tiny = np.diag(np.float32([1e-40, 1]))
    np.testing.assert_array_equal(kind.call(verla.lu, tiny).U, tiny)
    assert_close(kind.call(verla.lu_factor, [[2e-310, 1], [1e-310, 1]]).LU[1], [0.5, 0.5])


def test_a_zero_pivot_is_no_failure_of_the_factors(kind):
    a = np.array([[0, 1], [0, 2]])
    _, lower, upper, report = kind.call(verla.lu_ex, a)
    assert (lower.tolist(), upper.tolist()) == (np.eye(2).tolist(), a.tolist())
    assert (report.status, report.index) == (Status.ok, 0)
    p, lower, upper, report = kind.call(verla.lu_ex, np.ones((3, 3)))
    assert ((p @ lower @ upper).tolist(), report.index) == (np.ones((3, 3)).tolist(), 1)
    assert (kind.call(verla.det, a), kind.call(verla.slogdet, a)) == (0, (0, -np.inf))


def test_the_pivots_of_nan_are_in_range(kind):
    packed, pivots, report = kind.call(verla.lu_factor_ex, np.full((8, 8), np.nan))
    assert report.status == Status.non_finite_input
    assert np.isnan(packed).all()
    assert ((pivots >= 0) & (pivots < 8)).all()


@pytest.mark.parametrize("n", [60, 200])
def test_growth_costs_no_digit(n):
    a, x = np.eye(n) - np.tri(n, k=-1), np.cos(np.arange(n))
    a[:, -1] = 1
    assert_close(verla.solve(a, a @ x), x)


def test_trsm_takes_a_vector(kind):
    a, b = np.stack([[[2.0, 9], [1, 1]]] * 2), np.array([2.0, 3])
    assert kind.call(verla.blas.trsm, a, b, UPLO="L").tolist() == [[1, 2]] * 2
    assert kind.call(verla.blas.trsm_ex, a[0], b, UPLO="L", side="right")[0].tolist() == [-0.5, 3]


def test_misuse_is_named():
    a, b = np.eye(2), np.ones(2)
    for call, error, message in [
        (lambda: verla.inv(np.ones((2, 3))), verla.LinAlgError, "inv: expected a of shape"),
        (lambda: verla.solve(a, np.ones(3)), verla.LinAlgError, "solve: expected b of shape"),
        (lambda: verla.solve(a, 1), verla.LinAlgError, "solve: expected b of shape"),
        (lambda: verla.solve(a, b, assume_a="banded"), ValueError, "'upper triangular', got 'banded'"),
        (lambda: verla.solve(a, b, UPLO="L"), ValueError, "UPLO only with"),
        (lambda: verla.solve(a, b, rcond=np.nan), ValueError, "rcond"),
        (lambda: verla.inv(a, rcond=1), ValueError, "rcond"),
        (lambda: verla.lu_solve(a, [0, 1], b), TypeError, "the pair"),
        (lambda: verla.lu_solve((a, b), b), TypeError, "pivots to hold integers"),
        (lambda: verla.lu_solve((a, [0, 1]), b, "T"), ValueError, "trans"),
    ]:
        with pytest.raises(error, match=message):
            call()
