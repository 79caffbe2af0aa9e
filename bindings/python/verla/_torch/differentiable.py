"""Makes a routine a PyTorch operator that can be traced, mapped, and differentiated in any nesting of the two modes.

A routine supplies a `Rule`: its first derivative in each mode, written in torch's own operations. Higher derivatives
are those of the rule. Wherever autocast or TF32 could shorten its products, a rule is given double precision.
"""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd import forward_ad

from .._frameworks import untraced
from .precision import Precision, converter_for, precision_of

Operator = Callable[..., Any]
"""Returns a tensor, or a tuple of them."""
Derivatives = Sequence[Tensor | None]

LIBRARY = torch.library.Library("verla", "FRAGMENT")


class Point(NamedTuple):
    """The call at which a derivative is taken."""

    routine: str
    inputs: Sequence[Any]
    outputs: Sequence[Tensor]
    precision: Precision
    waits: bool
    """Whether the routine may wait for the device, and so raise an error that depends on the data."""


class Rule(NamedTuple):
    """Each takes a `Point` and the derivatives that are known, and returns the others. It may omit the last Nones."""

    tangents: Callable[..., Derivatives]
    """From a tangent for each tensor among the inputs, or None where it is constant, to those of the outputs."""
    gradients: Callable[..., Derivatives]
    """From a gradient for each output, or None where the loss does not use it, to those of the inputs."""


def define(name: str, run: Operator, fake: Operator, rule: Rule, *, waits: bool) -> Operator:
    """Registers `run` as verla::name. Its tensors come before its options, and all have the same leading batch axes.

    `fake` gives empty outputs with the shapes and strides of the real ones.
    """
    schema = torch.library.infer_schema(run, mutates_args=())
    LIBRARY.define(name + schema, tags=(torch.Tag.pt2_compliant_tag, *([torch.Tag.cudagraph_unsafe] if waits else [])))
    operator: Operator = getattr(torch.ops.verla, name).default
    function = function_of(name, operator, rule, waits)
    defaults = [parameter.default for parameter in inspect.signature(run).parameters.values()]

    @untraced
    def differentiate(*inputs: object) -> Any:
        return function.apply(*inputs, *defaults[len(inputs) :])

    LIBRARY.impl(name, untraced(run), "CompositeExplicitAutograd")
    torch.library.register_fake(operator, fake, lib=LIBRARY)
    # torch.func takes an autograd.Function only from outside its transforms, so that is where it is handed over.
    for key in ("Autograd", "FuncTorchDynamicLayerFrontMode"):
        LIBRARY.impl(name, differentiate, key)
    return operator


def function_of(name: str, operator: Operator, rule: Rule, waits: bool) -> Any:
    def derive(ctx: Any, formula: Callable[..., Derivatives], saved: Sequence[Tensor], known: Derivatives) -> Any:
        if all(x is None for x in known):
            return []
        convert = converter_for(saved[0])
        tensors = [convert(x) for x in saved]
        point = Point(name, [*tensors[: ctx.count], *ctx.options], tensors[ctx.count :], ctx.precision, waits)
        return formula(point, *(None if x is None else convert(x) for x in known))

    def fitted(derivatives: Derivatives, tensors: Sequence[Tensor], length: int) -> tuple[Tensor | None, ...]:
        narrowed = [None if d is None else d.to(x.dtype) for d, x in zip(derivatives, tensors, strict=False)]
        return *narrowed, *[None] * (length - len(narrowed))

    class Function(torch.autograd.Function):  # type: ignore[misc]
        @staticmethod
        def forward(*inputs: object) -> Any:
            with torch._C._AutoDispatchBelowAutograd():
                return operator(*inputs)

        @staticmethod
        def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
            tensors = [x for x in inputs if isinstance(x, Tensor)]
            ctx.count, ctx.options, ctx.precision = len(tensors), inputs[len(tensors) :], precision_of(tensors[0])
            ctx.set_materialize_grads(False)
            tensors += output if isinstance(output, tuple) else [output]
            ctx.save_for_backward(*tensors)
            ctx.save_for_forward(*tensors)

        @staticmethod
        def backward(ctx: Any, *gradients: Tensor | None) -> tuple[Tensor | None, ...]:
            saved = ctx.saved_tensors
            return fitted(derive(ctx, rule.gradients, saved, gradients), saved, ctx.count + len(ctx.options))

        @staticmethod
        def jvp(ctx: Any, *tangents: Tensor | None) -> Any:
            # PyTorch turns forward mode off in here, which would hide the rule from an enclosing forward mode. Only
            # the tangents of this level must be hidden. A compiled graph does not tell forward_ad its level.
            with forward_ad._set_fwd_grad_enabled(True):
                saved = [forward_ad.unpack_dual(x, level=0).primal for x in ctx.saved_tensors]
                outputs = saved[ctx.count :]
                found = fitted(derive(ctx, rule.tangents, saved, tangents[: ctx.count]), outputs, len(outputs))
            return found if len(found) > 1 else found[0]

        @staticmethod
        def vmap(info: Any, axes: tuple[int | None, ...], *inputs: Any) -> tuple[Any, int]:
            def batched(x: Any, axis: int | None) -> Any:
                if axis is not None:
                    return x.movedim(axis, 0)
                return x.expand(info.batch_size, *x.shape) if isinstance(x, Tensor) else x

            return operator(*map(batched, inputs, axes)), 0

    return type(name, (Function,), {})  # which names the routine in a grad_fn
