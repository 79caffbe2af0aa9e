"""Derivatives of eigh and QR at hard inputs and under hard settings: each is right, or refused."""

import contextlib
import itertools

import numpy as np
import pytest
import torch
import verla
from support import gaussian, hermitian
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing import assert_close
from torch_support import (
    DEVICES,
    backward,
    compiled,
    dual,
    grad,
    gradient,
    is_refused,
    jvp,
    matrix_function,
    name_of,
    nest,
)

pytestmark = pytest.mark.parametrize("device", DEVICES)

SECOND_ORDER = [*itertools.product((jvp, grad), repeat=2), (backward, backward), (dual, backward), (backward, dual)]
SECOND_ORDER += itertools.product((torch.func.jacfwd, torch.func.jacrev), repeat=2)


def tensor(values, device, dtype="float64"):
    return torch.tensor(np.asarray(values, dtype), device=device)


def with_spectrum(spectrum, device, dtype="float64"):
    basis = np.linalg.qr(gaussian((len(spectrum),) * 2, np.result_type(dtype, "float64")))[0]
    return tensor((basis * spectrum) @ basis.conj().T, device, dtype)


def tangent(function, a, direction):
    return torch.func.jvp(function, (a,), (direction,))[1]


def weighted(x):
    return (x * torch.arange(x.numel(), device=x.device).reshape(x.shape).cos()).sum().real


def refusal():
    return pytest.raises(verla.LinAlgError, match=r"no (trustworthy )?derivative")


@contextlib.contextmanager
def matmul_precision(setting):
    before = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision(setting)
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(before)


def test_distinct_eigenvalues_far_below_the_norm_are_no_tie(device):
    a = tensor(np.diag([1, 4, 1e6]), device, "float32")
    ones = torch.ones_like(a)
    assert_close(tangent(lambda a: matrix_function(torch.clone, a), a, ones), ones)
    assert_close(gradient(lambda a: matrix_function(torch.clone, a).sum(), a), ones)


def test_the_inverse_root_of_a_slowly_decaying_spectrum(device):
    a = with_spectrum(1 / np.arange(1, 513), device, "float32")
    direction = tensor(hermitian((512, 512)), device, "float32")
    w, v = torch.linalg.eigh((a.double() + a.double().T) / 2)
    roots = w.sqrt()
    expected = v @ (v.T @ direction.double() @ v / -(roots[:, None] * roots * (roots[:, None] + roots))) @ v.T
    forward = tangent(lambda a: matrix_function(torch.rsqrt, a), a, direction)
    reverse = gradient(lambda a: (matrix_function(torch.rsqrt, a) * direction).sum(), a)
    for got in (forward, reverse):
        assert (got - expected).norm() < 2e-4 * expected.norm()


@pytest.mark.parametrize("modes", SECOND_ORDER, ids=name_of)
def test_second_derivatives_in_every_nesting(device, modes):
    z, s = tensor([[1, 0], [0, -1]], device), tensor([[0, 1], [1, 0]], device)
    t = tensor(0.75, device)
    for f in (
        lambda t: verla.eigvalsh(z + t * s)[1],
        lambda t: verla.eigvalsh(z + t * s, subset_by_index=[1, 1])[0],
        lambda t: torch.ops.verla.eigh(z + t * s)[0][1],
        lambda t: -verla.qr((z + t * s)[:, :1], "r")[0, 0],
    ):
        assert_close(nest(modes, f)(t), tensor(0.512, device))
    assert is_refused(lambda: nest(modes, lambda t: verla.eigvalsh(z @ z + t * s).square().sum())(0 * t))


@pytest.mark.parametrize("f", [torch.log, torch.rsqrt], ids=["log", "rsqrt"])
def test_a_matrix_function_at_the_identity_is_refused(device, f):
    """The logarithm hands back a gradient of zero for the vectors, and yet uses them."""
    identity, s = tensor(np.eye(2), device), tensor([[0, 1], [1, 0]], device)
    for loss in (lambda a: matrix_function(f, a).sum(), lambda a: matrix_function(f, a)[0, 1]):
        for form in (loss, compiled(loss, device)):
            with refusal():
                gradient(form, identity)
    assert tangent(lambda a: matrix_function(f, a), identity, s).isnan().all()


@pytest.mark.parametrize("n", [3, 200])
def test_ties_that_rounding_has_split_are_refused(device, dtype, n):
    x = tensor(gaussian((n, n - 2), dtype), device, dtype)
    for a in (tensor(1 + np.eye(n), device, dtype), with_spectrum([1, *range(1, n)], device, dtype), x @ x.mH):
        with refusal():
            gradient(lambda a: weighted(matrix_function(torch.sin, a)), a)
        assert tangent(lambda a: matrix_function(torch.sin, a), a, a.conj()).isnan().all()
        for squares in (lambda a: verla.eigvalsh(a).square().sum(), lambda a: verla.eigh(a)[0].square().sum()):
            assert (gradient(squares, a) - 2 * a).norm() < 100 * torch.finfo(a.dtype).eps * a.norm()
            assert_close(tangent(squares, a, a), 2 * a.abs().square().sum(), rtol=1e-5, atol=0)


