"""Brings tensors to an operator, by steps that torch can trace and differentiate."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.autograd import forward_ad

from .. import _direct
from .._devices import resolve
from .._frameworks import common_framework
from .._frameworks.for_torch import FRAMEWORK, is_differentiated, is_intercepted
from .._operation import Formula, Options, Request
from .._types import Array
from . import operators


def adopt(caller: str, operands: Sequence[Array]) -> list[Tensor]:
    if all(isinstance(x, Tensor) and x.layout == torch.strided for x in operands):
        return list(operands)
    _, like = common_framework(caller, operands)
    return [
        x if isinstance(x, Tensor) and x.layout == torch.strided else FRAMEWORK.adopt(caller, x, like) for x in operands
    ]


def is_followed(x: Array) -> bool:
    """If it is not, a call can skip the operator, which takes longer than a 3×3."""
    return (
        torch.compiler.is_compiling() or is_intercepted(x) or type(x) is not Tensor or x.is_meta or is_differentiated(x)
    )


def is_plain_on_cpu(x: Array) -> bool:
    """Whether it is a tensor that its address and strides describe, and that nothing follows."""
    if type(x) is not Tensor or not x.is_cpu or x.layout is not torch.strided or x.is_neg() or x.is_conj():
        return False
    may_be_differentiated = x.requires_grad or forward_ad._current_level >= 0
    return not (is_intercepted(x) or (may_be_differentiated and is_differentiated(x)))


def run(request: Request, operands: Sequence[Array], device: object) -> list[Tensor]:
    tensors = adopt(request.caller, operands)
    for tensor in tensors:
        if is_followed(tensor):
            break
    else:
        return _direct.run(request, tensors, device, adopted=True)
    request.operation.measure(request.caller, [x.shape for x in tensors])  # a compiler would wrap the operator's error
    home = tensors[0].device
    if device is not None:
        tensors = [x.to(resolve(device, str(home))) for x in tensors]
    results = operators.call(request, tensors)
    return [x.to(home) for x in (results if request.reports else results[:-1])]


def apply(formula: Formula, tensors: Sequence[Tensor], options: Options) -> list[Tensor]:
    return operators.listed(operators.OPERATORS[formula.name](*tensors, *options))
