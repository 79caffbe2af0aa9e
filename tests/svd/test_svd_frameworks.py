"""Derivatives of the SVD family that PyTorch or JAX have got wrong, and where they are refused."""

import jax
import numpy as np
import pytest
import torch
import verla
from derivative_support import FRONTS, weighted
from support import adjoint, assert_close, gaussian

every_front = pytest.mark.parametrize("front", FRONTS, ids=str)
every_mode = pytest.mark.parametrize("mode", ["jvp", "grad"])
in_torch = pytest.mark.parametrize("front", [front for front in FRONTS if front.is_torch], ids=str)


def gradient(front, mode, loss, a):
    """For a real array. In forward mode, for all its entries as one batch."""
    a = np.asarray(a, getattr(a, "dtype", float))
    if mode == "grad":
        return front.read(front.at_once(front.grad(loss))(front.make(a)))
    start, units = front.make(a), front.make(np.eye(a.size, dtype=a.dtype).reshape(-1, *a.shape))
    tangents = front.at_once(front.jvp(lambda t: front.vmap(loss)(start + t * units)))
    return front.read(tangents(front.make(np.zeros((), a.dtype)))).reshape(a.shape)


def assert_refused(front, loss, a, cause):
    with pytest.raises(verla.LinAlgError, match=cause):
        front.grad(loss)(front.make(a))


def assert_agrees_with_differences(front, mode, loss, a):
    """Along one direction. The differences are those of the framework's own results, which have its phases."""
    start, direction = front.make(a), front.make(gaussian(a.shape, a.dtype, seed=9))

    def along(t):
        return loss(start + t * direction)

    near, far = (front.read(along(h) - along(-h)) / (2 * h) for h in (1e-4, 2e-4))
    got = front.at_once(getattr(front, mode)(along))(front.make(0.0))
    assert front.read(got) == pytest.approx((4 * near - far) / 3, rel=1e-8)


def product(u, s, vh):
    return (u * s[..., None, :]) @ vh


@every_front
def test_a_tie_is_judged_by_the_results_that_the_loss_uses(front):
    a = np.diag([1.0, 1, 2, 3])
    assert_close(gradient(front, "grad", lambda x: (verla.svd(x).S ** 2).sum() ** 0.5, a), a / 15**0.5)

    def norm(x):
        return (product(*verla.svd(x)) ** 2).sum() ** 0.5

    assert_refused(front, norm, a, "svd: no trustworthy derivative.*repeated or zero")
    assert np.isnan(gradient(front, "jvp", norm, a)).all()


@every_front
@every_mode
def test_no_square_of_a_value_leaves_the_range(front, mode):
    def loss(x):
        u = verla.svd(x).U
        return (u[:, 0, 0] * u[:, 1, 0]).sum()

    scales = np.float32([1e20, 1e-30])[:, None, None]
    got = gradient(front, mode, loss, scales * np.diag(np.float32([2, 1])))
    assert_close(got * scales, [[[0, 1 / 3], [2 / 3, 0]]] * 2)


@every_front
@every_mode
def test_the_leading_triplet_has_a_derivative_beside_a_tie_at_zero(front, mode):
    assert_close(gradient(front, mode, lambda x: product(*verla.svd(x, k=1)).sum(), np.ones((3, 3))), np.ones((3, 3)))


@in_torch
@every_mode
def test_small_values_are_on_their_own_scale_unless_the_loss_would_cancel_their_gap(front, mode):
    scales = np.array([1, 2e-14, 1e-14])
    a = gaussian((4, 3))

    def entry(x):
        return verla.svd(x * front.make(scales), full_matrices=False).U[0, 1] ** 2

    def smooth(x):
        _, s, vh, _ = verla.svd_ex(x)
        return weighted(product(vh.mT, 1 + s * s, vh))

    assert_agrees_with_differences(front, mode, entry, a)
    assert np.isnan(gradient(front, mode, smooth, np.diag(scales))[1, 2])


