"""PyTorch and JAX refuse the same derivatives, and give the same ones beside them."""

import jax
import numpy as np
import pytest
import verla
from derivative_support import FRONTS, weighted
from support import assert_close, gaussian, hermitian

pytestmark = pytest.mark.parametrize("front", FRONTS, ids=str)


def assert_refused(front, loss, a, cause):
    """Eagerly, and compiled."""
    with pytest.raises(verla.LinAlgError, match=cause) as eager:
        front.grad(loss)(front.make(a))
    with pytest.raises(verla.LinAlgError if front.is_torch else jax.errors.JaxRuntimeError) as compiled:
        front.read(front.compiled(front.grad(loss))(front.make(a)))
    assert str(eager.value) in str(compiled.value)


def test_a_tie_is_judged_by_the_results_that_the_loss_uses(front):
    a = 1 + np.eye(3)

    def of_values(a):
        return (verla.eigh(a).eigenvalues ** 2).sum()

    for gradient in (front.grad(of_values), front.compiled(front.grad(of_values))):
        assert_close(front.read(gradient(front.make(a))), 2 * a)
    batch = np.stack([hermitian((3, 3)), a])
    assert_refused(front, lambda a: 0 * verla.eigh(a)[1], batch, r"is repeated.*\(at batch index \(1,\)\)")


@pytest.mark.parametrize("small", [1e-15, 1e-12, 1e-5])
def test_forward_mode_through_two_tiny_eigenvalues_is_right_or_nan(front, small):
    def exponential(a):
        w, v = verla.eigh(a)
        return (v * (1 + w + w * w / 2)) @ v.T

    a = np.diag([small, 2.3 * small, 1])
    got = front.read(front.jvp(exponential)(front.make(a)))
    square = front.read(front.jvp(lambda a: (a + a.T) / 2 + (a + a.T) @ (a + a.T) / 8)(front.make(a)))
    assert np.allclose(got, square, rtol=1e-6) or (small < 1e-9 and np.isnan(got).all())


def test_a_subset_has_a_derivative_beside_a_tie_and_none_across_it(front):
    a = 1 + np.eye(3)
    for subset in ({"subset_by_index": [2, 2]}, {"subset_by_value": [2, 5]}):
        gradient = front.grad(lambda a: verla.eigh(a, **subset)[1][0, 0] ** 2)(front.make(a))  # noqa: B023
        assert_close(front.read(gradient), np.array([[4, 1, 1], [1, -2, -2], [1, -2, -2]]) / 27)
    assert_refused(front, lambda a: verla.eigvalsh(a, subset_by_index=[1, 2]), a, "only a part")


@pytest.mark.parametrize("shape", [(5, 3), (3, 3), (3, 5)], ids=str)
def test_least_squares_has_no_derivative_below_full_rank(front, shape):
    a = gaussian((shape[0], 2)) @ gaussian((2, shape[1]), seed=1)
    b = front.make(gaussian(shape[:1], seed=2))
    assert_refused(front, lambda a: verla.lstsq(a, b).solution, a, "lacks full rank")
    with pytest.raises(verla.LinAlgError, match="lacks full rank"):  # the cut-off drops a column that QR would keep
        front.jvp(lambda a: verla.lstsq(a, b, 0.5).solution)(front.make(a + 1e-3 * gaussian(shape, seed=3)))


def test_least_squares_takes_columns_on_their_own_scales(front):
    a, b, scales = gaussian((5, 3)), front.make(gaussian((5,), seed=1)), np.array([1e-100, 1, 1e100])
    expected = front.read(front.grad(lambda a: verla.lstsq(a, b).solution)(front.make(a)))
    got = front.grad(lambda a: verla.lstsq(a, b).solution * front.make(scales))(front.make(a * scales))
    assert_close(front.read(got) * scales, expected)


def test_the_packed_form_has_no_derivative_where_tau_jumps(front):
    assert_refused(front, lambda a: verla.lapack.geqrf(a)[1], np.triu(gaussian((4, 3))), "already reduced")


def test_a_dependent_column_is_refused(front):
    for routine in (verla.qr, verla.pivoted_qr):
        assert_refused(front, lambda a: routine(a).R, np.ones((3, 2)), "depends on those before")  # noqa: B023


def test_a_coefficient_that_is_differentiated_is_refused(front):
    a = front.make(np.eye(2))
    for loss in (lambda t: verla.blas.gemm(a, a, alpha=t), lambda t: verla.blas.gemm(a, a, a, beta=t)):
        with pytest.raises(NotImplementedError if front.is_torch else TypeError, match="cannot be traced"):
            front.grad(loss)(front.make(2.0))


@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (0, 3, 3)], ids=str)
def test_empty_operands(front, shape):
    a, b = front.make(np.ones(shape)), np.ones((*shape[:-1], 2))
    for routine in (verla.qr, verla.pivoted_qr, verla.lapack.geqrf, lambda a: [verla.blas.gemm(a, a.mT)]):
        assert front.grad(lambda a: routine(a)[0])(a).shape == shape  # noqa: B023
    assert_close(front.read(front.grad(lambda b: verla.lstsq(a, b).residuals)(front.make(b))), 2 * b)


def test_the_scale_of_the_matrix_changes_no_second_derivative(front):
    scales = np.array([1, 2.0**-100, 2.0**100], "float32")[:, None, None]
    start, step = (front.make(hermitian((3, 3), "float32", seed) * scales) for seed in (0, 1))

    def loss(t):
        a = start + t[:, None, None] * step
        return verla.eigh(a)[1][:, 0, 1] ** 2 + verla.qr(a).Q[:, 1, 1] + verla.lstsq(a, step).solution[:, 0, 0]

    second = front.grad(front.jvp(loss))
    with front.full_products():  # XLA rearranges quotients only where it sees the whole
        got = front.read((second if front.is_torch else jax.jit(second))(front.make(np.zeros(3, "float32"))))
    assert got == pytest.approx([got[0]] * 3, rel=1e-4)


def test_a_tiny_gradient_at_a_tiny_matrix_does_not_underflow(front):
    a, tiny = gaussian((4, 3), "float32"), 2.0**-90
    expected = front.read(front.grad(lambda a: weighted(verla.qr(a).R))(front.make(a)))
    with front.full_products():
        got = front.grad(lambda a: tiny * weighted(verla.qr(a).R))(front.make(a * tiny))
    assert_close(front.read(got) / tiny, expected)
