"""The precision in which a routine, the loss around it and its derivative are computed."""

import os
from collections.abc import Callable

import torch
from torch import Tensor

from .._frameworks.for_torch import is_intercepted
from .._rule import Precision

WIDER = {torch.float32: torch.float64, torch.complex64: torch.complex128}
SHORTENED_PRODUCTS = {"tf32": 2.0**-10, "bf16": 2.0**-7}
"""The ε of float32 products, under the settings that round their factors."""


def precision_of(a: Tensor) -> Precision:
    """For a routine that is called on `a` under the present settings."""
    info = torch.finfo(a.dtype)
    loss_eps = info.eps
    if a.dtype in WIDER and a.device.type in ("cpu", "cuda"):
        backend = torch.backends.cuda if a.is_cuda else torch.backends.mkldnn
        loss_eps = SHORTENED_PRODUCTS.get(backend.matmul.fp32_precision, loss_eps)
        if a.is_cuda and os.environ.get("NVIDIA_TF32_OVERRIDE") == "1":
            loss_eps = max(loss_eps, SHORTENED_PRODUCTS["tf32"])
        if not a.is_complex() and torch.is_autocast_enabled(a.device.type):
            loss_eps = max(loss_eps, torch.finfo(torch.get_autocast_dtype(a.device.type)).eps)
    return Precision(info.eps, info.tiny, loss_eps)


def converter_for(a: Tensor) -> Callable[[Tensor], Tensor]:
    """What brings tensors to the type in which a derivative at `a` is computed.

    That is double precision, which no setting shortens, unless the products are full now and nothing records them to
    be run or differentiated later, under other settings.
    """
    now = precision_of(a)
    if now.loss_eps == now.eps and not torch.is_grad_enabled() and not is_intercepted(a):
        return lambda x: x
    return lambda x: x.to(WIDER.get(x.dtype, x.dtype))
