"""The LU factorization with partial pivoting."""

from collections.abc import Callable
from typing import NamedTuple

from . import _algebra as xp
from ._errors import refuse_capture
from ._frameworks import is_dask
from ._operation import Operation
from ._reports import Report
from ._route import run
from ._rules.lu import PACKED, UNPACKED
from ._types import Array


class LUResult(NamedTuple):
    P: Array
    L: Array
    U: Array


class LUExResult(NamedTuple):
    P: Array
    L: Array
    U: Array
    report: Report


class PermutedLUResult(NamedTuple):
    PL: Array
    U: Array


class PermutedLUExResult(NamedTuple):
    PL: Array
    U: Array
    report: Report


class LUFactorResult(NamedTuple):
    LU: Array
    pivots: Array


class LUFactorExResult(NamedTuple):
    LU: Array
    pivots: Array
    report: Report


LU = Operation("lu", "plu", rule=UNPACKED)
LU_FACTOR = Operation("lu_factor", "getrf", rule=PACKED)


def as_indices(order: Array, _lower: Array) -> Array:
    return order.argsort(-2)


def as_matrix(order: Array, lower: Array) -> Array:
    rows = xp.broadcast_to(xp.arange(order.shape[-2], order)[:, None], order.shape)
    return xp.cast(rows == order.swapaxes(-1, -2), lower.real)


def applied(order: Array, lower: Array) -> Array:
    return xp.take(lower, order.argsort(-2), -2)


def permutation(form: Callable[[Array, Array], Array], order: Array, lower: Array, columns: int, like: Array) -> Array:
    """P in a form that has that many columns and the type of `like`. The form is given the order as a column."""
    if not is_dask(order):
        return form(order[..., None], lower)
    from ._dask.engine import on_blocks

    return on_blocks(form, [order[..., None], lower], columns, like.dtype)


def factor(a: Array, permute_l: bool, p_indices: bool, device: object, check: bool, ex: bool) -> list[Array]:
    if ex:
        refuse_capture("lu_ex", a)
    order, lower, *others = run(LU, (a,), device=device, check=check, ex=ex)
    if permute_l:
        return [permutation(applied, order, lower, lower.shape[-1], lower), *others]
    if p_indices:
        return [permutation(as_indices, order, lower, 1, order)[..., 0], lower, *others]
    return [permutation(as_matrix, order, lower, order.shape[-1], lower.real), lower, *others]


def lu(
    a: Array, permute_l: bool = False, *, p_indices: bool = False, device: object = None, check: bool = True
) -> LUResult | PermutedLUResult:
    """a = P @ L @ U, as in SciPy. L has ones on its diagonal, and a zero on that of U is no failure.

    Args:
        a: Matrices of shape (..., m, n). With k for the lesser size, L is m×k and U is k×n.
        permute_l: Return the pair of P @ L and U.
        p_indices: Return P as indices, with a = L[P] @ U.
        device, check: As for `eigh`.

    >>> p, l, u = verla.lu([[1, 3], [2, 4]], p_indices=True)
    >>> p, u
    (array([1, 0]), array([[2., 4.],
           [0., 1.]]))
    """
    results = factor(a, permute_l, p_indices, device, check, ex=False)
    return PermutedLUResult(*results) if permute_l else LUResult(*results)


def lu_ex(
    a: Array, permute_l: bool = False, *, p_indices: bool = False, device: object = None, check: bool = True
) -> LUExResult | PermutedLUExResult:
    """`lu` with a report, as `lu_factor_ex` has."""
    results = factor(a, permute_l, p_indices, device, check, ex=True)
    return PermutedLUExResult(*results) if permute_l else LUExResult(*results)


def lu_factor(a: Array, *, device: object = None, check: bool = True) -> LUFactorResult:
    """U with L below its diagonal, and the pivots: in turn, row i was exchanged with row pivots[i], counting from 0.

    The pair is SciPy's, and serves `lu_solve`. The rest is as for `lu`.

    >>> verla.lu_factor([[1, 3], [2, 4]]).pivots
    array([1, 1])
    """
    return LUFactorResult(*run(LU_FACTOR, (a,), device=device, check=check))


def lu_factor_ex(a: Array, *, device: object = None, check: bool = True) -> LUFactorExResult:
    """`lu_factor` with a report, as `eigh_ex` has. Its index names the first zero on the diagonal of U.

    >>> int(verla.lu_factor_ex([[1, 1], [1, 1]]).report.index)
    1
    """
    return LUFactorExResult(*run(LU_FACTOR, (a,), device=device, check=check, ex=True))
