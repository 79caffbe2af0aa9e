"""verla.patched() gives code that was written for torch.linalg what it expects, from Verla."""

import threading

import pytest
import torch
import verla
from support import adjoint, gaussian, hermitian
from torch.linalg import eigh as imported_before
from torch_support import DEVICES, compiled
from verla._torch.stand_ins import STAND_INS

L = torch.linalg


@pytest.fixture(params=DEVICES)
def device(request):
    return request.param


def product(factors):
    u, s, vh = factors
    return (u * s[..., None, :]) @ vh


def solved_by_lu(a, b, **options):
    return L.lu_solve(*L.lu_factor(a), b, **options)


def in_order(values, vectors=None):
    order = (values.real + values.imag / 3).argsort(-1)
    return [values.gather(-1, order), *([] if vectors is None else [vectors.abs().take_along_dim(order[:, None], -1)])]


def with_junk_below(a):
    return a + torch.ones_like(a).tril(-1)


# Each takes two definite matrices of 3×3, two of 4×3 and two of 3×2, and gives nothing that depends on a phase.
CALLS = {
    "eigh": lambda h, t, b: [(found := L.eigh(h)).eigenvalues, found.eigenvectors.abs()],
    "eigvalsh": lambda h, t, b: [L.eigvalsh(with_junk_below(h), "U"), L.eigvalsh(input=h, UPLO="l")],
    "eig": lambda h, t, b: in_order((found := L.eig(t[:, 1:])).eigenvalues, found.eigenvectors),
    "eigvals": lambda h, t, b: in_order(L.eigvals(t[:, 1:])),
    "cholesky": lambda h, t, b: [L.cholesky(h), L.cholesky(with_junk_below(h), upper=True)],
    "cholesky_ex": lambda h, t, b: [*L.cholesky_ex(h), *L.cholesky_ex(h, upper=True, check_errors=True)],
    "cholesky_solve": lambda h, t, b: [torch.cholesky_solve(b, L.cholesky(h))],
    "qr": lambda h, t, b: [*L.qr(t), *L.qr(t.detach(), "r"), L.qr(A=t.detach(), mode="complete").Q],
    "svd": lambda h, t, b: [product(L.svd(t, False)), L.svd(h).S, L.svd(t.detach()).U.abs()],
    "svdvals": lambda h, t, b: [L.svdvals(t)],
    "old_svd": lambda h, t, b: [(x := t.svd()).U * x.S[:, None] @ x.V.mH, *torch.svd(t.detach(), compute_uv=False)],
    "solve": lambda h, t, b: [L.solve(h, b), L.solve(h, b[..., 0]), L.solve(t[:, 1:], B=t, left=False)],
    "solve_ex": lambda h, t, b: [
        *L.solve_ex(h, b[0, :, 0]),
        *L.solve_ex(h[0], b),
        *L.solve_ex(h, b, check_errors=True),
    ],
    "inv": lambda h, t, b: [L.inv(t[:, 1:]), h.inverse()],
    "inv_ex": lambda h, t, b: [*L.inv_ex(h), *L.inv_ex(h, check_errors=True)],
    "det": lambda h, t, b: [L.det(t[:, 1:]), h.det()],
    "slogdet": lambda h, t, b: [*L.slogdet(t[:, 1:]), torch.slogdet(h).logabsdet],
    "logdet": lambda h, t, b: [torch.logdet(h), t[:, 1:].detach().logdet()],
    "lu": lambda h, t, b: L.lu(t),
    "lu_factor": lambda h, t, b: L.lu_factor(t),
    "lu_solve": lambda h, t, b: [
        solved_by_lu(t[:, 1:], h, left=left, adjoint=turned) for left in (True, False) for turned in (True, False)
    ],
    "pinv": lambda h, t, b: [
        L.pinv(t),
        L.pinv(h, hermitian=True),
        L.pinv(t.detach(), 0.5),
        L.pinv(t.detach(), atol=torch.tensor([0.0, 2], device=t.device)),
    ],
    "pinverse": lambda h, t, b: [t.pinverse()],
    "matrix_rank": lambda h, t, b: [
        L.matrix_rank(t @ t.mH),
        L.matrix_rank(t, 2.0),
        L.matrix_rank(h, hermitian=True, atol=1.0, rtol=0.8),
        L.matrix_rank(t, rtol=torch.tensor([0.9, 0], device=t.device)),
    ],
    "cond": lambda h, t, b: [L.cond(t), L.cond(h.detach(), "fro")],
    "lstsq": lambda h, t, b: [L.lstsq(t, t[..., :2] ** 2).solution, L.lstsq(t.detach(), t.detach() ** 2).residuals],
    "matrix_exp": lambda h, t, b: [L.matrix_exp(t[:, 1:]), torch.matrix_exp(-h), t[:, :3].matrix_exp()],
    "tensorinv": lambda h, t, b: [L.tensorinv((t[0] @ t[0].mH + torch.eye(4).to(t)).reshape(2, 2, 4))],
    "tensorsolve": lambda h, t, b: [L.tensorsolve(h[0, :, None], b[0, :, :1])],
}


