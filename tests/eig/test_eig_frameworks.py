"""Derivatives of general eigenproblems: with their phases, in real types, and where they are refused."""

import functools
import itertools

import dask.array as da
import numpy as np
import pytest
import verla
from derivative_support import FRONTS, label, nestings, weighted
from support import assert_close, gaussian

every_front = pytest.mark.parametrize("front", FRONTS, ids=str)
IN_TORCH = [front for front in FRONTS if front.is_torch]
in_torch = pytest.mark.parametrize("front", IN_TORCH, ids=str)

ROUTINES = {
    "eig": functools.partial(verla.eig, left=True, conditions=True),
    "conditions": lambda a: [verla.eig(a, conditions=True).conditions],
    "schur": verla.schur,
    "complex_schur": functools.partial(verla.schur, output="complex"),
    "sorted_schur": lambda a: verla.schur(a, sort="lhp")[:2],
    "hessenberg": functools.partial(verla.hessenberg, calc_q=True),
}


def loss_of(routine):
    """It depends on the phases too."""
    return lambda a: sum(weighted(x * x) for x in routine(a))


def path_and_differences(front, name, dtype):
    start, direction = (front.make(gaussian((5, 5), dtype, seed)) for seed in (3, 9))

    def results(t):
        return ROUTINES[name](start + t * direction)

    def entries(t):
        return np.concatenate([front.read(x).ravel() for x in results(t)])

    def path(t):
        return loss_of(results)(t)

    # The order and the signs may jump between neighbours, so the fit takes only points that have those of the start.
    h, at_start = 2e-3, entries(0.0)
    near = (step for step in np.cos(np.arange(1000.0)).tolist() if abs(entries(step * h) - at_start).max() < 0.1)
    steps = list(itertools.islice(near, 16))
    values = [front.read(path(step * h) - path(0.0)) for step in steps]
    _, first, second, *_ = np.polynomial.polynomial.polyfit(steps, values, 6)
    return path, [first / h, 2 * second / h**2]


@in_torch
@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("name", ROUTINES)
def test_every_nesting_agrees_with_differences(front, name, dtype):
    path, expected = path_and_differences(front, name, dtype)
    for modes in (modes for each, modes in nestings(2) if each == front):
        got = front.read(front.nest(modes, path)(front.make(0.0)))
        assert got == pytest.approx(expected[len(modes) - 1], rel=1e-6), label(modes)


@pytest.mark.parametrize("front", [front for front in FRONTS if not front.is_torch], ids=str)
def test_jax_differentiates_a_real_sorted_form(front):
    path, expected = path_and_differences(front, "sorted_schur", "float64")
    got = [front.read(front.at_once(mode(path))(front.make(0.0))) for mode in (front.jvp, front.grad)]
    assert got == pytest.approx([expected[0]] * 2, rel=1e-6)


@every_front
@pytest.mark.parametrize("modes", [("grad",), ("jvp", "jvp")], ids=label)
def test_the_top_eigenvalue_is_a_root(front, modes):
    fixed, moving = front.make([[0.0, 1], [0, 0]]), front.make([[0.0, 0], [1, 0]])
    derivative = front.at_once(front.nest(modes, lambda t: verla.eigvals(fixed + t * moving).real.max()))
    assert front.read(derivative(front.make(4.0))) == pytest.approx([1 / 4, -1 / 32][len(modes) - 1], rel=1e-13)


def assert_refused(front, loss, a, cause):
    a, direction = front.make(a), front.make(gaussian(a.shape, a.dtype))
    with pytest.raises(verla.LinAlgError, match=cause):
        front.grad(loss)(a)
    tangent = front.at_once(front.jvp(lambda t: loss(a + t * direction)))
    assert np.isnan(front.read(tangent(front.make(np.zeros((), "float32")))))


def similar_to(t, dtype="float64"):
    x = np.eye(len(t)) + gaussian((len(t), len(t))) / 4
    return (x @ t @ np.linalg.inv(x)).astype(dtype)


