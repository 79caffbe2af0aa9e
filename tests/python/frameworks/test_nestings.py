"""Every nesting of forward and reverse mode, up to third order, in PyTorch and JAX, against differences.

Those are taken in 120 digits. A derivative is right or NaN, and an easy case is never NaN. The cases make one batch, so
none may spoil another.
"""

import functools
import itertools
from typing import NamedTuple

import mpmath
import numpy as np
import pytest
import verla
from derivative_support import label, nestings
from support import DTYPES, adjoint, gaussian, hermitian

WEIGHTS = gaussian((3, 3), "complex128", seed=7)


def over(*problems, jax_order):
    """Every nesting of each. JAX has the same rules but takes seconds to compile one, so it gets only the first."""
    rows = [
        (front, modes, *problem)
        for problem in problems
        for front, modes in nestings(3)
        if front.is_torch or (problem is problems[0] and len(modes) <= jax_order)
    ]
    return pytest.mark.parametrize(("front", "modes", "dtype", "shape"), rows, ids=label)


class Case(NamedTuple):
    """The matrices a + t·direction, at t = 0."""

    a: np.ndarray
    direction: np.ndarray
    easy: bool
    shift: float = 0


def closenesses(dtype):
    """From a tenth down to ε, and 0."""
    return [*np.geomspace(0.1, np.finfo(dtype).eps, 12), 0]


def eigh_cases(dtype):
    seeds = itertools.count()

    def case(spectrum, easy, turned=True, shift=0):
        basis = np.linalg.qr(gaussian((3, 3), dtype, next(seeds)))[0] if turned else np.eye(3)
        a = ((basis * spectrum) @ adjoint(basis)).astype(dtype)
        return Case((a + adjoint(a)) / 2, hermitian((3, 3), dtype, next(seeds)), easy, shift)

    cases = [case([1, 2, 4], True), case([-3, 0, 2], True, shift=4), case([1, 4, 1e6], True, turned=False)]
    cases += [case([1e-3, 1, 1e3], True, turned=False), case([2, 2, 2], False), case([2, 2, 2], False, turned=False)]
    for gap in closenesses(dtype):
        cases += [case([1, 1 + gap, 3], False), case([0, gap, 1], False, shift=1)]
        cases += [case([1, 3 - gap, 3], False, turned=False)]
    return cases


def eigh_losses(w, v, shift, weights):
    """Of the eigenvalues; of a matrix function; and of one vector. For arrays of any kind."""
    roots = (w + shift) ** 0.5
    function = (v * roots[..., None, :]) @ v.conj().swapaxes(-1, -2)
    projector = v[..., :, 1, None] * v[..., None, :, 1].conj()
    return roots.sum(-1), (function * weights).sum((-2, -1)), (projector * weights).sum((-2, -1))


def exact_eigh(a):
    w, v = mpmath.eighe(mpmath.matrix(a.tolist()))
    return np.array(list(w)), np.array(v.tolist())


def qr_cases(dtype, shape):
    seeds = itertools.count()

    def case(easy, distance=None, scales=1):
        a, direction = (gaussian(shape, dtype, next(seeds)) for _ in range(2))
        a += 3 * np.eye(*shape, dtype=dtype)
        if distance is not None:
            a[:, 1] = a[:, 0] / 3 + distance * a[:, 1]
        return Case((a * scales).astype(dtype), (direction * scales).astype(dtype), easy)

    scales = np.geomspace(1, 1e-8, shape[1])
    cases = [case(True), case(True), case(True, scales=scales)]
    cases += [case(False, scales=scales[::-1])]
    return cases + [case(False, distance) for distance in closenesses(dtype)]


def qr_losses(q, r, _shift, weights):
    """Of R, and of the product, which are smooth at a dependent column; and of one column of Q."""
    projector = q[..., :, 1, None] * q[..., None, :, 1].conj()
    m, n = q.shape[-2], r.shape[-1]
    return tuple(x.sum((-2, -1)) for x in (r * r.conj(), (q @ r) ** 3 * weights[:m, :n], projector * weights[:m, :m]))


def exact_qr(a):
    """Gram–Schmidt, which loses fewer digits than there are to spare."""
    q = a[:, : min(a.shape)].copy()
    for j in range(q.shape[1]):
        q[:, j] -= q[:, :j] @ (adjoint(q[:, :j]) @ q[:, j]) if j else 0
        q[:, j] /= mpmath.norm(list(q[:, j]))
    return q, adjoint(q) @ a


