"""Derivatives of matrix functions where eigenvalues repeat, or nearly, and those that are refused."""

import mpmath
import numpy as np
import pytest
import verla
from derivative_support import FRONTS, weighted
from support import assert_close, gaussian

every_front = pytest.mark.parametrize("front", FRONTS, ids=str)
every_mode = pytest.mark.parametrize("mode", ["jvp", "grad"])
X, J = np.array([[0.0, 1], [1, 0]]), np.ones((2, 2))


def module(x):
    return __import__("torch") if "torch" in type(x).__module__ else x.__array_namespace__()


def along(front, modes, loss, start, direction):
    """A derivative of loss(start + t·direction) at 0."""
    start, direction = front.make(start), front.make(direction)
    path = front.nest(modes, lambda t: loss(start + t * direction))
    return front.read(front.at_once(path)(front.make(np.zeros((), np.asarray(front.read(start)).real.dtype))))


FUNCTIONS = {
    "log": (verla.logmh, mpmath.log),
    "inverse-root": (lambda a: verla.powmh(a, -0.5), lambda x: 1 / mpmath.sqrt(x)),
    "exp": (verla.expmh, mpmath.exp),
    "own": (lambda a: verla.funmh(a, lambda w: module(w).exp(1j * w)), mpmath.expj),
}


def exact_derivative(f, start, direction, order):
    """Of `weighted`, from a difference in 80 digits."""
    weights = np.exp(1j * np.arange(start.size)).reshape(start.shape)

    def loss(t):
        w, v = mpmath.eighe(mpmath.matrix(start) + t * mpmath.matrix(direction))
        x = v * mpmath.diag([f(y) for y in w]) * v.H
        return sum(x[i] * complex(weights[i]) for i in np.ndindex(start.shape)).real

    with mpmath.workdps(80):
        return float(mpmath.diff(loss, 0, order, h=mpmath.mpf(10) ** -15))


def hermitian(n, seed):
    g = gaussian((n, n), "complex128", seed)
    return g + g.conj().T


def with_spectrum(values):
    q = np.linalg.qr(gaussian((len(values),) * 2, "complex128", 1))[0]
    a = q * values @ q.conj().T
    return (a + a.conj().T) / 2


@every_front
def test_the_gradients_at_a_multiple_of_the_identity(front):
    a = front.make(4 * np.eye(2))
    for f, expected in ((verla.logmh, J / 4), (verla.sqrtmh, J / 4), (FUNCTIONS["inverse-root"][0], -J / 16)):
        assert_close(front.read(front.at_once(front.grad(f))(a)), expected)


@every_front
@pytest.mark.parametrize("modes", [("jvp", "jvp"), ("jvp", "grad"), ("grad", "jvp"), ("grad", "grad")], ids="-".join)
def test_the_second_derivative_of_a_trace_at_a_tie(front, modes):
    assert_close(along(front, modes, lambda a: verla.logmh(a).diagonal().sum(), 2 * np.eye(2), X), -1 / 2)


@every_front
@pytest.mark.parametrize("name", FUNCTIONS)
def test_gaps_of_every_width_lose_no_digits(front, name):
    ours, f = FUNCTIONS[name]
    start, direction = with_spectrum(2 + np.array([0, 0, 1e-15, 1e-9, 1e-5, 2e-3, 0.24, 3])), hermitian(8, 2)
    nestings = [("jvp",), ("grad",)] + [("grad", "jvp")] * (name != "own")
    for modes in nestings + [("jvp", "grad", "grad")] * (front.is_torch and name != "own"):
        got = along(front, modes, lambda a: weighted(ours(a)), start, direction)
        assert got == pytest.approx(exact_derivative(f, start, direction, len(modes)), rel=1e-11)