def test_a_kink_of_the_eigenvalues_gets_the_subgradient_of_amax(device):
    entries = tensor([1, 3, 3], device)
    assert_close(gradient(lambda x: verla.eigvalsh(x.diag())[-1], entries), gradient(torch.amax, entries))
    assert_close(tangent(verla.eigvalsh, entries.diag(), tensor(np.diag([1, 2, 4]), device)), entries)


def test_a_compiled_loss_of_the_eigenvalues_has_a_gradient_at_a_tie(device):
    a = tensor(1 + np.eye(3), device)
    assert_close(gradient(compiled(lambda a: verla.eigh(a)[0].log().sum(), device), a), a.inverse())


def test_a_subset_has_a_derivative_beside_a_tie_and_none_across_it(device, dtype):
    a = with_spectrum([0, 0, 0, 2], device, dtype)
    direction = tensor(hermitian((4, 4), dtype), device, dtype)

    def polynomial(a):  # matches the projector onto the top vector to first order
        return a @ a @ (3 * torch.eye(4, device=device) - a) / 4

    for subset in ({"subset_by_index": [3, 3]}, {"subset_by_value": [1, 3]}):

        def projector(a, subset=subset):
            return matrix_function(torch.ones_like, a, **subset)

        assert_close(tangent(projector, a, direction), tangent(polynomial, a, direction))
        expected = gradient(lambda a: weighted(polynomial((a + a.mH) / 2)), a)
        assert_close(gradient(lambda a: weighted(projector(a)), a), expected)
    assert_close(gradient(lambda a: verla.eigvalsh(a, subset_by_index=[0, 2]).sum(), a), a.matrix_power(0) - a / 2)
    with refusal():
        gradient(lambda a: verla.eigvalsh(a, subset_by_index=[2, 3]).sum(), a)
    assert not gradient(lambda a: verla.eigh(a, subset_by_value=[5, 6])[1].abs().sum(), a).any()


def test_a_loss_may_depend_on_the_phases(device):
    a = tensor(hermitian((2, 3, 3), "complex128"), device, "complex128")
    a[1] = tensor([[0, -1j, 0], [1j, 0, 0], [0, 0, 3]], device, "complex128")  # entries of equal size, and zeros
    for options in ({}, {"subset_by_index": [1, 2]}):

        def vectors(a, options=options):
            return verla.eigh(a, "L", **options).eigenvectors

        assert_close(vectors(a), vectors(a.clone().requires_grad_()))
        assert torch.autograd.gradcheck(vectors, a.clone().requires_grad_(), check_forward_ad=True)
        assert torch.autograd.gradgradcheck(vectors, a.clone().requires_grad_(), fast_mode=True)


@pytest.mark.parametrize("uplo", ["L", "U"])
def test_the_triangle_that_is_not_read_does_not_count(device, uplo):
    a = tensor(hermitian((3, 3)), device)
    junk = torch.full_like(a, torch.nan)

    def loss(a):
        return weighted(matrix_function(torch.sin, a, UPLO=uplo))

    assert_close(gradient(loss, a + (junk.triu(1) if uplo == "L" else junk.tril(-1))), gradient(loss, a))


@pytest.mark.parametrize(
    ("dtype", "scale"), [("float32", 1e30), ("float32", 1e-30), ("complex128", 1e250), ("float64", 1e-250)]
)
def test_the_scale_of_the_matrix_changes_nothing(device, dtype, scale):
    a = tensor(hermitian((3, 3), dtype), device, dtype)
    for basis in (lambda a: verla.eigh(a)[1].abs(), lambda a: verla.qr(a)[0]):

        def loss(a, basis=basis):
            return weighted(basis(a))

        assert_close(scale * gradient(loss, scale * a), gradient(loss, a))
        assert_close(tangent(basis, scale * a, scale * a.flip(0, 1)), tangent(basis, a, a.flip(0, 1)))


def test_a_loss_that_cancels_by_more_than_its_precision_is_refused(device):
    with refusal():  # exp takes both small eigenvalues to 1, and their difference quotient to 0
        gradient(lambda a: matrix_function(torch.exp, a).sum(), tensor(np.diag([1e-20, 2e-20, 1]), device))
    a = tensor([[1e-20, 1], [2e-20, 3]], device)
    with refusal():
        gradient(lambda a: verla.qr(a).R.square().sum(), a)
    assert_close(gradient(lambda a: verla.qr(a).R.diagonal().abs().log().sum(), a), a.inverse().T)


def test_a_gradient_that_vanishes_is_not_refused(device):
    a = tensor(hermitian((4, 4)), device)
    assert gradient(lambda a: weighted(matrix_function(torch.ones_like, a)), a).abs().max() < 1e-13
    assert gradient(lambda a: verla.qr(a).Q.square().sum(), a).abs().max() < 1e-13


