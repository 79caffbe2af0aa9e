"""A routine that is no operator refuses whatever would follow it, and so never drops a term or a step."""

import pytest
import torch
import verla
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing import assert_close
from torch_support import DEVICES, backward, dual, grad, jvp
from verla import blas, sparse

pytestmark = [
    pytest.mark.parametrize("device", DEVICES),
    pytest.mark.filterwarnings("ignore:.*torch.jit.trace", "ignore::torch.jit.TracerWarning"),
]

OF_A_MATRIX = {
    "dot": lambda a: blas.dot(a, a),
    "iamax": lambda a: blas.iamax(a),
    "scal": lambda a: blas.scal(2, a.clone()),
    "copy": lambda a: blas.copy(a, torch.zeros_like(a)),
    "rotate": lambda a: verla.rotate(a.clone(), a.clone(), 0.6, 0.8)[0],
    "givens": lambda a: verla.givens(a, a).r,
    "sparse": lambda a: sparse.sum((a[0], [0, 1], [0, 2]), shape=(1, 2)),
}

OF_A_NUMBER = {
    "gemm-alpha": lambda a, t: blas.gemm(a, a, alpha=t),
    "gemm-beta": lambda a, t: blas.gemm(a, a, a, beta=t),
    "trsm": lambda a, t: blas.trsm(a, a, "L", alpha=t),
    "axpy": lambda a, t: blas.axpy(t, a, a.clone()),
    "scal": lambda a, t: blas.scal(t, a.clone()),
    "rotate": lambda a, t: verla.rotate(a.clone(), a.clone(), t, 0.8)[0],
    "reflect": lambda a, t: verla.reflect(a.clone(), a.clone(), 0.6, t)[0],
    "lstsq": lambda a, t: verla.lstsq(a, a, t).solution,
}


def faked(f):
    def run(x):
        with FakeTensorMode(allow_non_fake_inputs=True) as mode:
            return f(mode.from_tensor(x))

    return run


def from_outside(f):
    """The inner transform does not follow x, but the outer one does."""
    return jvp(lambda x: grad(lambda y: y * f(x).sum())(x.new_ones(())))


FOLLOWERS = {
    "backward": backward,
    "dual": dual,
    "grad": grad,
    "jvp": jvp,
    "outer": from_outside,
    "vmap": lambda f: lambda x: torch.vmap(f)(x[None]),
    "functionalize": torch.func.functionalize,
    "linearize": lambda f: lambda x: torch.func.linearize(f, x),
    "make_fx": make_fx,
    "pre_dispatch": lambda f: make_fx(f, pre_dispatch=True),
    "fake": faked,
}
if hasattr(torch.jit, "trace"):
    FOLLOWERS["jit"] = lambda f: lambda x: torch.jit.trace(f, x)


def matrix(device):
    return torch.tensor([[2.0, 1], [1, 3]], device=device)


@pytest.mark.parametrize("follower", FOLLOWERS)
def test_an_array_that_is_followed_is_refused(device, follower):
    for routine in OF_A_MATRIX.values():
        with pytest.raises(NotImplementedError, match=r"no gradient|no PyTorch operator"):
            FOLLOWERS[follower](routine)(matrix(device))


@pytest.mark.parametrize("follower", FOLLOWERS)
def test_a_number_that_is_followed_is_refused(device, follower):
    a = matrix(device)
    for routine in OF_A_NUMBER.values():
        with pytest.raises(NotImplementedError, match=r"no gradient|no PyTorch operator"):
            FOLLOWERS[follower](lambda t: routine(a, t))(a[0, 0] / 100)  # noqa: B023


def test_a_tangent_inside_a_list_is_refused(device):
    a = matrix(device)
    with pytest.raises(NotImplementedError, match="no gradient"):
        dual(lambda t: blas.dot(a, [1, t]))(a[0, 0])


def test_a_number_may_be_a_tensor_that_nothing_follows(device):
    a, t = matrix(device), torch.nn.Parameter(torch.tensor(0.125, device=device))
    for routine in OF_A_NUMBER.values():
        with torch.no_grad():
            assert_close(routine(a, t), routine(a, 0.125))


def test_compile_runs_them_outside_its_graph(device):
    a = matrix(device)
    for routine in (OF_A_NUMBER[name] for name in ("gemm-alpha", "scal", "rotate")):
        torch.compiler.reset()
        form = torch.compile(lambda a, t: routine(2 * a, t / 2) + 1, backend="aot_eager")  # noqa: B023
        for t in (0.25, 0.125):
            assert_close(form(a, torch.tensor(t)), routine(2 * a, t / 2) + 1)
        with pytest.raises(NotImplementedError, match="no gradient"):
            form(a, torch.tensor(0.25, requires_grad=True))
