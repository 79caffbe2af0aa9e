"""The Cholesky family on each kind of array."""

import numpy as np
import pytest
import verla
from support import adjoint, assert_close, gaussian


def definite(shape, dtype):
    g = gaussian(shape, dtype)
    return g @ adjoint(g) + shape[-1] * np.eye(shape[-1], dtype=dtype)


@pytest.mark.parametrize("shape", [(0, 0), (0, 3, 3), (2, 3, 4, 4), (40, 40)])
def test_factors_and_solutions_are_numpys(kind, dtype, shape):
    a, b = definite(shape, dtype), gaussian((shape[-1], 2), dtype)
    lower = kind.call(verla.cholesky, a)
    assert lower.dtype == dtype
    assert_close(lower, np.linalg.cholesky(a))
    unread = np.triu(np.full(shape[-2:], np.nan, dtype), 1)
    upper = kind.call(verla.cholesky, a + unread, upper=True, UPLO="L")
    assert_close(upper, adjoint(lower))
    assert kind.call(verla.check_cholesky, a, upper, upper=True).succeeded.all()
    assert not a.size or not kind.call(verla.check_cholesky, a, upper).succeeded.any()
    x = np.linalg.solve(a, b)
    assert_close(kind.call(verla.cho_solve, lower + unread, b), x)
    assert_close(kind.call(verla.cho_solve, upper, b[:, 0], upper=True), x[..., 0])


def test_the_rank_of_a_gram_matrix(kind, dtype):
    g = np.vander(np.arange(1, 9), 3).astype(dtype)
    factor, order, rank = kind.call(verla.pivoted_cholesky, g @ g.T)
    assert (rank, order.dtype) == (3, np.int64)
    assert_close(factor @ adjoint(factor), g[order] @ g[order].T)
    assert kind.call(verla.pivoted_cholesky, g @ g.T, tolerance=0.5).rank == 1


def test_a_failure_names_its_member_and_its_pivot(kind):
    a = np.stack([np.eye(2), np.diag([2.0, 0]), np.full((2, 2), np.nan), np.ones((2, 2)), -np.eye(2)])
    with pytest.raises(verla.LinAlgError, match=r"not_positive_definite.*at pivot 1") as raised:
        kind.call(verla.cholesky, a)
    assert (raised.value.indices, raised.value.pivots) == ([(1,), (2,), (3,), (4,)], [1, -1, 1, 0])
    factor, report = kind.call(verla.cholesky_ex, a)
    assert report.status[2] == verla.Status.non_finite_input
    assert report.index.tolist() == [-1, 1, -1, 1, 0]
    assert np.isnan(factor[1:]).all()
    assert kind.call(verla.pivoted_cholesky_ex, a).rank.tolist() == [2, 1, -1, 1, -1]
    assert kind.call(verla.cho_solve_ex, a, np.ones(2)).report.index.tolist() == [-1, 1, -1, -1, -1]


def test_misuse_is_named():
    with pytest.raises(verla.LinAlgError, match="shape"):
        verla.cholesky(np.ones((2, 3)))
    with pytest.raises(verla.LinAlgError, match="2 rows"):
        verla.cho_solve(np.eye(2), np.ones(3))
    with pytest.raises(TypeError, match="SciPy's pair"):
        verla.cho_solve((np.eye(2), True), np.ones(2))
    for tolerance in (-1, 1, np.nan):
        with pytest.raises(ValueError, match="tolerance"):
            verla.pivoted_cholesky(np.eye(2), tolerance=tolerance)