@pytest.mark.filterwarnings("ignore:PyTorch may be repeating")
@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("name", CALLS)
def test_results_and_gradients_are_pytorchs(name, dtype, device):
    def run():
        square = gaussian((2, 3, 3), dtype, 1)
        arrays = square @ adjoint(square) + 2 * torch.eye(3).numpy(), gaussian((2, 4, 3), dtype), square[..., :2]
        leaves = [torch.tensor(x, device=device, requires_grad=True) for x in arrays]
        results = list(CALLS[name](*leaves))
        loss = sum((x + 0.3).abs().square().sum() for x in results if x.requires_grad)
        return results, torch.autograd.grad(loss, leaves, materialize_grads=True) if torch.is_tensor(loss) else None

    results, gradients = run()
    with verla.patched() as calls:
        ours = run()
    assert calls[name]
    if name.startswith("cholesky"):  # PyTorch's has a part along which no Hermitian matrix can move
        gradients = (gradients[0] + gradients[0].mH) / 2, *gradients[1:]
    torch.testing.assert_close(ours, (results, gradients), rtol=1e-10, atol=1e-10, equal_nan=True)


def test_every_stand_in_is_compared():
    assert {each.__name__ for each in STAND_INS.values()} == set(CALLS)


def test_the_bits_are_verlas_only_in_the_block_and_on_its_thread(device):
    a, elsewhere = torch.tensor(hermitian((9, 9)), device=device), []
    own = imported_before(a)
    with verla.patched() as calls:
        found = imported_before(a)
        thread = threading.Thread(target=lambda: elsewhere.append(L.eigh(a)))
        thread.start()
        thread.join()
    assert (calls, type(found)) == ({"eigh": 1}, type(own))
    assert torch.equal(found.eigenvectors, verla.eigh(a).eigenvectors)
    assert not torch.equal(found.eigenvectors, own.eigenvectors)
    assert all(torch.equal(other.eigenvectors, own.eigenvectors) for other in (elsewhere[0], L.eigh(a)))


def test_what_has_no_answer_is_told_as_pytorch_tells_it(device):
    singular = torch.arange(1.0, 10, device=device).reshape(3, 3)
    pair = torch.stack([torch.eye(3, device=device), torch.ones(3, 3, device=device)])
    tie = torch.eye(2, device=device, requires_grad=True)
    with verla.patched():
        for call in (
            lambda: L.inv(singular),
            lambda: L.eigvalsh(singular * torch.nan),
            lambda: L.eigh(singular[:2]),
            lambda: L.eig(pair[1].triu()),
            lambda: L.lu_factor(pair),
            lambda: L.cholesky_ex(pair, check_errors=True),
            lambda: L.eigh(tie).eigenvectors.sum().backward(),
        ):
            with pytest.raises(L.LinAlgError):
                call()
        assert L.cholesky_ex(pair).info.tolist() == [0, 2]
        assert (L.inv_ex(pair).info > 0).tolist() == [False, True]
        assert (L.solve_ex(pair, torch.ones(5, 1, 3, 1, device=device)).info > 0).tolist() == [False, True]


def test_the_triangle_that_is_not_read_may_hold_anything(device):
    a = torch.tensor([[2, torch.nan], [1, 2]], device=device, requires_grad=True)
    with verla.patched():
        torch.testing.assert_close(L.eigvalsh(a).tolist(), [1.0, 3.0], rtol=1e-6, atol=0)


def test_what_verla_lacks_and_what_pytorch_refuses_stay_with_it():
    a = torch.tensor([[2.0, 1], [1, 2]])
    with verla.patched() as calls:
        assert L.matrix_norm(a, 1) == 3
        with pytest.raises(RuntimeError, match="BFloat16"):
            L.eigh(a.bfloat16())
        with pytest.raises(RuntimeError, match="pivot"):
            L.lu(a, pivot=False)
        assert not calls
        with torch.autocast("cpu"):
            assert L.eigh(a.bfloat16()).eigenvalues.dtype == torch.float32
        assert calls


def test_out_is_written():
    a, w, v = torch.tensor([[2.0, 1], [1, 2]]), torch.empty(0), torch.empty(2, 2)
    with verla.patched():
        assert L.eigh(a, out=(w, v)).eigenvectors is v
        with pytest.raises(RuntimeError, match="expected out to hold"):
            L.inv(a, out=torch.empty(2, 2, dtype=torch.int32))
    assert torch.equal(w, verla.eigh(a).eigenvalues)


def test_transforms_and_the_compiler_reach_verla(device):
    def loss(a):
        w, v = L.eigh(a)
        return (w * v[..., 0, :] ** 2).sum() + L.svd(a).S.prod()

    a = torch.tensor(hermitian((2, 3, 3)), device=device)
    gradients = torch.vmap(torch.func.grad(loss))
    expected = gradients(a), torch.func.jvp(loss, (a,), (a @ a,)), loss(a)
    with verla.patched():
        function = compiled(loss, device)
        torch.testing.assert_close((gradients(a), torch.func.jvp(loss, (a,), (a @ a,)), function(a)), expected)
        with pytest.raises(verla.LinAlgError):
            function(a * torch.nan)


@pytest.mark.parametrize(("name", "rate", "routines"), [("SOAP", 0.2, {"eigh", "qr"}), ("Shampoo", 1, {"svd"})])
def test_a_published_optimizer_learns_as_well_unchanged(name, rate, routines, device):
    optimizers = pytest.importorskip("pytorch_optimizer")

    def train():
        x, truth = (torch.tensor(gaussian(shape, "float32"), device=device) for shape in ((64, 12), (12, 12)))
        weights = torch.zeros_like(truth, requires_grad=True)
        optimizer, losses = getattr(optimizers, name)([weights], lr=rate, weight_decay=0), []
        for _ in range(60):
            optimizer.zero_grad()
            losses.append((x @ (weights - truth)).square().mean())
            losses[-1].backward()
            optimizer.step()
        return (losses[-1] / losses[0]).item()

    with verla.patched() as calls:
        ours = train()
    assert set(calls) == routines
    assert ours < min(0.1, 1.5 * train())
