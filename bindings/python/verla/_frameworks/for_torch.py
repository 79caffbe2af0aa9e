from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch.autograd import forward_ad

from .. import _core
from .._devices import LEGACY_STREAM
from .._types import Array, Shape, packed_strides
from .base import HOST, Framework, Place
from .for_numpy import NUMPY


def is_differentiated(tensor: Array) -> bool:
    if tensor.requires_grad and torch.is_grad_enabled():
        return True
    forward_mode = torch.compiler.is_compiling() or torch._C._is_fwd_grad_enabled()  # which is off inside an operator
    return forward_mode and forward_ad.unpack_dual(tensor).tangent is not None


def is_transforming() -> bool:
    """Whether the call is inside a transform of torch.func, at any depth."""
    return bool(torch._C._are_functorch_transforms_active())


def is_intercepted(tensor: Array) -> bool:
    """Whether a transform, a tracer, a dispatch mode or a subclass expects to see every operation on the tensor."""
    return (
        is_transforming()
        or torch._C._functorch.is_legacy_batchedtensor(tensor)
        or torch.jit.is_tracing()
        or torch._C._len_torch_dispatch_stack() > 0
        or torch._C._dispatch_tls_is_dispatch_key_included(torch._C.DispatchKey.PreDispatch)
        or type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__
    )


def expect_constant(routine: str, tensor: Array) -> None:
    """The library reads and writes memory behind PyTorch's back, so nothing may be following the tensor."""
    if is_intercepted(tensor):
        raise NotImplementedError(
            f"{routine} is no PyTorch operator, so it cannot be traced or transformed: call it on plain tensors, "
            "outside torch.func, make_fx, torch.jit.trace, torch.export and dispatch modes"
        )
    if is_differentiated(tensor):
        raise NotImplementedError(f"{routine} has no gradient: detach the tensor, or call it under torch.no_grad()")


def tensors_in(value: object) -> Iterator[Array]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from tensors_in(item)


def is_allocators_own(tensor: Array) -> bool:
    """Whether `record_stream` guards it. Foreign memory cannot be resized, and a lazy view would be copied."""
    return (
        type(tensor) is torch.Tensor
        and tensor.untyped_storage().resizable()
        and not (tensor.is_conj() or tensor.is_neg())
    )


class Torch(Framework):
    name = "PyTorch"

    def adopt(self, routine: str, value: Array, like: Array) -> Array:
        if not isinstance(value, torch.Tensor):
            for tensor in tensors_in(value):
                expect_constant(routine, tensor)
            return torch.tensor(np.array(NUMPY.adopt(routine, value, None)), device=like.device)
        if value.layout != torch.strided:
            raise TypeError(f"{routine}: expected a dense tensor, got {value.layout}; use its to_dense()")
        expect_constant(routine, value)
        return value

    def place(self, array: Array) -> Place:
        if array.is_cpu:
            return HOST
        if not array.is_cuda:
            raise _core.DeviceError(f"expected a tensor on the CPU or a CUDA device, got one on {array.device}")
        index = array.get_device()
        return f"cuda:{index}", torch.cuda.current_stream(index).cuda_stream or LEGACY_STREAM

    def empty(self, shape: Shape, dtype: str, like: Array) -> Array:
        return torch.empty(shape, dtype=getattr(torch, dtype), device=like.device)

    def empty_by_columns(self, shape: Shape, dtype: str, like: Array) -> tuple[Array, bool]:
        """No view, since autograd forbids changing one that an operator made."""
        strides = packed_strides(shape, by_columns=True)
        return torch.empty_strided(shape, strides, dtype=getattr(torch, dtype), device=like.device), False

    def arrange(self, array: Array, dtype: str, shape: Shape, packed: Shape) -> Array:
        return array.to(getattr(torch, dtype)).broadcast_to(shape).reshape(packed)

    def contiguous(self, array: Array) -> Array:
        return array.contiguous()

    def export(self, array: Array, stream: int | None) -> object:
        # The work goes on torch's own current stream, so there is no other to order. DLPack has no lazy conjugate.
        if array.requires_grad or array.is_conj() or array.is_neg():
            array = array.detach().resolve_conj().resolve_neg()
        return torch.utils.dlpack.to_dlpack(array)

    def obstacle(self, array: Array) -> str:
        return "a lazily conjugated or negated view" if array.is_conj() or array.is_neg() else ""

    def is_capturing(self, array: Array) -> bool:
        return bool(array.is_cuda and torch.cuda.is_current_stream_capturing())

    def changed(self, array: Array) -> None:
        torch.autograd.graph.increment_version(array)  # so that a backward pass that saved it refuses to run

    def at_risk(self, operands: list[Array], held: list[object]) -> list[object]:
        if torch.cuda.get_allocator_backend() != "native":
            return operands
        kept: list[object] = []
        for tensor in operands:
            if is_allocators_own(tensor):
                tensor.record_stream(torch.cuda.current_stream(tensor.get_device()))
            else:
                kept.append(tensor)
        return kept

    def scratch(self, like: Array, held: list[object]) -> Callable[[int], int]:
        def allocate(size: int) -> int:
            memory = self.empty((size,), "uint8", like)
            held.append(memory)
            return int(memory.data_ptr())

        return allocate


FRAMEWORK = Torch()