@every_front
def test_a_tie_has_a_gradient_only_if_the_loss_treats_its_values_alike(front):
    a = similar_to(np.diag([2.0, 2, 5]))
    gradient = front.at_once(front.grad(lambda x: (verla.eigvals(x) ** 2).sum().real))
    assert_close(front.read(gradient(front.make(a))), 2 * a.T)
    assert_refused(front, lambda x: weighted(verla.eigvals(x)), a, "eigvals: no trustworthy derivative.*tells apart")


@in_torch
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_what_has_no_derivative_is_refused(front, dtype):
    tie, jordan = np.diag([2, 2, 5]).astype(dtype), np.array([[2, 1, 0], [0, 2, 0], [0, 0, 5]], dtype)
    for a in (tie, similar_to(tie, dtype)):
        assert_refused(front, loss_of(verla.eig), a, "eig: no trustworthy derivative")
    for a in (jordan, similar_to(jordan, dtype)):
        assert_refused(front, lambda x: weighted(verla.eigvals(x)), a, "defective")
    for a in (tie, similar_to(tie, dtype), jordan, np.array([[1, -2], [2, 1]], dtype)):
        assert_refused(front, loss_of(verla.schur), a, "schur: no trustworthy derivative")
    for a in (tie, similar_to(np.diag([2, 2, 2, 5]), dtype)):
        assert_refused(front, loss_of(ROUTINES["hessenberg"]), a, "hessenberg: no trustworthy derivative")


@in_torch
def test_the_top_value_has_a_gradient_beside_a_tie(front):
    gradient = front.grad(lambda x: verla.eigvals(x).real.max())(front.make(np.ones((4, 4))))
    assert_close(front.read(gradient), np.full((4, 4), 1 / 4))


@in_torch
@pytest.mark.parametrize("name", ["eig", "schur", "hessenberg"])
def test_single_precision_is_right_or_refused_as_a_gap_closes(front, name):
    """The loss is ‖A‖², or for eig a product with A², from the factors. So its gradient is known."""

    def loss(x):
        first, second = ROUTINES[name](x)[:2]
        rebuilt = (second * first) @ second.inverse() if name == "eig" else second @ first @ second.mH
        return (rebuilt.real**2).sum() / 2

    forms = [np.diag([2, 2 + gap, 2 - gap, 5]) + np.diag([gap**0.5, 0, 1], 1) for gap in 4.0 ** -np.arange(13)]
    given = 0
    for a in [*(similar_to(t, "float32") for t in forms), *np.float32(forms)]:
        try:
            gradient = front.read(front.grad(loss)(front.make(a)))
        except verla.LinAlgError:
            continue
        given += 1
        assert np.linalg.norm(gradient - a) < 1e-2 * np.linalg.norm(a)
    assert 2 <= given < 26


@in_torch
@pytest.mark.parametrize("name", ["eig", "schur", "hessenberg"])
@pytest.mark.parametrize("scale", [2.0**-100, 2.0**100])
def test_no_step_leaves_the_range(front, name, scale):
    a, gradient = gaussian((4, 4), "float32"), front.grad(loss_of(lambda x: ROUTINES[name](x)[1:2]))
    assert_close(front.read(gradient(front.make(a * scale))) * scale, front.read(gradient(front.make(a))))


@every_front
def test_a_sorted_form_is_compiled_and_mapped(front):
    a = gaussian((3, 4, 4))
    t, z, count = front.read_all(front.compiled(front.vmap(lambda x: verla.schur(x, sort="iuc")))(front.make(a)))
    assert_close(z @ t @ z.mT, a)
    assert count.tolist() == (abs(np.linalg.eigvals(a)) <= 1).sum(-1).tolist()


def test_dask_sorts_each_block():
    a = gaussian((5, 4, 4))
    options = {"output": "complex", "sort": lambda w: w.imag > 0.1}
    for lazy, expected in zip(verla.schur(da.from_array(a, 2), **options), verla.schur(a, **options), strict=True):
        np.testing.assert_array_equal(lazy.compute(), expected, strict=True)
