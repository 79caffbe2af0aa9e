"""Stops PyTorch from repeating for a gradient a call that Verla took, as in a checkpoint under a bare no_grad.

Such a first run looks like an optimizer's step, and leaves no node or hook. The second may come from any thread at any
time, so only the dispatcher sees it. It cannot be given to Verla there: its first run may as well have been PyTorch's,
on the same matrix. So it is refused.
"""

import collections
import contextvars
import functools
import threading
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .reruns import is_forward_mode_off
from .sketches import Sketch, Sketches, sketch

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

# Who made a call that may have been a first run, and how.
PYTORCH = "PyTorch"
NO_GRAD = "Verla, with grad mode off"
CONSTANT = "Verla, on a matrix that needs no gradient"
GRAPH = "Verla, with a graph that the caller may drop"

NEAR = 0.02
"""The distance within which two matrices count as one. It allows for the rounding of bfloat16."""

runs: collections.defaultdict[tuple[str, str], Sketches] = collections.defaultdict(Sketches)
"""By operator and by who made them."""
watched_operators: set[str] = set()
hides_choices = contextvars.ContextVar("hides_choices", default=False)
"""Whether the operator is called by another, such as `pinv`, in whose result no sign shows."""
library = torch.library.Library("aten", "IMPL")
noting = threading.Lock()


def makes_a_graph() -> bool:
    """A compiled function makes its graph as a Function, in which grad mode is off."""
    return bool(torch.is_grad_enabled()) or is_forward_mode_off()


def may_repeat(operator: str, call: Sketch, needs_gradient: bool, in_backward: bool) -> bool:
    """One of Verla's calls. Two of the same sort are how a user compares the libraries."""

    def has_had(maker: str) -> bool:
        return runs[operator, maker].distance(call) <= NEAR

    makers = [NO_GRAD, CONSTANT] if in_backward or needs_gradient else [NO_GRAD]
    if in_backward and not has_had(PYTORCH):
        is_known = any(call.kind in runs[operator, maker].kinds for maker in makers)
        if (is_known and makes_a_graph()) or has_had(GRAPH):
            return True
    if any(map(has_had, makers)):
        return True
    if in_backward or not needs_gradient:
        return False
    if any(runs[operator, maker].has_lost(call.kind) for maker in makers):
        return True
    # This call has been compared with all since the last, so a model that alternates with Verla is never refused.
    for maker in makers:
        runs[operator, maker].settle(call.kind)
    return False


def watched(operator: str, overload: Any, keys: Any, a: Tensor, *args: Any, **kwargs: Any) -> Any:
    result = overload.redispatch(keys & LATER_KEYS, a, *args, **kwargs)
    is_traced = type(a) not in (Tensor, torch.nn.Parameter) or a.is_meta
    is_recorded = a.is_cuda and torch.cuda.is_current_stream_capturing()
    has_values_alone = operator in ("_linalg_eigh", "_linalg_svd") and result[-1].numel() == 0
    if is_traced or is_recorded or has_values_alone or hides_choices.get() or a.numel() == 0:
        return result
    call, in_backward = sketch(a), torch._C._current_graph_task_id() >= 0
    if not in_backward:
        runs[operator, PYTORCH].add(call)
    if (in_backward or makes_a_graph()) and may_repeat(operator, call, a.requires_grad, in_backward):
        raise RuntimeError(
            f"PyTorch may be repeating a call that Verla took ({operator.lstrip('_')}). Their results differ in signs "
            "or order, so if this is the second run of a checkpoint, its gradient would be wrong: enter "
            "verla.patched() inside the function that is repeated, or else make this call under torch.no_grad()"
        )
    return result


def hiding_choices(kernel: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    token = hides_choices.set(True)
    try:
        return kernel(*args, **kwargs)
    finally:
        hides_choices.reset(token)


def watched_pinv(keys: Any, *args: Any, **kwargs: Any) -> Any:
    return hiding_choices(torch.ops.aten.linalg_pinv.atol_rtol_tensor.redispatch, keys & LATER_KEYS, *args, **kwargs)


def exempt_unsigned_results() -> None:
    """`pinv` finds vectors, and so do the two routines for values when those need a gradient."""
    aten = torch.ops.aten
    library.impl(aten.linalg_pinv.atol_rtol_tensor, watched_pinv, KEY.name, with_keyset=True)
    for values in (aten.linalg_eigvalsh.default, aten.linalg_svdvals.default):
        for key in ("AutogradCPU", "AutogradCUDA"):
            library.impl(values, functools.partial(hiding_choices, values.decompose), key)


def watch(name: str) -> None:
    """Before the first call of a routine that a block takes, or leaves to PyTorch."""
    aten = torch.ops.aten
    with noting:
        for operator in set(OPERATORS.get(name, ())) - watched_operators:
            if not watched_operators:
                exempt_unsigned_results()
            watched_operators.add(operator)
            overloads = getattr(aten, operator)
            for overload in (getattr(overloads, each) for each in overloads.overloads()):
                if overload is not aten.linalg_lu_factor_ex.out:  # that of solve, inv and det
                    library.impl(overload, functools.partial(watched, operator, overload), KEY.name, with_keyset=True)


@torch.library.custom_op("verla::remember", mutates_args=(), tags=[torch.Tag.cudagraph_unsafe])  # type: ignore[untyped-decorator]
def remember(a: Tensor, name: str, maker: str) -> Tensor:
    """Returns 1. As an operator it sees the numbers within torch.func and compiled functions too."""
    watch(name)
    if a.numel() > 0:
        call = sketch(a)
        for operator in OPERATORS[name]:
            runs[operator, maker].add(call)
    return a.new_ones(())


remember.register_fake(lambda a, *_: a.new_ones(()))
remember.register_vmap(lambda _info, axes, a, *rest: (remember(a.movedim(axes[0], 0), *rest), None))


def noted(name: str, a: Tensor) -> Tensor:
    """The matrix of a call that Verla is about to take."""
    if name not in OPERATORS or a.ndim < 2:
        return a
    one = remember(a.detach(), name, (GRAPH if a.requires_grad else CONSTANT) if torch.is_grad_enabled() else NO_GRAD)
    return a * one if torch.compiler.is_compiling() else a  # a compiler drops what is not used
