"""The Hessenberg and Schur forms, with SciPy's arguments."""

import functools
import inspect
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from . import _algebra as xp
from ._errors import choose, refuse_capture
from ._frameworks import is_jax, is_torch
from ._operation import Operation
from ._reports import Report
from ._route import adopt, run
from ._rules.hessenberg import REDUCTION
from ._rules.phases import rephased
from ._rules.schur import DECOMPOSITION, REORDERING, TURNING
from ._types import Array

Selector: TypeAlias = Callable[..., Array]

REGIONS: dict[str, Selector] = {
    "lhp": lambda w: w.real < 0,
    "rhp": lambda w: w.real >= 0,
    "iuc": lambda w: abs(w) <= 1,
    "ouc": lambda w: abs(w) > 1,
}
IS_COMPLEX = {"real": False, "r": False, "complex": True, "c": True}


class HessenbergResult(NamedTuple):
    H: Array
    Q: Array


class HessenbergExResult(NamedTuple):
    H: Array
    Q: Array
    report: Report


class SchurResult(NamedTuple):
    T: Array
    Z: Array


class SchurExResult(NamedTuple):
    T: Array
    Z: Array
    report: Report


class SortedSchurResult(NamedTuple):
    T: Array
    Z: Array
    sdim: Array
    """For each matrix, how many eigenvalues were selected."""


class SortedSchurExResult(NamedTuple):
    T: Array
    Z: Array
    sdim: Array
    report: Report


def fix_phases(_inputs: Sequence[Array], outputs: list[Array], _may_look: bool) -> tuple[list[Array], None]:
    """In the frameworks that differentiate. The diagonal keeps its bits."""
    t, z, w = outputs
    if not (is_torch(t) or is_jax(t)) or not xp.is_complex(t) or xp.is_empty(t):
        return outputs, None
    (z, factors), indices = rephased(z), xp.arange(t.shape[-1], t)
    return [xp.where(indices[:, None] < indices, t * (xp.adjoint(factors) * factors), t), z, w], None


HESSENBERG = Operation("hessenberg", "gehrd", rule=REDUCTION)
SCHUR = Operation("schur", "gees", rule=DECOMPOSITION, finish=fix_phases)
REORDER = Operation("_reorder_schur", "trsen", rule=REORDERING, finish=fix_phases)
TURN = Operation("_turn_basis", "turn_basis", rule=TURNING)


def hessenberg(a: Array, calc_q: bool = False, *, device: object = None, check: bool = True) -> Array:
    """The H of a = Q @ H @ Qᴴ, which is zero below its first subdiagonal; with `calc_q`, H and the unitary Q.

    The subdiagonal is real, and the first column of Q is that of the identity.

    >>> abs(verla.hessenberg([[1, 0, 0], [3, 2, 0], [4, 0, 2]])).round(9)
    array([[1., 0., 0.],
           [5., 2., 0.],
           [0., 0., 2.]])
    """
    result = HessenbergResult(*run(HESSENBERG, (a,), device=device, check=check))
    return result if calc_q else result.H


def hessenberg_ex(a: Array, calc_q: bool = False, *, device: object = None, check: bool = True) -> HessenbergExResult:
    """`hessenberg` with a report, as `eigh_ex` has. Without `calc_q`, Q has no columns."""
    h, q, report = run(HESSENBERG, (a,), device=device, check=check, ex=True)
    return HessenbergExResult(h, q if calc_q else q[..., :0], report)


def takes(function: Selector, count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(count))
    except (TypeError, ValueError):
        return False
    return not isinstance(function, np.ufunc) or function.nin == count


