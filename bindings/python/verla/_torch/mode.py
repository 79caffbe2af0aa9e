"""The mode through which PyTorch hands over its calls, however they were imported. Nothing in PyTorch is changed."""

import collections
import sys
import traceback
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from .stand_ins import STAND_INS

SCALARS = (torch.float32, torch.float64, torch.complex64, torch.complex128)
FIRST_NAMES = ("A", "input", "x", "a", "LU")
"""What PyTorch's functions call their first tensor."""


def checkpoints() -> int:
    """How deep the caller is in code that a backward pass will run again, and then with no mode."""
    frames = traceback.walk_stack(sys._getframe())
    return sum(frame.f_globals.get("__name__") == "torch.utils.checkpoint" for frame, _ in frames)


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
        self.depth = 0

    def __enter__(self) -> collections.Counter[str]:
        self.depth = checkpoints()
        super().__enter__()
        return self.calls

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
        if not torch.compiler.is_compiling():
            if checkpoints() > self.depth:
                # The second run would be PyTorch's, whose vectors have other signs, and the gradient would be wrong.
                advice = "enter verla.patched() inside the checkpointed function"
                warnings.warn(f"{stand_in.__name__} is left to PyTorch: {advice}", RuntimeWarning, stacklevel=2)
                return func(*args, **kwargs)
            self.calls[stand_in.__name__] += 1
        result = stand_in(*operands, **options)
        return result if out is None else written(out, result)
