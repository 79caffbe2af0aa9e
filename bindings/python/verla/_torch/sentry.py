"""Stops a backward pass from repeating with PyTorch a call that Verla took without a graph, as under a bare no_grad.

Such a first run of a checkpoint looks like an optimizer's step, and leaves no node or hook. The second may come from
any thread at any time, so only the dispatcher sees it. It cannot be given to Verla there: its first run may as well
have been PyTorch's, on the same matrix. It is refused if PyTorch has not had that matrix before.
"""

import functools
import threading
import warnings
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .reruns import is_forward_mode_off
from .sketches import Sketches

OPERATORS = {
    "eig": ("linalg_eig",),
    "eigh": ("_linalg_eigh",),
    "eigvals": ("linalg_eig", "_linalg_eigvals"),
    "lstsq": ("linalg_lstsq",),
    "lu": ("linalg_lu",),
    "lu_factor": ("linalg_lu_factor_ex",),
    "old_svd": ("_linalg_svd",),
    "qr": ("linalg_qr",),
    "svd": ("_linalg_svd",),
}
"""For each stand-in that chooses signs, an order or pivots, the operators that PyTorch would reach."""

# The last key before a device's kernel. Every call has it, and only PyTorch's factories use it.
KEY = torch.DispatchKey.BackendSelect
LATER_KEYS = torch._C._dispatch_keyset_full_after(KEY)


class FirstRun(NamedTuple):
    shape: tuple[int, ...] | None
    """Of one matrix, since a batch may be repeated in pieces. A compiled function may have any."""
    in_grad_mode: bool
    """If so, it had no graph because its matrix required no gradient."""


first_runs: dict[str, set[FirstRun]] = {}
pytorchs_runs: dict[str, Sketches] = {}
library = torch.library.Library("aten", "IMPL")
noting = threading.Lock()


def makes_a_graph() -> bool:
    """A compiled function makes its graph as a Function, in which grad mode is off."""
    return bool(torch.is_grad_enabled()) or is_forward_mode_off()


def may_repeat(operator: str, a: Tensor, in_backward: bool) -> bool:
    """Two calls in grad mode on a matrix that needs no gradient are how a user compares the libraries."""
    if not (in_backward or makes_a_graph()):
        return False
    modes = (False, True) if in_backward or a.requires_grad else (False,)
    return any((shape, mode) in first_runs[operator] for shape in (tuple(a.shape[-2:]), None) for mode in modes)


def watched(operator: str, overload: Any, keys: Any, a: Tensor, *args: Any, **kwargs: Any) -> Any:
    result = overload.redispatch(keys & LATER_KEYS, a, *args, **kwargs)
    is_traced = type(a) not in (Tensor, torch.nn.Parameter) or a.is_meta
    has_values_alone = operator in ("_linalg_eigh", "_linalg_svd") and result[-1].numel() == 0
    if is_traced or has_values_alone or a.numel() == 0:
        return result
    in_backward = torch._C._current_graph_task_id() >= 0
    if not in_backward:
        pytorchs_runs[operator].add(a)
    if may_repeat(operator, a, in_backward):
        message = (
            f"PyTorch may be repeating a call that Verla took without gradients ({operator.lstrip('_')}). Their "
            "results differ in signs or order, so if this is the second run of a checkpoint, its gradient is wrong: "
            "enter verla.patched() inside the function that is repeated"
        )
        if in_backward and makes_a_graph() and a not in pytorchs_runs[operator]:
            raise RuntimeError(message)
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return result


def watch(name: str) -> None:
    """Before the first call of a routine that a block takes, or leaves to PyTorch."""
    with noting:
        for operator in OPERATORS.get(name, ()):
            if operator not in first_runs:
                first_runs[operator], pytorchs_runs[operator] = set(), Sketches()
                overloads = getattr(torch.ops.aten, operator)
                for overload in (getattr(overloads, each) for each in overloads.overloads()):
                    library.impl(overload, functools.partial(watched, operator, overload), KEY.name, with_keyset=True)


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def remember(name: str, shape: tuple[int, ...] | None, in_grad_mode: bool) -> None:
    watch(name)
    for operator in OPERATORS[name]:
        first_runs[operator].add(FirstRun(shape, in_grad_mode))


def note(name: str, a: Tensor) -> None:
    """For each call that Verla has taken."""
    if name in OPERATORS and not (torch.is_grad_enabled() and a.requires_grad):
        remember(name, None if torch.compiler.is_compiling() else tuple(a.shape[-2:]), torch.is_grad_enabled())
