"""Remembers calls by a few numbers of their first matrix, which is then known again though rounded otherwise."""

import collections

import torch
from torch import Tensor

PROJECTIONS = 8
TOLERANCE = 0.02
"""Of a sketch's length. It allows for the rounding of bfloat16."""
MOST_CALLS = 4096


def sketch(a: Tensor) -> Tensor:
    """Its weights are not drawn at random, since a checkpoint counts on the state of the generator."""
    rows, cols = a.shape[-2:]
    with torch.no_grad():
        counts = torch.arange((rows + cols) * PROJECTIONS, dtype=torch.float32, device=a.device)
        weights = counts.square().cos().reshape(-1, PROJECTIONS).to(a.dtype)
        projections: Tensor = ((a[(0,) * (a.ndim - 2)] @ weights[rows:]) * weights[:rows]).sum(0)
        return projections.nan_to_num(0, 0, 0)


def kind(a: Tensor) -> object:
    return a.shape[-2:], a.dtype, a.device


class Sketches:
    """Of the latest calls."""

    def __init__(self) -> None:
        self.calls: collections.deque[tuple[object, Tensor]] = collections.deque(maxlen=MOST_CALLS)

    def add(self, a: Tensor) -> None:
        self.calls.append((kind(a), sketch(a)))

    def __contains__(self, a: Tensor) -> bool:
        own, own_kind = sketch(a), kind(a)
        others = [other for other_kind, other in self.calls.copy() if other_kind == own_kind]
        return bool(others) and bool((torch.stack(others) - own).norm(dim=1).min() <= TOLERANCE * own.norm())
