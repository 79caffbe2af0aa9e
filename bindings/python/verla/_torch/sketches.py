"""Remembers calls by a few numbers of their first matrix, which is then known again though rounded otherwise."""

import collections
import functools
import math
from typing import NamedTuple

import torch
from torch import Tensor

PROJECTIONS = 8
MOST_CALLS = 4096


@functools.lru_cache(maxsize=64)
def weights(count: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    """They are not drawn at random, since a checkpoint counts on the state of the generator."""
    counts = torch.arange(count * PROJECTIONS, dtype=torch.float32, device=device)
    return counts.square().cos().reshape(count, PROJECTIONS).to(dtype)


class Sketch(NamedTuple):
    kind: object
    """Of one matrix, since a batch may be repeated in pieces."""
    numbers: Tensor


def sketch(a: Tensor) -> Sketch:
    (rows, cols), dtype = a.shape[-2:], torch.promote_types(a.dtype, torch.float32)
    with torch.no_grad(), torch._C._DisableAutocast():
        both = weights(rows + cols, dtype, a.device)
        projections = ((a[(0,) * (a.ndim - 2)].to(dtype) @ both[rows:]) * both[:rows]).sum(0)
        return Sketch((rows, cols, dtype, a.device), projections.nan_to_num(0, 0, 0))


class Sketches:
    """Of the latest calls."""

    def __init__(self) -> None:
        self.calls: collections.deque[Sketch] = collections.deque(maxlen=MOST_CALLS)
        self.kinds: set[object] = set()
        """Of all calls."""
        self.count = 0
        self.first_open: dict[object, int] = {}
        """By kind, the count before the first call since `settle`."""

    def add(self, call: Sketch) -> None:
        self.calls.append(call)
        self.kinds.add(call.kind)
        self.first_open.setdefault(call.kind, self.count)
        self.count += 1

    def settle(self, kind: object) -> None:
        self.first_open.pop(kind, None)

    def has_lost(self, kind: object) -> bool:
        """Whether a call of this kind since `settle` is no longer among the latest."""
        return self.count - self.first_open.get(kind, self.count) > MOST_CALLS

    def distance(self, call: Sketch) -> float:
        """To the nearest, as a share of the sketch's largest number."""
        others = (
            [numbers for kind, numbers in self.calls.copy() if kind == call.kind] if call.kind in self.kinds else []
        )
        if not others:
            return math.inf
        least = (torch.stack(others) - call.numbers).abs().amax(1).min()
        return float((least / call.numbers.abs().max()).nan_to_num(0))
