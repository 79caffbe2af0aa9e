"""Condition numbers."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from . import _algebra as xp
from ._algebra import COLUMN, MATRIX
from ._errors import error_class, expect_matrices, refuse_capture
from ._frameworks import ieee_arithmetic
from ._operation import Formula
from ._rank import PINV
from ._reports import Report
from ._route import adopt, apply, is_followed, run
from ._rule import Derivatives, Point, Rule
from ._rules.refusal import Doubt, vouch
from ._svd import decompose
from ._types import Array, epsilon_of

NEARLY_SINGULAR = "no trustworthy derivative, since the matrix is singular, or too nearly for this precision"
OF_VALUES = (None, 2, -2, "nuc")
OF_INVERSE = (1, -1, math.inf, -math.inf, "fro")


class CondExResult(NamedTuple):
    condition: Array
    report: Report


def copied(arrays: Sequence[Array]) -> list[Array]:
    return [xp.copy_as(arrays[0], arrays[0])]


def guarded(point: Point, known: Array) -> Derivatives:
    """The relative error of a condition number, and of its derivative, is ε times that number or its reciprocal."""
    number = xp.detach(point.outputs[0])
    number = xp.maximum(number, 1 / number)
    return [known * vouch(point, Doubt(point.precision.eps * number, number, xp.ones_like(number)), NEARLY_SINGULAR)]


GUARD = Formula("_cond", copied, 1, 1, Rule(guarded, guarded), waits=True)
GUARD_EX = Formula("_cond_ex", copied, 1, 1, Rule(guarded, guarded))


def from_values(caller: str, a: Array, p: float | str | None, device: object, check: bool, ex: bool) -> list[Array]:
    """The numbers, of shape (..., 1, 1), and with `ex` the report."""
    _, s, _, *report = decompose(caller, a, False, False, device, check, ex)
    s = s[..., None, :]
    largest, least = s[..., :1], s[..., -1:]
    with ieee_arithmetic():
        if p == -2:
            return [xp.where(largest == 0, math.inf, least / largest), *report]
        ratio = s.sum(-1, keepdims=True) * (1 / s).sum(-1, keepdims=True) if p == "nuc" else largest / least
        return [xp.where(least == 0, math.inf, ratio), *report]


def times(x: Array, factors: Array) -> Array:
    """For real factors, which JAX may have been told not to promote."""
    return x * xp.cast(factors, x)


def norm_of(a: Array, p: Any) -> Array:
    """Of shape (..., 1, 1)."""
    if p == "fro":
        largest = xp.clip(xp.amax(abs(xp.detach(a)), MATRIX), 1, float(xp.finfo(a).max))
        a = a / xp.cast(largest, a)
        return largest * (a * a.conj()).real.sum(MATRIX, keepdims=True) ** 0.5
    sums = abs(a).sum(-2 if abs(p) == 1 else -1, keepdims=True)
    return xp.amax(sums, MATRIX) if p > 0 else -xp.amax(-sums, MATRIX)


def from_inverse(caller: str, a: Array, p: float | str | None, device: object, check: bool, ex: bool) -> list[Array]:
    """Likewise. Rows and columns are scaled first, so that a matrix is not singular merely because they differ."""
    with ieee_arithmetic():
        rows = 1 / xp.binary_sizes(a, (-1,))
        scaled = times(a, rows)
        columns = 1 / xp.binary_sizes(scaled, COLUMN)
        scaled = times(scaled, columns)
    cut_offs = epsilon_of(xp.type_of(a)), 0.0
    x, ranks, _, *report = run(PINV, (scaled,), *cut_offs, device=device, check=check, ex=ex, caller=caller)
    with ieee_arithmetic():
        x = x if p == "fro" else abs(x)  # a complex overflow would be NaN, and hide the least sum
        number = norm_of(a, p) * norm_of(times(times(x, columns.swapaxes(-1, -2)), rows.swapaxes(-1, -2)), p)
        # The NaN of a matrix that did not fail is an overflow. A sum, unlike a choice, passes a refusal on.
        succeeded = (ranks >= 0)[..., None, None]
        infinite = succeeded & ((ranks < a.shape[-1])[..., None, None] | (number != number))
        number = xp.where(succeeded & (number != number), 0, number)
        return [number + xp.where(infinite, math.inf, xp.zeros_like(number)), *report]


def measure(a: Array, p: float | str | None, device: object, check: bool, ex: bool) -> list[Array]:
    caller = "cond_ex" if ex else "cond"
    if p not in OF_VALUES and p not in OF_INVERSE:
        raise ValueError(f"{caller}: expected p to be None, ±1, ±2, ±inf, 'fro' or 'nuc', got {p!r}")
    (a,) = adopt(caller, a)
    if ex:
        refuse_capture(caller, a)
    expect_matrices(caller, "a", a.shape)
    m, n = a.shape[-2:]
    if m == 0 or n == 0 or (m != n and p not in (None, 2, -2)):
        kind = "with entries" if m == 0 or n == 0 else f"that are square for p={p!r}"
        raise error_class(a)(f"{caller}: expected matrices {kind}, got shape {tuple(a.shape)}")

    with ieee_arithmetic():
        a = xp.normalized(xp.as_solved(caller, a), 2)  # or the values or the inverse could leave the range
    number, *report = (from_values if p in OF_VALUES else from_inverse)(caller, a, p, device, check, ex)
    if is_followed(number):
        (number,) = apply(GUARD_EX if ex else GUARD, [number])
    return [number.sum(MATRIX), *report]


def cond(a: Array, p: float | str | None = None, *, device: object = None, check: bool = True) -> Array:
    """‖a‖·‖a⁻¹‖ for each matrix. Its relative error is at most about ε times its size.

    It is infinite for a singular matrix. In the norms of the singular values, that is one whose least value is 0. In
    the others, it is one whose inverse has no certain digit, even after its rows and columns are scaled.

    Args:
        a: Matrices of shape (..., m, n) with at least one entry. They are square unless `p` is None or ±2.
        p: The norm, as in `numpy.linalg.norm`: None or 2, −2, ±1, ±inf, "fro" or "nuc".
        device, check: As for `eigh`.

    >>> float(verla.cond([[4, 0], [0, 1]])), float(verla.cond([[1, 2], [2, 4]], 1))
    (4.0, inf)
    """
    return measure(a, p, device, check, ex=False)[0]


def cond_ex(a: Array, p: float | str | None = None, *, device: object = None, check: bool = True) -> CondExResult:
    """`cond` with a report, as `eigh_ex` has."""
    return CondExResult(*measure(a, p, device, check, ex=True))
