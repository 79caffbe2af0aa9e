"""PyTorch's autograd, compiler and function transforms."""

import pytest
import torch
import verla
from support import gaussian, hermitian
from torch.testing import assert_close
from torch_support import DEVICES, compiled, gradient, leaf

pytestmark = pytest.mark.filterwarnings("ignore:ComplexHalf support")


@pytest.fixture(params=DEVICES)
def device(request):
    return request.param


@pytest.fixture(params=["float64", "complex128"])
def double(request):
    return request.param


@pytest.fixture
def operators():
    verla.eigh(torch.eye(1))  # the first tensor registers them
    return torch.ops.verla


def spectral(eigh, a, **options):
    """What does not depend on the phases of the vectors."""
    w, v = eigh(a, **options)[:2]
    return w, v.abs(), (v * w.sin().unsqueeze(-2)) @ v.mH


def spectral_loss(eigh, a):
    return sum((x.real * torch.arange(x.shape[-1], device=a.device)).cos().sum() for x in spectral(eigh, a))


def qr_loss(qr, a):
    return sum(x.cos().real.sum() for x in qr(a)[:2])


def assert_derivatives(function, a):
    assert torch.autograd.gradcheck(function, a, check_forward_ad=True, check_batched_grad=True)
    assert torch.autograd.gradgradcheck(function, a, fast_mode=True)


@pytest.mark.parametrize("subset", [{"subset_by_index": [1, 2]}, {"subset_by_value": [0, 100]}], ids=str)
def test_a_subset_has_a_gradient(device, subset):
    a = leaf(hermitian((4, 4)), device)
    assert_close(verla.eigvalsh(a, **subset), verla.eigvalsh(a.detach(), **subset))
    assert torch.autograd.gradcheck(lambda x: spectral(verla.eigh, x, UPLO="L", **subset), a)


@pytest.mark.parametrize("uplo", [None, "L", "U"])
def test_gradcheck_of_eigh(device, double, uplo):
    a = leaf(hermitian((2, 3, 3), double), device)
    assert_derivatives(lambda a: spectral(verla.eigh, a, UPLO=uplo), a)
    assert torch.autograd.gradcheck(lambda a: verla.eigvalsh(a, uplo), a)


@pytest.mark.parametrize("shape", [(3, 3), (4, 2), (2, 2, 3)], ids=str)
def test_gradcheck_of_qr(device, double, shape):
    a = leaf(gaussian(shape, double), device)
    assert_derivatives(verla.qr, a)
    assert torch.autograd.gradcheck(lambda a: (verla.qr(a, "r"), *verla.qr_ex(a)[:2]), a)


@pytest.mark.parametrize("name", ["eigh", "eigh_ex", "qr", "qr_ex"])
def test_opcheck(operators, device, double, name):
    a = leaf(hermitian((2, 3, 3), double), device)
    assert set(torch.library.opcheck(getattr(operators, name).default, (a,)).values()) == {"SUCCESS"}


def test_opcheck_of_the_shapes_without_a_gradient(operators, device):
    a = torch.tensor(hermitian((3, 3), "complex64"), device=device)
    for operator, arguments in [
        (operators.eigh, (a, "L", False)),
        (operators.qr, (a[:, :2], "complete")),
        (operators.qr_ex, (a[:2], "r")),
    ]:
        assert set(torch.library.opcheck(operator.default, arguments).values()) == {"SUCCESS"}


