"""Brings a tensor to an operator, by steps that torch can trace and differentiate."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from .. import _direct
from .._devices import resolve
from .._errors import expect_matrices
from .._subset import Subset
from .._types import solving_type
from . import derivatives, operators
from .operators import Operator, Outputs


class Transformable(torch.autograd.Function):  # type: ignore[misc]
    """An operator for forward mode and torch.func, which the gradient registered with it does not serve."""

    generate_vmap_rule = True

    @staticmethod
    def forward(operator: Operator, a: Tensor, *options: object) -> Outputs:
        return operator(a, *options)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Outputs) -> None:
        ctx.is_eigh = inputs[0] in (operators.eigh, operators.eigh_ex)
        operators.save_factors(ctx, inputs[1:], output)
        ctx.save_for_forward(*output[:2])
        ctx.mark_non_differentiable(output[2])

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        return None, *(operators.eigh_backward if ctx.is_eigh else operators.qr_backward)(ctx, *gradients)

    @staticmethod
    def jvp(ctx: Any, _operator: None, tangent: Tensor, *_options: None) -> tuple[Tensor | None, ...]:
        first, second = ctx.saved_tensors
        if ctx.is_eigh:
            return *derivatives.eigh_tangents(first, second, tangent, ctx.option), None
        return *derivatives.qr_tangents(first, second, tangent), None


class AsFloats(torch.autograd.Function):  # type: ignore[misc]
    """A view of int32 as float32, for which vmap has no rule in PyTorch 2.11."""

    @staticmethod
    def forward(words: Tensor) -> Tensor:
        return words.view(torch.float32).clone()

    @staticmethod
    def setup_context(ctx: Any, _inputs: tuple[Tensor], output: Tensor) -> None:
        ctx.mark_non_differentiable(output)

    @staticmethod
    def vmap(_info: object, dims: tuple[int], words: Tensor) -> tuple[Tensor, int]:
        return AsFloats.apply(words), dims[0]


def as_floats(words: Tensor) -> Tensor:
    return AsFloats.apply(words) if is_transformed(words) else words.view(torch.float32)


def is_transformed(a: Tensor) -> bool:
    return torch._C._are_functorch_transforms_active() or forward_ad.unpack_dual(a).tangent is not None


def needs_derivative(a: Tensor) -> bool:
    return (a.requires_grad and torch.is_grad_enabled()) or is_transformed(a)


def is_unobserved(a: Tensor) -> bool:
    """Whether nothing records or transforms the call. It can then skip the operator, which takes longer than a 3×3."""
    if torch.compiler.is_compiling() or torch.jit.is_tracing() or torch._C._len_torch_dispatch_stack() > 0:
        return False
    return type(a) is Tensor and not a.is_meta and not needs_derivative(a)


def apply(routine: str, operator: Operator, a: Tensor, device: object, *options: object) -> list[Tensor]:
    home = a.device
    if a.dtype not in (torch.float32, torch.float64, torch.complex64, torch.complex128):
        a = a.to(getattr(torch, solving_type(routine, str(a.dtype).removeprefix("torch."))))
    if device is not None:
        a = a.to(resolve(device, str(home)))
    outputs = Transformable.apply(operator, a, *options) if is_transformed(a) else operator(a, *options)
    return list(outputs) if device is None else [output.to(home) for output in outputs]


def eigh(
    routine: str, a: Tensor, uplo: str | None, vectors: bool, check: bool, wait: bool, device: object
) -> list[Tensor]:
    if is_unobserved(a):
        return _direct.eigh(routine, a, uplo, vectors, check, wait, device)
    expect_matrices(routine, "a", a.shape, square=True)
    operator = operators.eigh if wait else operators.eigh_ex
    outputs = apply(routine, operator, a, device, uplo, vectors or needs_derivative(a), check)
    return outputs[: 1 + vectors] + ([] if wait else outputs[2:])


def eigh_subset(
    routine: str, a: Tensor, uplo: str | None, vectors: bool, check: bool, subset: Subset, device: object
) -> list[Tensor]:
    if is_unobserved(a):
        return _direct.eigh_subset(routine, a, uplo, vectors, check, subset, device)
    subset.expect_of(routine, a.shape)
    whole = eigh(routine, a, uplo, vectors, check, True, device)  # the derivative of one vector needs all
    chosen: slice | Tensor = slice(None)
    if subset.by_index is not None:
        chosen = slice(subset.by_index[0], subset.by_index[1] + 1)
    if subset.by_value is not None:
        w = whole[0].flatten().double()
        chosen = (subset.by_value[0] < w) & (w <= subset.by_value[1])
    return [part[..., chosen] for part in whole]


def qr(routine: str, a: Tensor, mode: str, check: bool, wait: bool, device: object) -> list[Tensor]:
    if is_unobserved(a):
        return _direct.qr(routine, a, mode, check, wait, device)
    expect_matrices(routine, "a", a.shape)
    solved_mode = "reduced" if mode == "r" and needs_derivative(a) else mode
    q, r, words = apply(routine, operators.qr if wait else operators.qr_ex, a, device, solved_mode, check)
    q = q if solved_mode == mode else q[..., :0]
    return [q, r] if wait else [q, r, words]
