"""The least time in which an H100 could do a case, by its arithmetic or by its memory traffic."""

import re
from collections.abc import Callable

BYTES_PER_SECOND = 2.97e12
"""Of a copy, read plus written."""

OPERATIONS_PER_SECOND = {"float32": 121e12, "complex64": 121e12, "float64": 56e12, "complex128": 56e12}
"""Of Verla's split product, and of dgemm."""

ENTRY_BYTES = {"float32": 4, "complex32": 4, "float64": 8, "complex64": 8, "complex128": 16}

Work = tuple[float, float]
"""Real operations of the textbook method, and entries read or written."""


def qr_operations(m: int, n: int) -> float:
    return 2 * m * n**2 - 2 / 3 * n**3


SQUARE: dict[str, Work] = {
    "eigh": (14 / 3, 2),
    "eigh-tenth": (4 / 3 + 1 / 5, 0.6),
    "eigvalsh": (4 / 3, 0.5),
    "hegvd": (7, 3),
    "powmh": (17 / 3, 2),
    "potrf": (1 / 3, 1),
    "getrf": (2 / 3, 2),
    "solve": (2 / 3, 1),
    "inv": (2, 2),
    "geev": (25, 3),
}
"""In units of n³ and n²."""

TALL: dict[str, Callable[[int, int], Work]] = {
    "geqrf": lambda m, n: (qr_operations(m, n), 2 * m * n),
    "qr": lambda m, n: (2 * qr_operations(m, n), 2 * m * n + n**2),
    "lstsq": lambda m, n: (qr_operations(m, n), m * n + m + n),
    "svd": lambda m, n: (28 / 3 * n**3 + 6 * (m - n) * n**2, 2 * m * n + n**2),
    "svdvals": lambda m, n: (8 / 3 * n**3 + 2 * (m - n) * n**2, m * n),
}

STREAMS = {
    "rot": 4,
    "row-sums": 1,
    "row-norms": 1,
    "kept-column-sums": 1,
    "column-sums": 2,
    "spmv": 2,
    "spmv-t": 2,
    "make-csr": 1,
    "csr-to-csc": 4,
}
"""Passes over as many entries as the last size says. An index is as wide as an entry."""


def work_of(routine: str, shape: list[int]) -> Work | None:
    if routine in STREAMS:
        return 0, STREAMS[routine] * shape[-1]
    if routine == "multiply":
        m, n, k = shape
        return 2 * m * n * k, m * n + k * (m + n)
    if routine in SQUARE:
        *counts, n = shape
        one: Work = (SQUARE[routine][0] * n**3, SQUARE[routine][1] * n**2)
    elif routine in TALL:
        *counts, m, n = shape
        one = TALL[routine](m, n)
    else:
        return None
    count = counts[0] if counts else 1
    return count * one[0], count * one[1]


def least_seconds(case: str) -> float | None:
    """None for a routine whose work depends on the numbers."""
    routine, dtype, shape, *_ = case.split(":")
    work = work_of(routine, [int(size) for size in re.findall(r"\d+", shape)])
    if work is None:
        return None
    arithmetic = work[0] * (4 if dtype.startswith("complex") else 1) / OPERATIONS_PER_SECOND[dtype] if work[0] else 0
    return max(arithmetic, work[1] * ENTRY_BYTES[dtype] / BYTES_PER_SECOND)