def selection(caller: str, sort: Selector, w: Array, is_real: bool) -> Array:
    """As in SciPy, a function gets the real and imaginary parts if it can, and for NumPy one eigenvalue at a time."""
    arguments = [w]
    if sort not in REGIONS.values():
        arguments = [w.real, w.imag] if takes(sort, 2) and (is_real or not takes(sort, 1)) else [w]
        sort = np.vectorize(sort, [bool]) if isinstance(w, np.ndarray) else sort
    selected = sort(*arguments)
    if getattr(selected, "shape", None) != w.shape:
        raise ValueError(f"{caller}: expected sort to give an array of the eigenvalues' shape, {tuple(w.shape)}")
    return selected != 0


def count_moved(selected: Array, w: Array, is_real: bool) -> Array:
    """A conjugate pair moves if either half is selected."""
    if not is_real:
        return selected.sum(-1)
    return selected.sum(-1) + ((w.imag[..., :-1] > 0) & (selected[..., :-1] != selected[..., 1:])).sum(-1)


def first_failure(early: Report, late: Report) -> Report:
    """Without one, the early report."""
    failed_late = early.succeeded & ~late.succeeded
    return Report(*(xp.where(failed_late, y, x) for x, y in zip(early, late, strict=True)))


def decompose(
    caller: str, given: Array, output: str, sort: str | Selector | None, device: object, check: bool, ex: bool
) -> list[Array]:
    """T and Z; with `sort` how many were selected; and with `ex` the report."""
    (a,) = adopt(caller, given)
    if choose(caller, "output", output, IS_COMPLEX) and not xp.is_complex(a):
        a = xp.as_complex(caller, a)
    if sort is not None and not callable(sort):
        sort = choose(caller, "sort", sort, REGIONS)
    if ex and sort is not None:
        refuse_capture(caller, a)
    t, z, w, *first = run(SCHUR, (a,), device=device, check=check, ex=ex, caller=caller)
    if sort is None:
        return [t, z, *first]

    w, is_real = xp.detach(w), not xp.is_complex(t)
    selected = selection(caller, sort, w, is_real)
    t, turn, _, *second = run(REORDER, (t, xp.where(selected, 1, 0)), device=device, check=check, ex=ex, caller=caller)
    z, *third = run(TURN, (z, turn), device=device, check=check, ex=ex, caller=caller)
    count = count_moved(selected, w, is_real)
    if not ex:
        return [t, z, count]
    report = functools.reduce(first_failure, [*first, *second, *third])
    t = xp.where(xp.for_members(report.succeeded, t), t, math.nan)
    return [t, z, xp.where(report.succeeded, count, -1), report]


def schur(
    a: Array, output: str = "real", sort: str | Selector | None = None, *, device: object = None, check: bool = True
) -> Array:
    """The upper triangular T and the unitary Z of a = Z @ T @ Zᴴ. With `sort`, also how many eigenvalues it selected.

    Args:
        a: Matrices of shape (..., n, n).
        output: With "real", a real matrix has real factors, and a conjugate pair is a 2×2 block of T. With "complex",
            T is triangular.
        sort: The eigenvalues that are to come first: "lhp" or "rhp", the left or the closed right half plane; "iuc" or
            "ouc", the closed unit disc or its outside; or those for which a function is true. That gets the
            eigenvalue, or if it takes two arguments its real and imaginary parts. Unless `a` is NumPy's, it gets them
            all as arrays.
        device, check: As for `eigh`.

    Raises:
        LinAlgError: A matrix has no trustworthy answer.

    >>> t, z, count = verla.schur([[2, 1], [0, -1]], sort="lhp")
    >>> t.diagonal(), int(count)
    (array([-1.,  2.]), 1)
    """
    found = decompose("schur", a, output, sort, device, check, ex=False)
    return SchurResult(*found) if sort is None else SortedSchurResult(*found)


def schur_ex(
    a: Array, output: str = "real", sort: str | Selector | None = None, *, device: object = None, check: bool = True
) -> SchurExResult | SortedSchurExResult:
    """`schur` with a report, as `eigh_ex` has."""
    found = decompose("schur_ex", a, output, sort, device, check, ex=True)
    return SchurExResult(*found) if sort is None else SortedSchurExResult(*found)