@every_front
@every_mode
def test_ties_on_both_sides_of_a_cut_off(front, mode):
    start, direction = with_spectrum([-2, -2, 0, 0, 1e-3, 3]), hermitian(6, 3)
    got = along(front, (mode,), lambda a: weighted(verla.pinvh(a, rtol=0.1)), start, direction)
    assert got == pytest.approx(exact_derivative(lambda x: 1 / x if abs(x) > 1 else 0, start, direction, 1), rel=1e-12)
    start = with_spectrum([-0.1, -0.1, 0, 2, 2, 3])  # what is cut off need not be in the domain
    got = along(front, (mode,), lambda a: weighted(verla.sqrtmh(a, atol=1)), start, direction)
    assert got == pytest.approx(exact_derivative(lambda x: x**0.5 if x > 1 else 0, start, direction, 1), rel=1e-12)


@every_front
@every_mode
def test_a_function_of_ones_own_may_jump_and_have_parameters(front, mode):
    start, direction = with_spectrum([-1, -1, 1e-4, 2]), hermitian(4, 4)
    got = along(front, (mode,), lambda a: weighted(verla.funmh(a, lambda w: w > 0)), start, direction)
    assert got == pytest.approx(exact_derivative(lambda x: int(x > 0), start, direction, 1), rel=1e-12)
    a = front.make(2 * np.eye(2))
    assert_close(along(front, (mode,), lambda p: verla.funmh(a, lambda w: w**p).sum(), 3.0, 1.0), 16 * np.log(2))


def test_the_second_derivative_of_ones_own_function_needs_gaps():
    front, direction = FRONTS[0], hermitian(3, 5)
    ours, f = FUNCTIONS["own"]
    start = with_spectrum([-1, 0.5, 2])
    got = along(front, ("grad", "grad"), lambda a: weighted(ours(a)), start, direction)
    assert got == pytest.approx(exact_derivative(f, start, direction, 2), rel=1e-11)
    with pytest.raises(verla.LinAlgError, match="repeated"):
        along(front, ("grad", "grad"), lambda a: weighted(ours(a)), np.eye(3) + 0j, direction)


@every_front
@pytest.mark.parametrize("scale", [2.0**-100, 2.0**100])
def test_the_ends_of_the_range_keep_their_tangents(front, scale):
    start, direction = (np.float32(scale) * x.astype("float32") for x in (4 * np.eye(2), X))
    got = along(front, ("jvp",), lambda a: verla.powmh(a, -0.5)[0, 1], start, direction)
    assert got == pytest.approx(-(scale**-0.5) / 16, rel=1e-5, abs=0)


@every_front
@every_mode
def test_a_root_has_no_derivative_at_zero_unless_that_is_cut_off(front, mode):
    with pytest.raises(Exception, match="too near to zero"):
        along(front, (mode,), lambda a: verla.sqrtmh(a).sum(), J, J)
    with pytest.raises(Exception, match="has no slope"):
        along(front, (mode,), lambda a: verla.funmh(a, lambda w: w**0.5).sum(), J, J)
    assert np.isnan(along(front, (mode,), lambda a: verla.sqrtmh_ex(a).matrix.sum(), J, J))
    assert_close(along(front, (mode,), lambda a: verla.sqrtmh(a, rtol=1e-9).sum(), J, J), 2**0.5)
    assert_close(along(front, (mode,), lambda a: verla.powmh(a, 2).sum(), J, J), 16)


@every_front
def test_the_refusal_of_a_tied_vector_names_the_functions(front):
    with pytest.raises(verla.LinAlgError, match=r"powmh, sqrtmh, logmh, expmh, pinvh or funmh"):
        front.grad(lambda a: verla.eigh(a).eigenvectors[0, 1] * 1.0)(front.make(np.eye(2)))


@every_front
def test_ones_own_function_is_mapped_and_compiled(front):
    a = np.stack([np.eye(2), 2 * np.eye(2) + X])
    gradient = front.compiled(front.vmap(front.grad(lambda x: verla.funmh(x, lambda w: w * w))))
    assert_close(front.read(gradient(front.make(a))), a @ J + J @ a)
    assert front.grad(lambda x: verla.funmh(x, abs))(front.make(a[:0])).shape == (0, 2, 2)


def test_ones_own_function_takes_a_dask_batch():
    import dask.array as da

    a = np.stack([np.eye(2), 2 * np.eye(2) + X, J])
    assert_close(verla.funmh(da.from_array(a, 2), np.square).compute(), a @ a)
