"""PyTorch and JAX behind one face, for the tests that hold for both."""

import contextlib
import itertools
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
import torch
import torch_support
from support import Kind

jax.config.update("jax_enable_x64", True)


@dataclass(frozen=True)
class Front(Kind):
    """`jvp` and `grad` differentiate a function whose entry i depends on entry i of its argument alone."""

    def jvp(self, f):
        return torch_support.jvp(f) if self.is_torch else lambda t: jax.jvp(f, (t,), (jnp.ones_like(t),))[1]

    def grad(self, f):
        return (torch.func.grad if self.is_torch else jax.grad)(lambda t: f(t).sum())

    def dual(self, f):
        return torch_support.dual(f)

    def backward(self, f):
        return torch_support.backward(f)

    def vmap(self, f, axes=0):
        return (torch.vmap if self.is_torch else jax.vmap)(f, axes)

    def compiled(self, f):
        return torch_support.compiled(f, self.home) if self.is_torch else jax.jit(f)

    def nest(self, modes, f):
        """The first mode is the outermost."""
        return torch_support.nest([getattr(self, mode) for mode in modes], f)

    def at_once(self, f):
        """JAX would compile each of a derivative's hundreds of steps on its own."""
        return f if self.is_torch else jax.jit(f)

    def full_products(self):
        """For the test's own products, which JAX would round to TF32 on a GPU."""
        return contextlib.nullcontext() if self.is_torch else jax.default_matmul_precision("highest")

    @property
    def is_torch(self):
        return self.framework == "torch"


FRONTS = [Front(framework, device) for framework in ("torch", "jax") for device in torch_support.DEVICES]


def nestings(highest):
    """Each front with each nesting of its modes, up to that order."""
    shared = [modes for order in range(1, highest + 1) for modes in itertools.product(("jvp", "grad"), repeat=order)]
    of_torch = [("dual",), ("dual", "backward"), ("backward", "dual"), ("dual", "grad")]
    of_torch += [("backward",) * order for order in range(1, highest + 1)]
    return [(front, modes) for front in FRONTS for modes in shared + of_torch * front.is_torch]


def label(value):
    return "-".join(map(str, value)) if isinstance(value, tuple) else str(value)


def weighted(x):
    """A real number that depends on every entry. In double precision, so that it is the same for all kinds of array."""
    if isinstance(x, torch.Tensor):
        steps = torch.arange(x.numel(), dtype=torch.float64, device=x.device).reshape(x.shape)
        return (x * (torch.exp(1j * steps) if x.is_complex() else steps.cos())).sum().real
    steps = np.arange(x.size).reshape(x.shape)
    return (x * (np.exp(1j * steps) if np.iscomplexobj(x) else np.cos(steps))).sum().real
