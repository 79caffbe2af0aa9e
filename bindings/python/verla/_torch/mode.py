"""The mode through which PyTorch hands over its calls, however they were imported."""

import collections
import contextlib
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from . import reruns, sentry
from .stand_ins import STAND_INS, UNIQUE

SCALARS = (torch.float32, torch.float64, torch.complex64, torch.complex128)
FIRST_NAMES = ("A", "input", "x", "a", "LU")
"""What PyTorch's functions call their first tensor."""


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def tell_left(name: str) -> None:
    """A checkpoint may skip itself without gradients, so the first run of a block between two may have been Verla's."""
    advice = "enter verla.patched() inside the innermost function that is checkpointed"
    if name not in UNIQUE and reruns.is_second_run():
        raise RuntimeError(f"{name} may not repeat its results in a block between two checkpoints: {advice}")
    sentry.watch(name)
    warnings.warn(f"{name} is left to PyTorch, as it may be repeated: {advice}", RuntimeWarning, stacklevel=3)


def written(out: Any, result: Any) -> Any:
    if not isinstance(result, Tensor):
        return type(result)([written(*pair) for pair in zip(out, result, strict=True)])
    if out.device != result.device or not torch.can_cast(result.dtype, out.dtype):
        raise RuntimeError(f"expected out to hold {result.dtype} on {result.device}, got {out.dtype} on {out.device}")
    return out.resize_(result.shape).copy_(result)


class Patched(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.calls: collections.Counter[str] = collections.Counter()
        self.exits = contextlib.ExitStack()

    def __enter__(self) -> collections.Counter[str]:
        self.exits.enter_context(reruns.block())
        super().__enter__()
        return self.calls

    def __exit__(self, *error: object) -> None:
        super().__exit__(*error)
        self.exits.close()

    def __torch_function__(
        self, func: Callable[..., Any], _types: object, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        stand_in, kwargs = STAND_INS.get(func), kwargs or {}
        if stand_in is None:
            return func(*args, **kwargs)
        options = dict(kwargs)
        out = options.pop("out", None)
        operands = args or [options.pop(name) for name in FIRST_NAMES if name in options]
        # PyTorch refuses the other types, unless it casts them, and its callers may count on that.
        is_solved = operands[0].dtype in SCALARS or torch.is_autocast_enabled(operands[0].device.type)
        if not is_solved or not options.pop("pivot", True):
            return func(*args, **kwargs)
        state = reruns.state
        if state != reruns.ONCE and not (state == reruns.IN_FUNCTION and stand_in.__name__ in UNIQUE):
            if state != reruns.IN_BACKWARD:
                tell_left(stand_in.__name__)
            return func(*args, **kwargs)
        if not torch.compiler.is_compiling():
            self.calls[stand_in.__name__] += 1
        result = stand_in(sentry.noted(stand_in.__name__, operands[0]), *operands[1:], **options)
        return result if out is None else written(out, result)
