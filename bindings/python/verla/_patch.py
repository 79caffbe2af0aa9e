"""Sends other people's calls of `torch.linalg` to Verla."""

import collections
from contextlib import AbstractContextManager


def patched() -> AbstractContextManager[collections.Counter[str]]:
    """Within `with verla.patched():`, this thread's decompositions and solvers of `torch.linalg` are Verla's.

    They keep PyTorch's arguments, results and derivatives, but raise for a matrix that has no trustworthy answer.
    `with verla.patched() as calls:` counts, by name, the calls that Verla took.
    """
    from ._torch.mode import Patched

    return Patched()
