"""Derivatives of the LU family that PyTorch or JAX have got wrong, and those at singular and badly scaled matrices."""

import dask.array as da
import numpy as np
import pytest
import torch
import verla
from derivative_support import FRONTS, label, nestings, weighted
from support import assert_close, gaussian
from verla._rules import cofactors
from verla._sides import SMALL_ORDER

every_front = pytest.mark.parametrize("front", FRONTS, ids=str)
in_torch = pytest.mark.parametrize("front", [front for front in FRONTS if front.is_torch], ids=str)
every_mode = pytest.mark.parametrize("mode", ["jvp", "grad"])
second_order = pytest.mark.parametrize(("front", "modes"), [x for x in nestings(2) if len(x[1]) == 2], ids=label)


def along(front, modes, function, start, direction):
    """The derivative of function(start + t·direction) at 0, for each matrix of a batch."""
    start, direction = np.broadcast_arrays(start, direction)
    zeros, start, direction = map(front.make, (np.zeros(start.shape[:-2], start.real.dtype), start, direction))
    derivative = front.nest(modes, lambda t: function(start + t[..., None, None] * direction))
    return front.read(front.at_once(derivative)(zeros))


def gradient(front, loss, a):
    return front.read(front.at_once(front.grad(loss))(front.make(a)))


def by_minors(a):
    places = range(len(a))
    return [[(-1) ** (i + j) * np.linalg.det(np.delete(np.delete(a, i, 0), j, 1)) for j in places] for i in places]


@every_front
def test_the_gradient_of_det_at_singular_matrices(front):
    for a, expected in [
        ([[1.0, 2], [2, 4]], [[4, -2], [-2, 1]]),
        ([[0.0]], [[1]]),
        (np.zeros((4, 4)), np.zeros((4, 4))),
    ]:
        assert_close(gradient(front, verla.det, a), expected)


@every_front
@every_mode
def test_det_has_a_derivative_at_every_rank(front, mode):
    g, h, direction = (gaussian((4, 4), "complex128", seed) / 2 for seed in range(3))
    a = np.stack([g[:, :rank] @ h[:rank] for rank in range(5)] + [(g * [1, 1, 1, 10.0**-k]) @ h for k in (7, 11)])
    got = along(front, [mode], lambda x: verla.det_ex(x).determinant.real, a, direction)
    assert_close(got, [(by_minors(each) * direction).sum().real for each in a])


@every_front
def test_the_gradient_of_det_keeps_the_scale_of_each_row_and_column(front):
    """The rank is 2. A row of zeros leaves no cofactor in the others, however small they are."""
    a, rows, columns = (
        np.arange(1.0, 10).reshape(3, 3),
        2.0 ** np.array([[-60], [0], [50]]),
        2.0 ** np.array([40, -50, 0]),
    )
    empty = a * [[1], [1], [0]]
    batch = np.float32([a * rows * columns, empty * 2.0**-60, np.diag([2.0**-140, 2.0**20, 2.0**20])])
    got = gradient(front, verla.det, batch)
    assert_close(got[0] * np.float32(rows * columns * 2.0**20), by_minors(a))
    assert_close(got[1] * np.float32(2.0**120), by_minors(empty))
    assert_close(got[2].diagonal() * np.float32([2.0**-40, 2.0**120, 2.0**120]), np.ones(3))


@in_torch
def test_a_regular_det_takes_no_svd(front, monkeypatch):
    monkeypatch.setattr(cofactors, "svd_ex", None)
    a = gaussian((2, 3, 3))
    for transform in (lambda f: f, front.vmap):
        assert_close(front.read(transform(front.grad(verla.det))(front.make(a))), [by_minors(each) for each in a])


@second_order
def test_second_derivatives(front, modes):
    def three(a):
        det, logarithm, corner = verla.det(a), verla.slogdet(a).logabsdet, verla.inv(a)[..., 0, 0]
        return sum(x * front.make(weights) for x, weights in zip((det, logarithm, corner), np.eye(3), strict=True))

    assert_close(along(front, modes, three, [[[2.0, 1], [1, 3]]] * 3, np.eye(2)), [2, -3 / 5, 14 / 25])
    assert_close(along(front, modes, verla.det, np.eye(3), [[0.0, 1, 0], [1, 0, 0], [0, 0, 0]]), -2)


@second_order
def test_det_has_no_second_derivative_where_it_has_no_inverse(front, modes):
    a = np.array([[[1.0, 2], [2, 4]], [[1, 2], [2, 4 + 1e-13]], [[1, 2], [3, 4]]])
    got = along(front, modes, lambda x: verla.det_ex(x).determinant, a, np.eye(2))
    np.testing.assert_allclose(got, [np.nan, np.nan, 2], rtol=1e-14)
    if front.is_torch:
        with pytest.raises(verla.LinAlgError, match="det: no trustworthy derivative"):
            along(front, modes, verla.det, a, np.eye(2))


@in_torch
@pytest.mark.parametrize("modes", [("grad", "jvp", "grad"), ("jvp", "grad", "jvp")], ids=label)
def test_third_derivatives(front, modes):
    """With A = (1 + t)·S, det A goes as (1 + t)³, and x as 1/(1 + t)."""
    s, b = gaussian((3, 3)) + 3 * np.eye(3), front.make(np.ones(3))
    assert_close(along(front, modes, verla.det, s, s), 6 * np.linalg.det(s))
    assert_close(along(front, modes, lambda a: verla.slogdet(a).logabsdet, s, s), 6)
    for solve in (verla.solve, lambda a, b: verla.lu_solve(verla.lu_factor(a), b)):
        assert_close(along(front, modes, lambda a, f=solve: f(a, b)[0], s, s), -6 * np.linalg.inv(s)[0].sum())