def test_a_dependent_column_is_refused(device, dtype):
    tall = gaussian((5000, 3), dtype)
    tall[:, 2] = tall[:, 0] / 3 + tall[:, 1]
    for values in ([[1, 1, 0], [1, 1, 1]], [[0, 1], [0, 1]], tall, np.ones((5000, 2))):
        a = tensor(values, device, dtype)
        with refusal():
            gradient(lambda a: verla.qr(a).R.abs().square().sum(), a)
        with refusal():
            tangent(lambda a: verla.qr(a, "r"), a, a)


@pytest.mark.parametrize(("routine", "ex"), [(verla.eigh, verla.eigh_ex), (verla.qr, verla.qr_ex)], ids=["eigh", "qr"])
def test_a_bad_member_leaves_the_others_alone(device, routine, ex):
    a = tensor([hermitian((3, 3)), np.ones((3, 3)), np.full((3, 3), np.nan)], device)

    def loss(a, factor=ex):
        return sum(x.abs().cos().sum() for x in factor(a)[:2])

    expected = gradient(lambda a: loss(a, routine), a[0])
    for got in (gradient(loss, a), gradient(compiled(loss, device), a), torch.vmap(torch.func.grad(loss))(a)):
        assert_close(got[0], expected)
        assert got[1:].isnan().all()
    with pytest.raises(torch.linalg.LinAlgError, match=r"batch index \(1,\)"):
        torch.vmap(torch.func.grad(lambda a: loss(a, routine)))(a[:2])


@pytest.mark.parametrize("compile", [False, True])
def test_a_tie_and_a_near_one_under_autocast_are_refused(device, compile):
    weights = torch.arange(9.0, device=device).reshape(3, 3).square()

    def loss(a):
        with torch.autocast(device, torch.bfloat16):
            return (weights * matrix_function(torch.sqrt, a)).sum()

    form = compiled(loss, device) if compile else loss
    for a in (tensor(1 + np.eye(3), device, "float32"), with_spectrum([1, 1.001, 4], device, "float32")):
        with refusal():
            gradient(form, a)
    a = with_spectrum([1, 2, 4], device, "float32")
    expected = gradient(lambda a: (weights * matrix_function(torch.sqrt, a)).sum(), a.double())
    assert (gradient(form, a) - expected).norm() < 0.03 * expected.norm()


@pytest.mark.parametrize("modes", [(backward,), (jvp,), (backward, backward), (grad, jvp)], ids=name_of)
def test_shortened_products_do_not_reach_the_derivative(device, modes):
    a, direction = with_spectrum(range(1, 49), device, "float32"), tensor(hermitian((48, 48)), device, "float32")
    unitary = verla.qr(a).Q

    def loss(t):
        factors = *verla.eigh(a + t * direction)[: 3 - len(modes)], *verla.qr(unitary + t * direction)
        return sum(weighted(x.square()) for x in factors)

    def derivative():
        return nest(modes, loss)(tensor(0, device, "float32"))

    expected = derivative()
    for setting in (torch.autocast(device, torch.bfloat16), matmul_precision("high"), matmul_precision("medium")):
        with setting:
            assert_close(derivative(), expected, rtol=1e-6, atol=0)


def test_the_operators_keep_their_derivatives_when_traced(device):
    a, direction = (tensor(hermitian((3, 3), seed=seed), device) for seed in (0, 1))

    def f(a):
        return matrix_function(torch.sin, a, subset_by_index=[1, 2]) + verla.qr(a).Q

    expected = tangent(f, a, direction)
    assert_close(torch.func.linearize(f, a)[1](direction), expected)
    assert_close(tangent(make_fx(f)(direction.clone().requires_grad_()), a, direction), expected)
    assert_close(compiled(lambda a: tangent(f, a, direction), device)(a), expected)
    traced = make_fx(torch.func.grad(lambda a: f(a).sum()))(direction)
    assert_close(traced(a), gradient(lambda a: f(a).sum(), a))
    with refusal():
        traced(tensor(np.eye(3), device))


def test_the_input_may_be_changed_before_the_backward_pass(device):
    a = tensor(hermitian((3, 3)), device)

    def loss(a, factor):
        copy = a.clone()
        v = verla.eigh(copy).eigenvectors
        copy.mul_(factor)
        return weighted(v.abs())

    assert_close(gradient(lambda a: loss(a, 0), a), gradient(lambda a: loss(a, 1), a))


@pytest.mark.parametrize("shape", [(0, 0), (0, 2, 2), (1, 1)], ids=str)
def test_the_smallest_shapes(device, dtype, shape):
    a = tensor(np.ones(shape), device, dtype)
    for routine in (verla.eigh, verla.qr):

        def loss(a, routine=routine):
            return sum(x.abs().sum() for x in routine(a))

        assert_close(gradient(loss, a), a)
        assert tangent(loss, a, a) == a.numel()
