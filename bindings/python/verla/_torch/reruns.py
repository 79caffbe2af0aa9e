"""Tells whether a backward pass may run the present code again, as any library's activation checkpoints do.

A backward pass has no mode, so the second run is PyTorch's. It may start from any node or hook of the graph, so no mode
can be carried to it. The first run must then be PyTorch's too, or one set of vectors would get the gradient of another.
"""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch.autograd import forward_ad

from .stand_ins import STAND_INS

# What the present code is, as seen from the innermost block.
ONCE = 0
IN_FUNCTION = 1
"""The forward of an autograd.Function. A second run has to give the same results."""
UNDER_HOOKS = 2
"""Saved-tensor hooks are on. A second run has to save the same tensors too."""
IN_BACKWARD = 3
"""A backward pass that was started past the mode. This may be the second run."""

Hooks = tuple[Callable[[Any], Any], Callable[[Any], Any]]


class Start(NamedTuple):
    """What was under way when a block began. Whatever repeats that enters the block again."""

    hooks: Hooks | None
    backward_pass: int
    sees_functions: bool


class Blocks(threading.local):
    def __init__(self) -> None:
        self.open: list[Start] = []
        self.entered = 0


blocks = Blocks()


def innermost_hooks() -> Hooks | None:
    hooks: Hooks | None = torch._C._autograd._top_saved_tensors_default_hooks(True)
    return hooks


def has_hooks_since(start: Start) -> bool:
    """Those of `save_on_cpu` repeat nothing, but may hide others."""
    hooks = innermost_hooks()
    if hooks is None or hooks == start.hooks:
        return False
    if not getattr(hooks[1], "__qualname__", "").startswith("save_on_cpu."):
        return True
    torch._C._autograd._pop_saved_tensors_default_hooks()
    try:
        return has_hooks_since(start)
    finally:
        torch._C._autograd._push_saved_tensors_default_hooks(*hooks)


def is_forward_mode_off() -> bool:
    """A Function's forward is the one place, beside inference, where PyTorch turns it off."""
    return not torch._C._is_fwd_grad_enabled() and not torch.is_inference_mode_enabled()


def __getattr__(name: str) -> int:
    """`state`. As an attribute of a module it is read anew, by a guard, before each run of a compiled function."""
    if name != "state":
        raise AttributeError(name)
    if not blocks.open:
        return IN_BACKWARD  # on one of autograd's own threads
    start = blocks.open[-1]
    if torch._C._current_graph_task_id() != start.backward_pass:
        return IN_BACKWARD
    if has_hooks_since(start):
        return UNDER_HOOKS
    return IN_FUNCTION if start.sees_functions and is_forward_mode_off() else ONCE


class Watch(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """Notes a call that is PyTorch's, and that a block would have taken."""

    has_seen = False

    def __torch_function__(
        self, func: Callable[..., Any], _types: object, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        self.has_seen = self.has_seen or func in STAND_INS
        return func(*args, **(kwargs or {}))


def unpack_watched(unpack: Callable[[Any], Any], packed: Any) -> Any:
    """Hooks that began before a block may repeat what is in it, and yet not the block."""
    before = blocks.entered
    with Watch() as watch:
        try:
            return unpack(packed)
        finally:
            if watch.has_seen and blocks.entered == before:
                raise RuntimeError(
                    "a saved-tensor hook has repeated with PyTorch what Verla computed, so the gradient would be "
                    "wrong: enter verla.patched() inside the function that is repeated, or before the hooks"
                )


def is_second_run() -> bool:
    """Whether a backward pass entered the innermost block."""
    return blocks.open[-1].backward_pass >= 0


@contextlib.contextmanager
def block() -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        hooks = innermost_hooks()
        if hooks is not None and getattr(hooks[1], "__module__", "") != "torch.utils.checkpoint":
            watched = functools.partial(unpack_watched, hooks[1])
            stack.enter_context(torch.autograd.graph.saved_tensors_hooks(hooks[0], watched))
        if forward_ad._current_level < 0:  # there are no tangents, so this only lets a further Function show
            stack.enter_context(forward_ad._set_fwd_grad_enabled(True))
        blocks.open.append(Start(innermost_hooks(), torch._C._current_graph_task_id(), torch._C._is_fwd_grad_enabled()))
        blocks.entered += 1
        stack.callback(blocks.open.pop)
        yield
