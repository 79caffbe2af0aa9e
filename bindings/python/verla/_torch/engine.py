"""Brings a tensor to an operator, by steps that torch can trace and differentiate."""

from typing import Any

import torch
from torch import Tensor

from .. import _direct
from .._devices import resolve
from .._errors import expect_matrices
from .._frameworks import ieee_mode
from .._frameworks.for_torch import is_differentiated, is_intercepted, is_transforming
from .._subset import Subset
from .._types import solving_type
from . import operators
from .differentiable import Operator
from .phases import fix_phases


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
    return AsFloats.apply(words) if is_transforming() else words.view(torch.float32)


def needs_derivative(a: Tensor) -> bool:
    return is_transforming() or torch.jit.is_tracing() or is_differentiated(a)  # a trace may be asked for one later


def is_unobserved(a: Tensor) -> bool:
    """Whether nothing records or transforms the call. It can then skip the operator, which takes longer than a 3×3."""
    if torch.compiler.is_compiling() or is_intercepted(a):
        return False
    return type(a) is Tensor and not a.is_meta and not is_differentiated(a)


def prepared(routine: str, a: Tensor, device: object) -> Tensor:
    """In its solving type, on the device that works. A derivative reads it again, so it gets a copy of its own."""
    dtype = getattr(torch, solving_type(routine, str(a.dtype).removeprefix("torch.")))
    return a.to(a.device if device is None else resolve(device, str(a.device)), dtype, copy=needs_derivative(a))


def apply(routine: str, operator: Operator, a: Tensor, device: object, *options: object) -> list[Tensor]:
    return [output.to(a.device) for output in operator(prepared(routine, a, device), *options)]


def with_fixed_phases(outputs: list[Tensor], vectors: bool) -> list[Tensor]:
    if vectors:
        fix_phases(outputs[1])
    return outputs


def eigh(
    routine: str, a: Tensor, uplo: str | None, vectors: bool, check: bool, wait: bool, device: object
) -> list[Tensor]:
    if is_unobserved(a):
        return with_fixed_phases(_direct.eigh(routine, a, uplo, vectors, check, wait, device), vectors)
    expect_matrices(routine, "a", a.shape, square=True)
    operator = operators.eigh if wait else operators.eigh_ex
    outputs = apply(routine, operator, a, device, uplo, vectors or needs_derivative(a), check)
    return outputs[: 1 + vectors] + ([] if wait else outputs[2:])


def eigh_subset(
    routine: str, a: Tensor, uplo: str | None, vectors: bool, check: bool, subset: Subset, device: object
) -> list[Tensor]:
    if is_unobserved(a):
        return with_fixed_phases(_direct.eigh_subset(routine, a, uplo, vectors, check, subset, device), vectors)
    subset.expect_of(routine, a.shape)
    matrices = prepared(routine, a, device)
    w, v, _ = operators.eigh(matrices, uplo, vectors or needs_derivative(a), check)  # one vector's derivative needs all
    positions = torch.arange(w.shape[-1], device=w.device)
    if subset.by_index is not None:
        positions = positions[subset.by_index[0] : subset.by_index[1] + 1]
    if subset.by_value is not None:
        with ieee_mode():
            values = w.flatten().double()
            inside = (subset.by_value[0] < values) & (values <= subset.by_value[1])
        positions = positions[inside]
    if not vectors and not needs_derivative(a):
        return [w[..., positions].to(a.device)]
    outputs = operators.eigh_subset(matrices, w, v, positions.expand(*w.shape[:-1], -1), uplo)
    return [output.to(a.device) for output in outputs[: 1 + vectors]]


def qr(routine: str, a: Tensor, mode: str, check: bool, wait: bool, device: object) -> list[Tensor]:
    if is_unobserved(a):
        return _direct.qr(routine, a, mode, check, wait, device)
    expect_matrices(routine, "a", a.shape)
    solved_mode = "reduced" if mode == "r" and needs_derivative(a) else mode
    q, r, words = apply(routine, operators.qr if wait else operators.qr_ex, a, device, solved_mode, check)
    q = q if solved_mode == mode else q[..., :0]
    return [q, r] if wait else [q, r, words]