def lstsq_cases(dtype, shape):
    """The matrices [A b], where A has that shape. Its columns, or if it is wide its rows, come to be dependent."""
    rows, columns = shape
    cases = qr_cases(dtype, (max(shape), min(shape)))
    del cases[2:4]

    def joined(a, seed):
        return np.hstack([a if rows >= columns else a.T, gaussian((rows, 1), dtype, seed)])

    return [Case(joined(a, 2 * k), joined(d, 2 * k + 1), easy) for k, (a, d, easy, _) in enumerate(cases)]


def lstsq_losses(x, residuals, _shift, weights):
    return ((x * x * weights[: x.shape[-2], :1]).sum((-2, -1)) + residuals.sum(-1),)


def lstsq_of(joined):
    return verla.lstsq_ex(joined[..., :-1], joined[..., -1:])


def exact_lstsq(joined):
    a, b = mpmath.matrix(joined[:, :-1].tolist()), mpmath.matrix(joined[:, -1].tolist())
    with mpmath.workdps(300):  # the normal equations square a condition of 10²⁸
        x = (a.H * a) ** -1 * a.H * b if a.rows >= a.cols else a.H * (a * a.H) ** -1 * b
        return np.array(x.tolist()), np.array([mpmath.norm(b - a * x) ** 2])


def with_spectra(dtype, shape, easy, others):
    """Matrices with these singular values, or the last of them. Each has random vectors, and then is diagonal."""
    seeds, order = itertools.count(), min(shape)

    def case(spectrum, is_easy, turned):
        u, v = (np.linalg.qr(gaussian((n, n), dtype, next(seeds)))[0] if turned else np.eye(n) for n in shape)
        a = (u[:, :order] * spectrum[-order:]) @ v[:order]
        return Case(a.astype(dtype), gaussian(shape, dtype, next(seeds)), is_easy)

    return [case(spectrum, spectrum in easy, turned) for spectrum in easy + others for turned in (True, False)]


def svd_cases(dtype, shape):
    gaps = closenesses(dtype)[::2]
    return with_spectra(dtype, shape, [[4, 2, 1]], [[3, 1, gap] for gap in gaps] + [[3, 1 + gap, 1] for gap in gaps])


def svd_of(a):
    u, s, vh, _ = verla.svd_ex(a, full_matrices=False)
    return s, (u, vh)


def exact_svd(a):
    u, s, vh = mpmath.svd_c(mpmath.matrix(a.tolist()))
    return np.array(list(s)), (np.array(u.tolist()), np.array(vh.tolist()))


def weighed(x, weights):
    return (x * weights[: x.shape[-2], : x.shape[-1]]).sum((-2, -1))


def svd_losses(s, vectors, _shift, weights):
    """Of the values; of a matrix function and the last pair; and of the last right vector alone."""
    u, vh = vectors
    function = (u * (s**3 / 9)[..., None, :]) @ vh + u[..., -1:] @ vh[..., -1:, :]
    projector = vh[..., -1, :, None].conj() * vh[..., -1:, :]
    return ((1 + s * s) ** 0.5).sum(-1), weighed(function, weights), weighed(projector, weights)


def inverse_cases(dtype, shape):
    """Ties are easy, and the least value comes near to zero."""
    return with_spectra(dtype, shape, [[3, 2, 1], [2, 2, 2]], [[1, 1, gap] for gap in closenesses(dtype)[:-1:2]])


def exact_polar(a):
    _, (u, vh) = exact_svd(a)
    return u @ vh, adjoint(u @ vh) @ a


def polar_losses(q, p, _shift, weights):
    return (weighed(q * q, weights) + weighed(p * p, weights),)


def cut_cases(dtype, shape):
    """For a cut-off of 1. Ties on either side of it are easy, as is a lower rank, and the gap across it closes."""
    closing = [[3, 1 + gap, 1 - gap] for gap in closenesses(dtype)[:-3:2]]
    return with_spectra(dtype, shape, [[2, 2, 0.5], [2, 0.5, 0.5], [2, 0, 0]], closing)


def pseudo_inverse(cut):
    """The routine, the exact one and the losses, for that absolute cut-off."""

    def exact(a):
        s, (u, vh) = exact_svd(a)
        return adjoint((u * [1 / x if x > cut else 0 for x in s]) @ vh), None

    return (
        functools.partial(verla.pinv_ex, rtol=0, atol=cut),
        exact,
        lambda x, _rank, _shift, weights: (weighed(x * x, weights),),
    )


ROUTINES = {
    "eigh": (lambda dtype, _: eigh_cases(dtype), verla.eigh_ex, exact_eigh, eigh_losses),
    "qr": (qr_cases, verla.qr_ex, exact_qr, qr_losses),
    "lstsq": (lstsq_cases, lstsq_of, exact_lstsq, lstsq_losses),
    "svd": (svd_cases, svd_of, exact_svd, svd_losses),
    "polar": (inverse_cases, verla.polar_ex, exact_polar, polar_losses),
    "pinv": (inverse_cases, *pseudo_inverse(0)),
    "cut pinv": (cut_cases, *pseudo_inverse(1)),
}


