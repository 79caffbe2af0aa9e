"""The operators verla::eigh, eigh_ex, qr and qr_ex, on tensors of the four scalar types.

Each returns two factors and the words of the reports. Those that wait and raise leave the reports empty.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .. import _direct
from .._reports import WORDS
from . import derivatives

Outputs = tuple[Tensor, Tensor, Tensor]
Operator = Callable[..., Outputs]


def by_columns(like: Tensor, shape: tuple[int, ...]) -> Tensor:
    return like.new_empty((*shape[:-2], shape[-1], shape[-2])).mT.detach()


def report_words(a: Tensor, wait: bool) -> Tensor:
    return a.new_empty((*a.shape[:-2], 0 if wait else WORDS), dtype=torch.int32)


def save_factors(ctx: Any, inputs: tuple[Any, ...], output: Outputs) -> None:
    ctx.option = inputs[1]
    ctx.save_for_backward(*output[:2])


def eigh_backward(ctx: Any, grad_w: Tensor, grad_v: Tensor, _words: Tensor) -> tuple[Tensor | None, ...]:
    w, v = ctx.saved_tensors
    if v.shape[-1] != w.shape[-1]:
        raise RuntimeError("eigh: the gradient needs vectors=True")
    return derivatives.eigh_gradient(w, v, grad_w, grad_v, ctx.option), None, None, None


def qr_backward(ctx: Any, grad_q: Tensor, grad_r: Tensor, _words: Tensor) -> tuple[Tensor | None, ...]:
    q, r = ctx.saved_tensors
    return derivatives.qr_gradient(q, r, grad_q, grad_r), None, None


def register(name: str, run: Operator, fake: Operator, backward: Callable[..., object], wait: bool) -> Operator:
    tags = (torch.Tag.cudagraph_unsafe,) if wait else ()
    definition = torch.library.custom_op(f"verla::{name}", run, mutates_args=(), tags=tags)
    definition.register_fake(fake)
    definition.register_autograd(backward, setup_context=save_factors)
    operator: Operator = getattr(torch.ops.verla, name).default

    def batched(_info: object, dims: tuple[int, ...], a: Tensor, *options: object) -> tuple[Outputs, tuple[int, ...]]:
        return operator(a.movedim(dims[0], 0), *options), (0, 0, 0)

    definition.register_vmap(batched)
    return operator


def define_eigh(name: str, wait: bool) -> Operator:
    def run(a: Tensor, uplo: str | None = None, vectors: bool = True, check: bool = True) -> Outputs:
        w, *others = _direct.eigh(name if vectors or not wait else "eigvalsh", a, uplo, vectors, check, wait, None)
        v = others[0] if vectors else by_columns(a, (*a.shape[:-1], 0))
        return w, v, report_words(a, wait) if wait else others[-1]

    def fake(a: Tensor, uplo: str | None = None, vectors: bool = True, check: bool = True) -> Outputs:
        w = a.new_empty(a.shape[:-1], dtype=a.dtype.to_real())
        return w, by_columns(a, (*a.shape[:-1], a.shape[-1] if vectors else 0)), report_words(a, wait)

    return register(name, run, fake, eigh_backward, wait)


def define_qr(name: str, wait: bool) -> Operator:
    def run(a: Tensor, mode: str = "reduced", check: bool = True) -> Outputs:
        q, r, *words = _direct.qr(name, a, mode, check, wait, None)
        return q, r, report_words(a, wait) if wait else words[0]

    def fake(a: Tensor, mode: str = "reduced", check: bool = True) -> Outputs:
        q, r = _direct.factor_shapes(a.shape, mode)
        return by_columns(a, q), by_columns(a, r), report_words(a, wait)

    return register(name, run, fake, qr_backward, wait)


eigh, eigh_ex = define_eigh("eigh", wait=True), define_eigh("eigh_ex", wait=False)
qr, qr_ex = define_qr("qr", wait=True), define_qr("qr_ex", wait=False)
