"""Derivatives through a Cholesky factor that PyTorch or JAX have got wrong, and those at the ends of the range."""

import numpy as np
import pytest
import verla
from derivative_support import FRONTS
from support import assert_close

every_front = pytest.mark.parametrize("front", FRONTS, ids=str)
every_mode = pytest.mark.parametrize("mode", ["jvp", "grad"])


def gradient(front, mode, loss, a):
    """In forward mode, an entry at a time."""
    if mode == "grad":
        return front.read(front.grad(loss)(front.make(a)))
    start, zero = front.make(a), front.make(np.zeros((), a.dtype))
    units = map(front.make, np.eye(a.size, dtype=a.dtype).reshape(-1, *a.shape))
    return np.reshape([front.read(front.jvp(lambda t, d=d: loss(start + t * d))(zero)) for d in units], a.shape)


def along(front, mode, function, start, direction):
    """The derivative of function(start + t·direction) at 0."""
    start, direction = front.make(start), front.make(direction)
    return front.read(getattr(front, mode)(lambda t: function(start + t * direction))(front.make(0.0)))


@every_front
@every_mode
def test_only_the_triangle_that_is_read_has_a_gradient(front, mode):
    got = gradient(front, mode, lambda a: verla.cholesky(a, upper=True, UPLO="U").sum(), np.array([[4.0, 2], [2, 10]]))
    assert_close(got, [[1 / 6, 1 / 3], [0, 1 / 6]])


@every_front
def test_the_gradient_of_the_trace_of_an_inverse(front):
    identity = front.make(np.eye(2))

    def trace(a):
        return (verla.cho_solve(verla.cholesky(a), identity) * identity).sum()

    for mode in ("jvp", "grad"):
        assert_close(gradient(front, mode, trace, np.array([[2.0, 1], [1, 2]])), np.array([[-5, 4], [4, -5]]) / 9)


@every_front
@every_mode
def test_a_solution_follows_its_factor(front, mode):
    b, identity = front.make([1.0, 0]), front.make(np.eye(2))
    for i, expected in enumerate([1 / 18, -1 / 18]):
        got = along(front, mode, lambda x, i=i: verla.cho_solve(x, b)[i], [[2.0, 0], [1, 3]], [[0.0, 0], [1, 0]])
        assert_close(got, expected)
    got = along(front, mode, lambda x: verla.cho_solve(x, identity).sum(), [[1.0, 0], [1, 2]], [[1.0, 0], [0, 0]])
    assert_close(got, -2)


@every_front
@every_mode
def test_the_log_determinant_of_a_complex_matrix(front, mode):
    def log_determinant(a):
        pivots = verla.cholesky(a).diagonal().real
        return 2 * (pivots.log() if front.is_torch else pivots.__array_namespace__().log(pivots)).sum()

    assert_close(along(front, mode, log_determinant, [[2, 1j], [-1j, 2]], [[0, 1j], [-1j, 0]]), -2 / 3)


@every_front
@every_mode
@pytest.mark.parametrize("roots", [(2.0**-70, 2.0**-70), (2.0**61, 2.0**61), (2.0**-60, 2.0**60)])
def test_rows_of_any_size_keep_their_derivatives(front, mode, roots):
    """With L = [[2p, 0], [q, 3q]], the diagonal of A moves that of L by 1/(4p) and 1/(6q)."""
    p, q = roots
    a = np.array([[4 * p * p, 2 * p * q], [2 * p * q, 10 * q * q]], "float32")
    if not front.is_torch and mode == "jvp" and p * p < np.finfo("float32").tiny:
        a, p, q = a * np.float32(2**14), p * 2**7, q * 2**7  # XLA would flush the test's own sum of start and t·d
    for i, expected in enumerate([1 / (4 * p), 1 / (6 * q)]):
        got = gradient(front, mode, lambda x, i=i: verla.cholesky(x, UPLO="L")[i, i], a)
        assert got[i, i] == pytest.approx(expected, rel=1e-5, abs=0)


@every_front
@every_mode
def test_a_low_rank_factor_gives_back_the_derivative_of_its_matrix(front, mode):
    g, change = np.vander(np.arange(1.0, 7), 2), np.cos(np.arange(12.0)).reshape(6, 2)

    def squares(x):
        return (verla.pivoted_cholesky(x @ x.mT).factor ** 2).sum()

    assert_close(along(front, mode, squares, g, change), 2 * (g * change).sum())
    assert_close(along(front, mode, squares, 0 * g, change), 0)


@every_front
@every_mode
def test_a_derivative_that_rounding_would_swamp_is_refused(front, mode):
    a = np.ones((3, 3), "float32") + np.float32(2**-20) * np.eye(3, dtype="float32")
    with pytest.raises(verla.LinAlgError, match="too nearly singular"):
        gradient(front, mode, lambda x: verla.cholesky(x, UPLO="L").sum(), a)
    assert np.isnan(gradient(front, mode, lambda x: verla.cholesky_ex(x, UPLO="L").factor.sum(), a)[2, 0])
    assert np.isfinite(gradient(front, mode, lambda x: verla.cholesky(x, UPLO="L").sum(), a.astype(float))).all()