@in_torch
def test_a_truncation_across_a_tie_is_refused(front):
    a = np.diag([3.0, 2, 2])
    assert_refused(front, lambda x: verla.truncated_svd(x, cutoff=0.3).S, a, "only a part")
    assert np.isnan(gradient(front, "grad", lambda x: verla.svd_ex(x, k=2).S, a)).all()


@every_front
@every_mode
def test_the_polar_factor_of_a_rotation(front, mode):
    def entries(x):
        u = verla.polar(x).U
        return u[0, 0, 1] + u[1, 0, 0]

    assert_close(gradient(front, mode, entries, [[[0, -1], [1, 0]]] * 2), [np.zeros((2, 2)), np.eye(2) / 2])


@in_torch
@every_mode
def test_a_kink_of_the_values_gets_the_subgradient_that_needs_no_basis(front, mode):
    a = np.diag([2.0, 2, 0])
    assert_close(gradient(front, mode, lambda x: verla.svdvals(x)[0], a), a / 4)
    assert_close(gradient(front, mode, lambda x: verla.svdvals(x).sum(), a), a / 2)


@in_torch
@every_mode
@pytest.mark.parametrize("shape", [(5, 3), (3, 3), (3, 5)], ids=str)
def test_a_loss_may_depend_on_the_phases(front, mode, shape):
    a = gaussian(shape, "complex128")
    for routine in (
        lambda x: verla.svd(x, full_matrices=False),
        lambda x: verla.svd(x, full_matrices=False)[:1],
        lambda x: verla.svd(x, full_matrices=False)[2:],
        lambda x: verla.truncated_svd(x, 2),
        lambda x: verla.polar(x, "left"),
        lambda x: verla.polar(x)[1:],
        lambda x: [verla.pinv(x)],
        lambda x: verla.lstsq(x, x[:, 0] ** 2, 1e-9)[::3],
        lambda x: verla.lstsq(x, x[:, 0] ** 2, singular_values=True)[::3],
    ):
        assert_agrees_with_differences(front, mode, lambda x: sum(map(weighted, routine(x))), a)  # noqa: B023


@every_front
def test_the_shorter_vector_of_a_pair_has_a_real_entry(front):
    for shape in ((5, 3), (3, 5)):
        u, _, vh = front.call(verla.svd, gaussian(shape, "complex128"))
        short = u if shape[0] < shape[1] else adjoint(vh)
        assert ((short.imag == 0) & (short.real > 0.5)).any(0).all()


@in_torch
@every_mode
def test_the_null_vector_of_a_tall_matrix_has_a_derivative(front, mode):
    a = gaussian((6, 2), "complex128") @ gaussian((2, 3), "complex128", seed=1)
    assert_agrees_with_differences(front, mode, lambda x: weighted(verla.svd(x).Vh[-1]), a)
    assert_refused(front, lambda x: verla.svd(x, full_matrices=False).U.real, a, "repeated or zero")


@in_torch
def test_the_surplus_of_a_full_factor_has_no_derivative(front):
    a = gaussian((2, 3))
    assert_refused(front, lambda x: verla.svd(x).Vh, a, "full_matrices=False")
    tangent = front.read(front.at_once(front.jvp(lambda x: verla.svd(x).Vh))(front.make(a)))
    assert np.isnan(tangent).any(-1).tolist() == [False, False, True]


@in_torch
@every_mode
@pytest.mark.parametrize("p", [None, -2, 1, -np.inf, "fro"])
def test_the_condition_has_a_derivative_unless_it_is_too_large(front, mode, p):
    assert_agrees_with_differences(front, mode, lambda x: verla.cond(x, p), gaussian((3, 3), "complex128"))
    singular = np.array([[1.0, 1], [0, 0]])
    with pytest.raises(verla.LinAlgError, match="matrix is singular"):
        gradient(front, mode, lambda x: verla.cond(x, p), singular)
    assert np.isnan(gradient(front, mode, lambda x: verla.cond_ex(x, p).condition, singular)).all()