def test_gradients_are_torchs_own(device, double):
    a = leaf(hermitian((2, 40, 40), double), device)
    for loss, ours, theirs in ((spectral_loss, verla.eigh, torch.linalg.eigh), (qr_loss, verla.qr, torch.linalg.qr)):
        assert_close(gradient(lambda a: loss(ours, a), a), gradient(lambda a: loss(theirs, a), a))  # noqa: B023


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("spectrum", [[2, 2, 2, 2], [1, 1, 1, 3], [0, 0, 3, 3]], ids=str)
def test_at_repeated_eigenvalues_only_a_loss_of_the_eigenvalues_has_a_gradient(device, dtype, spectrum, turned):
    identity = torch.eye(4, dtype=getattr(torch, dtype), device=device)
    basis = verla.qr(torch.tensor(gaussian((4, 4), dtype), device=device)).Q if turned else identity
    a = ((basis * torch.tensor(spectrum, device=device)) @ basis.mH).requires_grad_()

    def exponential(a):
        w, v = verla.eigh(a)
        return (v * w.exp()) @ v.mH

    assert_close(
        gradient(lambda a: verla.eigvalsh(a).square().sum(), a), 2 * a, rtol=0, atol=2e4 * torch.finfo(a.dtype).eps
    )
    weights = torch.tensor(gaussian((4, 4), dtype, seed=1), device=device)

    def projected(a):
        w, v = verla.eigh(a)
        return (v[:, 2:] @ v[:, 2:].mH * weights).sum() + w.sum()

    for loss in (lambda a: (exponential(a) * weights).sum(), lambda a: exponential(a).sum(), projected):
        with pytest.raises(verla.LinAlgError, match="eigenvalue is repeated"):
            gradient(lambda a: loss(a).real, a)  # noqa: B023


def test_a_gradient_that_does_not_exist_is_refused():
    with pytest.raises(verla.LinAlgError, match="no trustworthy derivative"):
        gradient(lambda a: verla.eigh(a).eigenvectors[1, 0], torch.eye(2))


def test_compile_takes_the_whole_graph(device):
    def loss(a):
        return spectral_loss(verla.eigh, a) + qr_loss(verla.qr_ex, a) + verla.eigvalsh(a, "U").square().sum()

    whole = compiled(loss, device)
    a = leaf(hermitian((2, 4, 4)), device)
    assert_close(gradient(whole, a), gradient(loss, a))
    with pytest.raises(verla.LinAlgError, match="non_finite_input"):
        whole(leaf(hermitian((2, 4, 4)) * float("nan"), device))


def test_compile_steps_round_the_routines_that_are_no_operators():
    a = torch.tensor(gaussian((5, 3)))
    assert_close(torch.compile(lambda a: verla.blas.dot(a, 2 * a) + 1, backend="eager")(a), 2 * a.square().sum(-1) + 1)


def test_compile_takes_least_squares_at_any_size(device):
    fit = torch.compile(lambda a: verla.lstsq(a, 2 * a)[0] + 1, backend="aot_eager", fullgraph=True, dynamic=True)
    for m, n in ((5, 3), (7, 4)):
        a = torch.tensor(gaussian((m, n)), device=device)
        assert_close(fit(a), 2 * torch.eye(n, device=device).double() + 1)


TRANSFORMS = {
    "grad": torch.func.grad,
    "vmap": lambda f: lambda a: torch.vmap(f)(torch.stack([a, 2 * a])),
    "jvp": lambda f: lambda a: torch.func.jvp(f, (a,), (a * a,)),
    "jacrev": torch.func.jacrev,
    "jacfwd": torch.func.jacfwd,
}


@pytest.mark.parametrize("transform", TRANSFORMS.values(), ids=TRANSFORMS)
def test_compile_over_a_function_transform(device, transform):
    def loss(a):
        w, v, report = verla.eigh_ex(a)
        top = verla.eigvalsh(a, subset_by_index=[2, 2])
        return (v.abs() * w).sum() * (report.residual < 1) + verla.qr(a, "r").sum() + top.sum()

    a = torch.tensor(hermitian((3, 3)), device=device)
    assert_close(compiled(transform(loss), device)(a), transform(loss)(a))


def test_opcheck_of_the_other_routines(operators, device):
    a, b = leaf(gaussian((2, 4, 3)), device), leaf(gaussian((4, 2), seed=1), device)
    packed, tau = (x.requires_grad_() for x in verla.lapack.geqrf(a.detach()))
    for operator, arguments in [
        (operators.pivoted_qr_ex, (a, "r")),
        (operators.lstsq, (a, b)),
        (operators.geqp3, (a,)),
        (operators.ungqr, (packed, tau, 4)),
        (operators.unmqr_ex, (packed, tau, b)),
        (operators.gemm, (a, b, b[:3], "adjoint")),
        (operators.trsm_ex, (a[:, :3], b[:3], "L")),
        (operators.check_qr, (a, a, a[:, :3])),
        (operators.lu, (a,)),
        (operators.solve_ex, (a[:, :3], b[:3])),
        (operators.det, (a[:, :3],)),
    ]:
        tests = ("test_schema", "test_autograd_registration", "test_faketensor")
        assert set(torch.library.opcheck(operator.default, arguments, test_utils=tests).values()) == {"SUCCESS"}


