"""Chooses how an eigenproblem or a QR is run: as a PyTorch operator, as Dask tasks, or at once."""

from types import ModuleType

import numpy as np

from . import _direct
from ._frameworks import is_dask, is_torch


def engine_for(a: object) -> ModuleType:
    """A module whose `eigh`, `eigh_subset` and `qr` take what those of `_direct` do."""
    if type(a) is not np.ndarray:
        if is_torch(a):
            from ._torch import engine as torch_engine

            return torch_engine
        if is_dask(a):
            from ._dask import engine as dask_engine

            return dask_engine
    return _direct
