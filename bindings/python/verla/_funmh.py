"""Any function of Hermitian matrices."""

import contextlib
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from . import _algebra as xp
from ._errors import refuse_capture
from ._frameworks import is_torch
from ._operation import Operation
from ._reports import Report
from ._route import adopt, apply, is_followed, run
from ._rules.any_function import ATTACH, ATTACH_EX, differences
from ._standard import EIGH, triangle_of
from ._types import Array, epsilon_of

Function = Callable[[Array], Array]

LIMIT_FACTOR = 30
"""As in `check_limit`, which torch.compile cannot trace."""

ONE_DIGIT = 0.1

COMPOSE = Operation("_funmh_product", "hecomp")


class FunmhExResult(NamedTuple):
    matrix: Array
    report: Report


def unless_too_steep(f: Function, w: Array, values: Array, noise: Array) -> Array:
    """Ones, or NaN for a matrix of whose result the rounding of its eigenvalues leaves no digit."""
    ones = xp.ones_like(w)
    values = values * ones
    sway = abs(f(xp.where(w > noise, w - noise, w + noise)) * ones - values)
    is_lost = xp.amax(xp.where(sway > 0, sway, 0), (-1,)) > ONE_DIGIT * xp.amax(abs(values), (-1,))
    return xp.where(is_lost, math.nan, ones)


def within_domain(caller: str, f: Function, w: Array) -> tuple[Array, Array]:
    """The eigenvalues and their images. One that is negative only by rounding becomes zero if f is not finite there."""
    with contextlib.nullcontext() if is_torch(w) else np.errstate(all="ignore"):
        values = f(xp.detach(w))
        if getattr(values, "shape", None) != w.shape:
            raise ValueError(f"{caller}: expected f to give an array of shape {tuple(w.shape)}, got {values!r}")
        if xp.is_empty(w):
            return w, f(w)
        noise = w.shape[-1] ** 0.5 * epsilon_of(xp.type_of(w)) * xp.amax(abs(xp.detach(w)), (-1,))
        w = w - xp.detach(xp.where((w < 0) & (w >= -LIMIT_FACTOR * noise) & ~xp.module_of(w).isfinite(values), w, 0))
        values = f(w)
        return w, values * unless_too_steep(f, xp.detach(w), xp.detach(values), noise)


def evaluate(a: Array, f: Function, uplo: str | None, ex: bool, **how: Any) -> tuple[Array, list[Report]]:
    caller = "funmh_ex" if ex else "funmh"
    if not callable(f):
        raise TypeError(f"{caller}: expected f to be a function, got {f!r}")
    (a,), uplo = adopt(caller, a), triangle_of(caller, uplo)
    if ex:
        refuse_capture(caller, a)
    w, v, *first = run(EIGH, (a,), uplo, True, caller=caller, ex=ex, **how)
    reports = list(first)  # PyTorch 2.11 compiles a starred name as a tuple
    w, values = within_domain(caller, f, w)

    def multiplied(part: Callable[[Array], Array]) -> Array:
        own = xp.cast(part(values), w)
        x, *report = run(COMPOSE, (xp.detach(v), xp.detach(own)), caller=caller, ex=ex, **how)
        reports.extend(report)
        if not (is_followed(own) or is_followed(v)):
            return x
        if xp.is_empty(w):
            return x + v
        table, error = differences(lambda y: xp.cast(part(f(y)), y) + 0 * y, w, own)
        return apply(ATTACH_EX if ex else ATTACH, [x, xp.copy_as(a, v), w, v, own, table, error], uplo)[0]

    if not xp.is_complex(values):
        return multiplied(lambda y: y), reports
    return multiplied(lambda y: y.real) + 1j * multiplied(lambda y: y.imag), reports


def funmh(a: Array, f: Function, *, UPLO: str | None = None, device: object = None, check: bool = True) -> Array:
    """v @ diag(f(w)) @ vᴴ for the eigensystem of Hermitian matrices. Its derivative is right where eigenvalues repeat.

    Args:
        a: Matrices of shape (..., n, n).
        f: Acts on each entry of a real array of the framework of `a`, and may give complex numbers. Where it is not
            finite at an eigenvalue that is negative only by rounding, f(0) is taken.
        UPLO, device, check: As for `eigh`.

    Raises:
        LinAlgError: A matrix has no trustworthy answer. A value of f that is not finite, or that has no certain digit,
            is `non_finite_input`.

    >>> verla.funmh([[0, 2], [2, 0]], numpy.sign).round(12) + 0
    array([[0., 1.],
           [1., 0.]])
    """
    return evaluate(a, f, UPLO, False, device=device, check=check)[0]


def funmh_ex(
    a: Array, f: Function, *, UPLO: str | None = None, device: object = None, check: bool = True
) -> FunmhExResult:
    """`funmh` with a report, as `eigh_ex` has."""
    x, (report, *products) = evaluate(a, f, UPLO, True, device=device, check=check)
    for later in products:
        report = report._replace(
            status=xp.where(report.succeeded, later.status, report.status),
            residual=xp.maximum(report.residual, later.residual),
        )
    return FunmhExResult(x, report)