def differences(case, factor, losses):
    """The first three derivatives of each loss."""
    with mpmath.workdps(120):
        exact = np.vectorize(lambda x: mpmath.mpc(complex(x)), otypes=[object])
        a, direction, h = exact(case.a), exact(case.direction), mpmath.mpf(10) ** -28
        f = {
            k: np.array([x.real for x in losses(*factor(a + direction * (k * h)), case.shift, exact(WEIGHTS))])
            for k in (-3, -1, 1, 3)
        }
        first, second = (f[1] - f[-1]) / (2 * h), (f[3] - f[1] - f[-1] + f[-3]) / (8 * h**2)
        return np.array([first, second, (f[3] - 3 * f[1] + 3 * f[-1] - f[-3]) / (8 * h**3)]).astype(float)


@functools.cache
def problem(name, dtype, shape):
    """The cases, and their derivatives by order, loss and case."""
    make_cases, _, *exact = ROUTINES[name]
    cases = make_cases(dtype, shape)
    return cases, np.stack([differences(case, *exact) for case in cases], -1)


def assert_right_or_refused(front, modes, name, dtype, shape):
    """Returns where each loss's derivative was refused."""
    (cases, derivatives), (_, routine, _, losses) = problem(name, dtype, shape), ROUTINES[name]
    a, direction, easy, shift = map(np.array, zip(*cases, strict=True))
    weights, single = (WEIGHTS if np.iscomplexobj(a) else WEIGHTS.real).astype(dtype), a.real.dtype == "float32"
    a, direction, weights, shift = map(front.make, (a, direction, weights, shift.astype(a.real.dtype)[:, None]))

    def loss(which, t):
        return losses(*routine(a + t[:, None, None] * direction)[:2], shift, weights)[which].real

    def derivatives_of_each(t):
        return [front.nest(modes, functools.partial(loss, which))(t) for which in range(derivatives.shape[1])]

    with front.full_products():
        found = [*map(front.read, front.at_once(derivatives_of_each)(0 * shift[:, 0]))]
    for which, (got, expected) in enumerate(zip(found, derivatives[len(modes) - 1], strict=True)):
        # Entries, directions and weights are of size 1 at the least, and so are the terms of a derivative.
        error = abs(got - expected) / abs(expected).clip(min=10)
        assert (error[easy] <= (1e-3 if single else 1e-11)).all(), (which, error[easy])
        assert ((error <= (3e-2 if single else 3e-6)) | np.isnan(got)).all(), (which, error)
    return np.isnan(found)


@over(*((dtype, None) for dtype in DTYPES), jax_order=3)
def test_eigh(front, modes, dtype, shape):
    of_values, of_function, _ = assert_right_or_refused(front, modes, "eigh", dtype, shape)
    assert of_values.any() == (len(modes) > 1)
    assert of_function[-3:].all()


@over(("complex64", (2, 3)), ("float32", (3, 2)), ("float64", (2, 3)), ("complex128", (3, 3)), jax_order=2)
def test_qr(front, modes, dtype, shape):
    assert all(refused[-1] for refused in assert_right_or_refused(front, modes, "qr", dtype, shape))


@over(("float32", (3, 2)), ("complex128", (2, 3)), jax_order=2)
def test_lstsq(front, modes, dtype, shape):
    assert all(refused[-1] for refused in assert_right_or_refused(front, modes, "lstsq", dtype, shape))


@over(("complex64", (3, 2)), ("float64", (2, 3)), jax_order=1)
def test_svd(front, modes, dtype, shape):
    of_values, of_pairs, of_right = assert_right_or_refused(front, modes, "svd", dtype, shape)
    assert of_values.any() == (len(modes) > 1)
    assert of_pairs[-2:].all()
    assert of_right[-2:].all()


@over(("float32", (3, 2)), ("complex128", (2, 3)), jax_order=0)
def test_polar(front, modes, dtype, shape):
    assert assert_right_or_refused(front, modes, "polar", dtype, shape)[0, -1]


@over(("float32", (2, 3)), jax_order=0)
def test_pinv(front, modes, dtype, shape):
    assert assert_right_or_refused(front, modes, "pinv", dtype, shape)[0, -1]


@over(("complex128", (3, 3)), jax_order=0)
def test_pinv_with_a_cut_off(front, modes, dtype, shape):
    assert assert_right_or_refused(front, modes, "cut pinv", dtype, shape)[0, -1]
