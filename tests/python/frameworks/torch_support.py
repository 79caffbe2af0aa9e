"""Ways to take a derivative in PyTorch, and what counts as its refusal."""

import torch
import verla
from support import HAS_GPU
from torch.autograd import forward_ad

DEVICES = ["cpu", "cuda"] if HAS_GPU else ["cpu"]


def leaf(array, device="cpu"):
    return torch.tensor(array, device=device, requires_grad=True)


def gradient(loss, a):
    a = a.detach().requires_grad_()
    return torch.autograd.grad(loss(a), a)[0]


def compiled(function, device):
    torch.compiler.reset()
    backend = "inductor" if device == "cuda" else "aot_eager"  # for the CPU, inductor compiles C++ for over a minute
    return torch.compile(function, fullgraph=True, backend=backend)


def matrix_function(f, a, eigh=verla.eigh, **options):
    w, v = eigh(a, **options)[:2]
    return (v * f(w).unsqueeze(-2)) @ v.mH


def is_refused(derivative):
    try:
        return bool(derivative().isnan().all())
    except verla.LinAlgError as error:
        return "derivative" in str(error)


# Each of these differentiates a function whose entry i depends on entry i of its argument alone.


def jvp(f):
    return lambda t: torch.func.jvp(f, (t,), (torch.ones_like(t),))[1]


def grad(f):
    return torch.func.grad(lambda t: f(t).sum())


def dual(f):
    def derivative(t):
        with forward_ad.dual_level():
            return forward_ad.unpack_dual(f(forward_ad.make_dual(t, torch.ones_like(t)))).tangent

    return derivative


def backward(f):
    def derivative(t):
        t = t if t.requires_grad else t.clone().requires_grad_()
        return torch.autograd.grad(f(t).sum(), t, create_graph=True)[0]

    return derivative


def nest(modes, f):
    """The first mode is the outermost."""
    for mode in reversed(modes):
        f = mode(f)
    return f


def name_of(modes):
    return "-".join(mode.__name__ for mode in modes)
