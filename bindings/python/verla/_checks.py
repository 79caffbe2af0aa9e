"""Verla's check, for factors from any library."""

import numpy as np

from . import _core
from ._operation import TRIANGLES, Choices, Operation, Sizes
from ._reports import Report
from ._route import run
from ._standard import triangle_of
from ._types import Array, name_of, real_part, solving_type

SEEDS = 2**64
DEFAULT_SEED: int = _core.default_seed


def signed(seed: int) -> int:
    """The integers of PyTorch's operators are."""
    if not 0 <= seed < SEEDS:
        raise ValueError(f"expected a seed from 0 to 2**64 - 1, got {seed}")
    return int(seed) if seed < SEEDS // 2 else int(seed) - SEEDS


def probes(_size: Sizes, seed: int = DEFAULT_SEED) -> Choices:
    return {"seed": seed % SEEDS}


def triangle_and_probes(size: Sizes, uplo: str | None = None, seed: int = DEFAULT_SEED) -> Choices:
    return probes(size, seed) | {"triangle": TRIANGLES[uplo]}


CHECK_EIGH = Operation("check_eigh", "check_eigh", triangle_and_probes)
CHECK_QR = Operation("check_qr", "check_qr", probes)


def check_eigh(
    a: Array, w: Array, v: Array, UPLO: str | None = None, *, device: object = None, seed: int = DEFAULT_SEED
) -> Report:
    """Judges eigenvalues, in any order, and their eigenvectors. A wrong answer is `check_failed`, not an error.

    The limit is that of the arrays' common type.

    >>> a = numpy.array([[2.0, 1], [1, 2]])
    >>> w, v = numpy.linalg.eigh(a)
    >>> bool(verla.check_eigh(a, w, v).succeeded), bool(verla.check_eigh(a, w[::-1], v).succeeded)
    (True, False)
    """
    report: Report = run(CHECK_EIGH, (a, w, v), triangle_of("check_eigh", UPLO), signed(seed), device=device)[0]
    return report


def check_qr(a: Array, q: Array, r: Array, *, device: object = None, seed: int = DEFAULT_SEED) -> Report:
    """Judges reduced or complete factors, as `check_eigh` does.

    >>> a = numpy.array([[3.0, 0], [4, 5]])
    >>> bool(verla.check_qr(a, *numpy.linalg.qr(a)).succeeded)
    True
    """
    report: Report = run(CHECK_QR, (a, q, r), signed(seed), device=device)[0]
    return report


def check_limit(rows: int, dtype: Array) -> float:
    """The largest residual and loss of orthogonality that the check accepts for a matrix with this many rows.

    >>> verla.check_limit(100, "float32") < 1e-4
    True
    """
    name = name_of(np.dtype(dtype) if isinstance(dtype, type) else dtype)
    return _core.check_limit(rows, real_part(solving_type("check_limit", name)) == "float32")
