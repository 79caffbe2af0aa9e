"""One small eigenproblem on the CPU, past the route of `_route`, which takes several times as long as a 3×3.

It runs the same solver and check. Whatever is out of the ordinary, a failure too, is left to that route.
"""

import sys
from typing import Any

import numpy as np

from . import _core
from ._frameworks import framework_of, is_compiling
from ._operation import TRIANGLES
from ._rules.phases import TILT
from ._types import Array, name_of, real_part

MOST_ORDER = 32

Shortcut = tuple[_core.EighShortcut, Any, Any, Any]
"""With its framework's `empty_like`, and patterns for the eigenvalues and the vectors."""

KNOWN: dict[tuple[object, ...], Shortcut] = {}
TORCH_ENGINE = f"{__package__}._torch.engine"


def make(a: Array, uplo: str | None, vectors: bool) -> Shortcut | None:
    shape, dtype, is_array = a.shape, name_of(a.dtype), type(a) is np.ndarray
    if len(shape) != 2 or shape[0] != shape[1] or not 0 < shape[0] <= MOST_ORDER or (is_array and not a.dtype.isnative):
        return None
    if dtype not in ("float32", "float64", "complex64", "complex128"):
        return None
    n, real = shape[0], real_part(dtype)
    solver = _core.EighShortcut(
        n, real == "float32", real != dtype, TRIANGLES[uplo], vectors, None if is_array else TILT
    )
    framework = framework_of(a)
    w = framework.empty((n,), real, a)
    v, transposed = framework.empty_by_columns((n, n), dtype, a)
    empty_like = np.empty_like if is_array else sys.modules["torch"].empty_like
    return KNOWN.setdefault((shape, a.dtype, uplo, vectors), (solver, empty_like, w, v.T if transposed else v))


def solve_at_once(a: Array, uplo: str | None, vectors: bool) -> tuple[Array, Array] | None:
    """The eigenvalues, and the vectors or None."""
    if (uplo is not None and (type(uplo) is not str or uplo not in TRIANGLES)) or is_compiling():
        return None
    is_array = type(a) is np.ndarray
    if not is_array and ((engine := sys.modules.get(TORCH_ENGINE)) is None or not engine.is_plain_on_cpu(a)):
        return None
    if (found := KNOWN.get((a.shape, a.dtype, uplo, vectors)) or make(a, uplo, vectors)) is None:
        return None
    solver, empty_like, w, v = found
    w, v = empty_like(w), empty_like(v) if vectors else None
    if is_array:
        return (w, v) if solver.on_arrays(a, w, v) else None
    return (
        (w, v)
        if solver.on_addresses(a.data_ptr(), a.stride(), w.data_ptr(), 0 if v is None else v.data_ptr())
        else None
    )