def test_function_transforms(device, double):
    a = torch.tensor(hermitian((3, 2, 4, 4), double), device=device)
    assert_close(torch.vmap(verla.eigh, in_dims=1)(a), verla.eigh(a.movedim(1, 0)))
    assert_close(torch.vmap(verla.qr_ex)(a), verla.qr_ex(a), equal_nan=True)
    for loss, routine in ((spectral_loss, verla.eigh), (qr_loss, verla.qr)):
        expected = gradient(lambda a: loss(routine, a), a.clone().requires_grad_())  # noqa: B023
        assert_close(torch.vmap(torch.func.grad(lambda a: loss(routine, a)))(a), expected)  # noqa: B023


def test_the_hessian_of_the_eigenvalues():
    a = torch.tensor(hermitian((3, 3)))
    expected = torch.func.hessian(lambda a: ((a + a.T) / 2).matrix_power(3).trace())(a)
    assert_close(torch.func.hessian(lambda a: verla.eigvalsh(a).pow(3).sum())(a), expected)


def test_the_conjugate_and_negative_bits_are_honoured(device):
    a = torch.tensor(hermitian((4, 4), "complex128"), device=device)
    for view in (a.conj(), a.conj().imag):
        plain = view.resolve_conj().resolve_neg()
        assert_close(verla.qr(view), verla.qr(plain))
        assert_close(verla.blas.dot(view, a), verla.blas.dot(plain, a))
        with pytest.raises(TypeError, match="lazily conjugated"):
            verla.rotate(view[0], view[1], 0, 1)
    assert_close(verla.eigh(a.conj()), verla.eigh(a.conj().resolve_conj()))


def test_bfloat16_and_complex32(device):
    a = torch.tensor([[2, 1], [1, 2]], device=device)
    for narrow in (torch.bfloat16, torch.complex32):
        assert_close(verla.eigvalsh(a.to(narrow)), torch.tensor([1.0, 3], device=device))
        x, y = verla.rotate(*a.to(narrow), 1, 1)
        assert [z.to(torch.complex64).tolist() for z in (x, y)] == [[3, 3], [-1, 1]]
    values = torch.full((33,), 1 + 2j, device=device).to(torch.complex32)
    sums = verla.sparse.sum((values, torch.arange(33, device=device), [0, 33, 33]), axis=1)
    assert (sums.dtype, sums.to(torch.complex64).tolist()) == (torch.complex32, [33 + 66j, 0])


def test_autograd_is_never_cut_silently():
    a = leaf(gaussian((4, 3)))
    for call in (lambda: verla.blas.dot(a, a), lambda: verla.rotate(a[0], a[1], 0, 1)):
        with pytest.raises(NotImplementedError, match="no gradient"):
            call()
    with pytest.raises(RuntimeError, match="no derivative"):
        verla.qr(a, "complete").R.sum().backward()
    loss = a.square().sum()
    with torch.no_grad():
        verla.rotate(a[0], a[1], 0, 1)
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()


def test_results_may_be_changed_in_place():
    q, _ = verla.qr(leaf(gaussian((3, 3))))
    assert q.mul_(0).sum() == 0


def test_a_trace_records_the_operator():
    from torch.fx.experimental.proxy_tensor import make_fx

    first, second = torch.tensor(hermitian((2, 3, 3)))
    assert_close(make_fx(lambda a: verla.eigvalsh(a))(first)(second), verla.eigvalsh(second))


def test_meta_tensors_give_the_shapes():
    assert verla.qr(torch.empty(7, 5, 3, device="meta")).R.shape == (7, 3, 3)