@every_front
def test_a_mapped_triangular_solve_reads_its_triangle(front):
    def solve(a):
        return verla.solve(a, front.make([1.0, 2]), assume_a="lower triangular")

    a = np.array([[[1.0, 99], [1, 1]], [[1, np.nan], [1, 1]]])
    assert front.read(front.vmap(solve)(front.make(a))).tolist() == [[1, 1]] * 2
    assert_close(gradient(front, lambda x: solve(x)[:, 1], a), [[[1, 0], [-1, -1]]] * 2)


@in_torch
@every_mode
def test_every_way_to_a_solution_has_the_same_derivative(front, mode):
    a, direction, b = (gaussian((2, 5, 5), "complex128", seed) for seed in range(3))
    a, b = a[0] + 3 * np.eye(5)[::-1], front.make(b)
    for solve, matrix in [
        (lambda x: verla.solve(x, b), lambda x: x),
        (lambda x: verla.lu_solve(verla.lu_factor(x), b), lambda x: x),
        (lambda x: verla.lu_solve(verla.lu_factor(x), b, 2), torch.adjoint),
        (lambda x: verla.solve(x.flip(0), b, assume_a="upper triangular"), lambda x: x.flip(0).triu()),
        (lambda x: verla.solve(x @ x.mH, b, assume_a="pos"), lambda x: x @ x.mH),
    ]:
        expected = along(front, [mode], lambda x, f=matrix: weighted(f(x).inverse() @ b), a, direction[0])
        assert_close(along(front, [mode], lambda x, f=solve: weighted(f(x)), a, direction[0]), expected)


@every_front
def test_sides_that_share_a_matrix_have_a_compiled_gradient(front):
    n = SMALL_ORDER + 1
    a, b = gaussian((n, n)) + n * np.eye(n), gaussian((3, n, 2))
    sides, x = front.make(b), np.linalg.solve(a, b)
    got = front.compiled(front.grad(lambda a: verla.solve(a, sides) ** 2))(front.make(a))
    assert_close(front.read(got), -2 * (np.linalg.solve(a.T, x) @ x.swapaxes(1, 2)).sum(0))


@every_front
@every_mode
def test_badly_scaled_rows_keep_their_derivatives(front, mode):
    """Scaling the rows of A and of b changes no solution."""
    a, direction = (
        gaussian((3, 3), "float32") + np.float32(3) * np.eye(3, dtype="float32"),
        gaussian((3, 3), "float32", 1),
    )
    rows = np.float32(2.0 ** np.array([[0, 0, 0], [-50, 0, 50], [-115, -115, -115]]))[..., None]
    got = along(front, [mode], lambda x: verla.solve(x, front.make(rows))[:, 0, 0], rows * a, rows * direction)
    assert_close(got, [-np.linalg.solve(a, direction @ np.linalg.solve(a, np.ones(3)))[0]] * 3)


@in_torch
def test_a_gradient_that_underflows_or_is_nan_is_no_failure(front):
    a, b = front.make(np.float32([[1e10, 0], [0, 1e10]])), np.ones((2, 2), "float32")
    for weight, expected in ((1e-40, [[1e-10, 0]] * 2), (np.nan, [[np.nan] * 2] * 2)):
        got = gradient(front, lambda x, w=weight: verla.solve(a, x) * front.make(np.float32([1, w])), b)
        np.testing.assert_allclose(got, expected, rtol=1e-6)


@in_torch
@every_mode
def test_a_derivative_that_rounding_would_swamp_is_refused(front, mode):
    a = np.ones((3, 3), "float32") + np.float32(2**-18) * np.eye(3, dtype="float32")
    for name, loss in {
        "solve": lambda x: verla.solve(x, x[0]).sum(),
        "inv": lambda x: verla.inv(x)[0, 0],
        "slogdet": lambda x: verla.slogdet(x).logabsdet,
        "lu": lambda x: verla.lu(x).L.sum(),
    }.items():
        with pytest.raises(verla.LinAlgError, match=f"^{name}: no trustworthy derivative"):
            along(front, [mode], loss, a, a)
        assert np.isfinite(along(front, [mode], loss, a.astype(float), a))
    assert np.isnan(along(front, [mode], lambda x: verla.slogdet_ex(x).logabsdet, 0 * a, a))


@every_front
@every_mode
def test_the_last_pivot_may_be_zero(front, mode):
    """u₂₂ = a₂₂ − a₂₁·a₁₂/a₁₁"""
    units = np.eye(4).reshape(4, 2, 2)
    assert_close(along(front, [mode], lambda x: verla.lu(x).U[:, 1, 1], [[2.0, 4], [1, 2]], units), [1, -0.5, -2, 1])


@in_torch
def test_torchs_own_batched_jacobian(front):
    a = front.make(gaussian((3, 3)))
    for ours, theirs in [
        (lambda x: verla.solve(x, x[0] ** 2), lambda x: torch.linalg.solve(x, x[0] ** 2)),
        (lambda x: verla.lu_factor(x).LU, lambda x: torch.linalg.lu_factor(x).LU),
        (verla.inv, torch.linalg.inv),
        (verla.det, torch.linalg.det),
    ]:
        got = torch.autograd.functional.jacobian(ours, a, vectorize=True)
        assert_close(front.read(got), front.read(torch.func.jacrev(theirs)(a)))


def test_dask_gives_the_permutation_and_names_a_singular_member():
    a = gaussian((5, 4, 4))
    np.testing.assert_array_equal(verla.lu(da.from_array(a, 2)).P.compute(), verla.lu(a).P)
    a[3] = 1
    with pytest.raises(verla.LinAlgError, match="matrix 3 is singular"):
        verla.solve(da.from_array(a, 2), np.ones(4)).compute()