@every_front
def test_the_singular_values_of_a_fit_have_a_derivative_at_any_rank(front):
    a, b = np.ones((3, 2)), front.make(np.ones(3))
    assert_close(gradient(front, "grad", lambda x: verla.lstsq(x, b, 0.1).singular_values ** 2, a), 2 * a)


@in_torch
def test_the_polar_factors_have_no_derivative_below_full_rank(front):
    assert_refused(front, lambda x: verla.polar(x).U, np.array([[3.0, 4], [0, 0]]), "lacks full rank")


@in_torch
def test_a_consistent_system_loses_no_more_digits_than_its_condition(front):
    """A⁺·A·y is y. The explicit product A·A⁺ would leave an error of ε times the cube of the condition."""
    u, _, vh = np.linalg.svd(gaussian((6, 3)), full_matrices=False)
    a, y = product(u, np.array([1, 1e-2, 1e-4]), vh), front.make(vh[0])
    got = gradient(front, "grad", lambda x: weighted(verla.pinv(x) @ (x @ y)), a)
    assert abs(got).max() < 30 * 1e8 * np.finfo(float).eps


@every_front
def test_a_tiny_or_huge_matrix_has_the_same_derivatives(front):
    scales = np.array([1, 2.0**-110, 2.0**110], "float32")[:, None, None]
    start, step = (front.make(gaussian((3, 2), "float32", seed) * scales) for seed in (0, 1))

    def loss(t):
        a = start + t[:, None, None] * step
        return verla.polar(a).U[:, 1, 1] + (verla.pinv(a) @ step)[:, 0, 0] + verla.cond(a)

    with front.full_products():
        got = front.read(front.at_once(front.grad(loss))(front.make(np.zeros(3, "float32"))))
    assert got == pytest.approx([got[0]] * 3, rel=1e-4)


@every_front
def test_what_is_built_on_the_values_compiles_and_maps(front):
    def results(x):
        *_, discarded = verla.truncated_svd(x, 1)
        return discarded, verla.matrix_rank(x), verla.cond(x), verla.cond(x, 1), verla.lstsq(x, x, -1).singular_values

    a = gaussian((2, 3, 3), "complex128")
    with jax.numpy_rank_promotion("raise"), jax.numpy_dtype_promotion("strict"):
        found = front.compiled(front.vmap(results))(front.make(a))
    for got, expected in zip(found, results(a), strict=True):
        assert_close(front.read(got).astype(float), expected)


def test_a_cutoff_needs_the_values_beforehand():
    with pytest.raises(TypeError, match="pass k"):
        jax.jit(lambda x: verla.truncated_svd(x, cutoff=0.1))(np.eye(2))


def test_the_values_that_only_an_operator_shows_have_no_derivative():
    a = torch.eye(2, requires_grad=True)
    verla.polar(a)
    with pytest.raises(NotImplementedError, match="use svdvals"):
        torch.ops.verla.polar(a)[2].sum().backward()


@in_torch
def test_the_operators_keep_their_declarations(front):
    a = front.make(gaussian((4, 3), "complex128")).requires_grad_()
    verla.svd(a)
    operators, tests = torch.ops.verla, ("test_schema", "test_autograd_registration", "test_faketensor")
    for operator, arguments in [(operators.svd, (a,)), (operators.svd_ex, (a.mT.detach(),)), (operators.polar, (a,))]:
        assert set(torch.library.opcheck(operator.default, arguments, test_utils=tests).values()) == {"SUCCESS"}


@in_torch
@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (0, 3, 3)], ids=str)
def test_empty_operands(front, shape):
    a = front.make(np.ones(shape))
    for routine in (verla.svd, verla.polar, lambda x: verla.svd(x, k=1), lambda x: [verla.pinv(x)]):
        for mode in (front.grad, front.jvp):
            assert not front.read(mode(lambda x: sum(y.sum() for y in routine(x)))(a)).any()  # noqa: B023
