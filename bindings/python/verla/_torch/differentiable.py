"""Gives an operator its rule, so that it can be mapped, and differentiated in any nesting of the two modes.

Wherever autocast or TF32 could shorten its products, a rule is given double precision.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from .._algebra import is_inexact
from .._rule import Derivatives, Point, Rule
from .precision import converter_for, precision_of


def function_of(name: str, rule: Rule, option_count: int, *, waits: bool, with_words: bool) -> Any:
    """The autograd.Function of verla::name. Its tensors come before its options, and all have one batch.

    With `with_words`, its last result holds the reports, or is empty.
    """

    def derive(ctx: Any, saved: Sequence[Tensor], known: Derivatives, reverse: bool) -> list[Tensor | None]:
        inputs, outputs = saved[: ctx.count], saved[ctx.count : len(saved) - with_words]
        targets = inputs if reverse else outputs
        known = [x if x is not None and is_inexact(x) else None for x in known[: len(outputs if reverse else inputs)]]
        if all(x is None for x in known):
            return [None] * len(targets)
        convert = converter_for(saved[0])
        wanted = ctx.needs_input_grad[: ctx.count] if reverse else [x is not None for x in known]
        point = Point(
            name, [*map(convert, inputs)], ctx.options, [*map(convert, outputs)], ctx.precision, waits, wanted
        )
        words = saved[-1] if with_words and saved[-1].shape[-1] else None
        found = rule.derive(point, [x if x is None else convert(x) for x in known], reverse=reverse, words=words)
        return [None if d is None else d.to(x.dtype) for d, x in zip(found, targets, strict=True)]

    class Function(torch.autograd.Function):  # type: ignore[misc]
        @staticmethod
        def forward(*inputs: object) -> Any:
            with torch._C._AutoDispatchBelowAutograd():
                return getattr(torch.ops.verla, name).default(*inputs)

        @staticmethod
        def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
            tensors = [x for x in inputs if isinstance(x, Tensor)]
            ctx.count, ctx.arguments = len(tensors), len(inputs)
            ctx.options = inputs[len(tensors) :][:option_count]
            ctx.precision = precision_of(tensors[0]) if is_inexact(tensors[0]) else None
            ctx.set_materialize_grads(False)
            tensors += output if isinstance(output, tuple) else [output]
            ctx.save_for_backward(*tensors)
            ctx.save_for_forward(*tensors)

        @staticmethod
        def backward(ctx: Any, *gradients: Tensor | None) -> tuple[Tensor | None, ...]:
            return *derive(ctx, ctx.saved_tensors, gradients, True), *[None] * (ctx.arguments - ctx.count)

        @staticmethod
        def jvp(ctx: Any, *tangents: Tensor | None) -> Any:
            # PyTorch turns forward mode off in here, which would hide the rule from an enclosing forward mode. Only
            # the tangents of this level must be hidden. A compiled graph does not tell forward_ad its level.
            with forward_ad._set_fwd_grad_enabled(True):
                saved = [forward_ad.unpack_dual(x, level=0).primal if is_inexact(x) else x for x in ctx.saved_tensors]
                found = *derive(ctx, saved, tangents, False), *[None] * with_words
            return found if len(found) > 1 else found[0]

        @staticmethod
        def vmap(info: Any, axes: tuple[int | None, ...], *inputs: Any) -> tuple[Any, int]:
            def batched(x: Any, axis: int | None) -> Any:
                if axis is not None:
                    return x.movedim(axis, 0)
                return x.expand(info.batch_size, *x.shape) if isinstance(x, Tensor) else x

            return getattr(torch.ops.verla, name).default(*map(batched, inputs, axes)), 0

    return type(name, (Function,), {})  # which names the routine in a grad_fn
