"""The singular value decomposition, whole or truncated."""

import operator
from collections.abc import Sequence
from typing import Literal, NamedTuple, overload

from . import _algebra as xp
from ._algebra import adjoint
from ._checks import DEFAULT_SEED, probes, signed
from ._errors import refuse_capture
from ._frameworks import ieee_arithmetic, is_dask, is_jax, is_tall_dask, is_torch
from ._operation import Choices, Formula, Operation, Options, Sizes
from ._reports import Report
from ._route import adopt, apply, is_followed, run
from ._rules.phases import with_fixed_pairs
from ._rules.svd import TRUNCATED, WHOLE
from ._scalars import share
from ._types import Array


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


class SVDExResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array
    report: Report


class SvdvalsExResult(NamedTuple):
    S: Array
    report: Report


class TruncatedSVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array
    discarded: Array
    """For each matrix, Σs² of the values that are left out, over that of all."""


class TruncatedSVDExResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array
    discarded: Array
    report: Report


def factor_sizes(size: Sizes, full_matrices: bool = True, vectors: bool = True) -> Choices:
    """The columns of U and the rows of Vᴴ."""
    if not vectors:
        return {"c": 0, "r": 0}
    return {"c": size["m"], "r": size["n"]} if full_matrices else {"c": size["k"], "r": size["k"]}


def value_sizes(size: Sizes, full_matrices: bool = False, vectors: bool = False) -> Choices:
    return factor_sizes(size, full_matrices, vectors)


def with_vectors(_full_matrices: bool, vectors: bool) -> Options | None:
    return None if vectors else (False, True)


def fix_phases(_inputs: Sequence[Array], outputs: list[Array], _may_look: bool) -> tuple[list[Array], None]:
    """In the frameworks that differentiate. The shorter vector of each pair decides."""
    u, s, vh = outputs
    if not (is_torch(u) or is_jax(u)) or not xp.is_complex(u) or xp.is_empty(u) or xp.is_empty(vh):
        return outputs, None
    if u.shape[-2] < vh.shape[-1]:
        u, v = with_fixed_pairs(u, adjoint(vh))
    else:
        v, u = with_fixed_pairs(adjoint(vh), u)
    return [u, s, xp.stored_adjoint(v)], None


def cut(arrays: Sequence[Array], count: int) -> list[Array]:
    """The leading triplets of a matrix. Unlike a slice, it tells their derivative that the others are not used."""
    _, u, s, vh = arrays
    return [xp.copy_as(xp.narrow(x, axis, 0, count), x) for x, axis in ((u, -1), (s, -1), (vh, -2))]


SVD = Operation("svd", "gesdd", factor_sizes, WHOLE, fuller=with_vectors, finish=fix_phases)
SVDVALS = Operation("svdvals", "gesdd", value_sizes, WHOLE, fuller=with_vectors, finish=fix_phases)
CHECK_SVD = Operation("check_svd", "check_svd", probes)
CUT = Formula("_truncated_svd", cut, 4, 3, TRUNCATED, waits=True)
CUT_EX = Formula("_truncated_svd_ex", cut, 4, 3, TRUNCATED)


def decompose(caller: str, a: Array, full: bool, vectors: bool, device: object, check: bool, ex: bool) -> list[Array]:
    """U, S and Vᴴ, of which the first and last may have no vectors, and with `ex` the report."""
    if not is_tall_dask(a):
        return run(SVD if vectors else SVDVALS, (a,), full, vectors, device=device, check=check, ex=ex, caller=caller)
    if ex:
        raise ValueError(f"{caller}: a matrix in chunks of rows takes {caller.removesuffix('_ex')}, not {caller}")
    if full and vectors:
        raise ValueError(f"{caller}: a matrix in chunks of rows takes full_matrices=False")
    from ._dask.tall import tall_svd

    return tall_svd(caller, a, vectors, device, check)


def weights_of(s: Array) -> Array:
    """The share of each value in Σs²."""
    with ieee_arithmetic():
        squares = xp.normalized(s, 1) ** 2
        return squares / xp.clip(squares.sum(-1, keepdims=True), 2.0**-4)


def count_within(cutoff: float, s: Array) -> int:
    """The fewest values with which no matrix discards more, but at least one."""
    if xp.is_empty(s):
        return min(1, int(s.shape[-1]))
    with ieee_arithmetic():
        weights = weights_of(xp.in_double(xp.detach(s), "pass k in the place of cutoff"))
        tails = xp.module_of(weights).flip(weights, (-1,)).cumsum(-1)
        return max(1, int((tails > cutoff).sum(-1).max()))


def count_of(caller: str, k: int) -> int:
    try:
        count = operator.index(k)
    except TypeError:
        raise TypeError(f"{caller}: expected k to be an integer, got {k!r}") from None
    if count < 0:
        raise ValueError(f"{caller}: expected k to be at least 0, got {count}")
    return count


def truncate(
    caller: str, given: Array, k: int | None, cutoff: float | None, vectors: bool, device: object, check: bool, ex: bool
) -> list[Array]:
    """The leading U, S and Vᴴ, then the values of all, and with `ex` the report."""
    k, cutoff = None if k is None else count_of(caller, k), share(caller, "cutoff", cutoff)
    (a,) = adopt(caller, given)
    if ex:
        refuse_capture(caller, a)
    if cutoff is not None and is_dask(a):
        raise ValueError(f"{caller}: a Dask array needs the shape of its result beforehand; pass k alone")
    followed = is_followed(a)  # the derivative of one vector, or of one value, needs all the vectors
    u, s, vh, *report = decompose(caller, a, False, vectors or followed, device, check, ex)
    count = s.shape[-1] if cutoff is None else count_within(cutoff, s)
    count = count if k is None else min(k, count)
    if followed:
        return [*apply(CUT_EX if ex else CUT, [xp.copy_as(a, u), u, s, vh], count), s, *report]
    if vectors:
        return [*cut([a, u, s, vh], count), s, *report]
    return [u, xp.narrow(s, -1, 0, count), vh, s, *report]


def solve(
    caller: str, a: Array, full: bool, vectors: bool, k: int | None, device: object, check: bool, ex: bool
) -> list[Array]:
    if k is None:
        return decompose(caller, a, bool(full), bool(vectors), device, check, ex)
    u, s, vh, _, *report = truncate(caller, a, k, None, bool(vectors), device, check, ex)
    return [u, s, vh, *report] if vectors else [u[..., :0], s, vh[..., :0, :], *report]


@overload
def svd(
    a: Array,
    full_matrices: bool = ...,
    compute_uv: Literal[True] = ...,
    *,
    k: int | None = ...,
    device: object = ...,
    check: bool = ...,
) -> SVDResult: ...
@overload
def svd(
    a: Array,
    full_matrices: bool = ...,
    compute_uv: bool = ...,
    *,
    k: int | None = ...,
    device: object = ...,
    check: bool = ...,
) -> Array: ...
def svd(
    a: Array,
    full_matrices: bool = True,
    compute_uv: bool = True,
    *,
    k: int | None = None,
    device: object = None,
    check: bool = True,
) -> Array:
    """Descending singular values S, and U and Vh that are orthonormal whatever the rank: a = U @ diag(S) @ Vh.

    Args:
        a: Matrices of shape (..., m, n).
        full_matrices: U is m×m and Vh is n×n. Otherwise each has min(m, n) vectors.
        compute_uv: Without it, the result is S alone.
        k: Gives only the k largest values and their vectors, or all if there are fewer, whatever `full_matrices` says.
        device, check: As for `eigh`.

    Raises:
        LinAlgError: A matrix has no trustworthy answer.

    >>> u, s, vh = verla.svd([[0, 2], [3, 0], [0, 0]])
    >>> u.shape, s
    ((3, 3), array([3., 2.]))
    >>> verla.svd([[0, 2], [3, 0], [0, 0]], k=1).U.shape
    (3, 1)
    """
    result = SVDResult(*solve("svd", a, full_matrices, compute_uv, k, device, check, ex=False))
    return result if compute_uv else result.S


def svd_ex(
    a: Array,
    full_matrices: bool = True,
    compute_uv: bool = True,
    *,
    k: int | None = None,
    device: object = None,
    check: bool = True,
) -> SVDExResult:
    """`svd` with a report, as `eigh_ex` has. Without `compute_uv`, U and Vh have no vectors."""
    return SVDExResult(*solve("svd_ex", a, full_matrices, compute_uv, k, device, check, ex=True))


def svdvals(a: Array, *, device: object = None, check: bool = True) -> Array:
    """The singular values alone.

    >>> verla.svdvals([[0, 2j], [3, 0]])
    array([3., 2.])
    """
    return decompose("svdvals", a, False, False, device, check, ex=False)[1]


def svdvals_ex(a: Array, *, device: object = None, check: bool = True) -> SvdvalsExResult:
    """`svdvals` with a report, as `eigh_ex` has."""
    _, s, _, report = decompose("svdvals_ex", a, False, False, device, check, ex=True)
    return SvdvalsExResult(s, report)


def discarded_weight(kept: Array, s: Array) -> Array:
    """It is NaN for a matrix that failed, even if no value is left out."""
    weights, count = weights_of(s), kept.shape[-1]
    return weights[..., count:].sum(-1) + 0.0 * weights[..., :count].sum(-1)


def truncated_svd(
    a: Array, k: int | None = None, *, cutoff: float | None = None, device: object = None, check: bool = True
) -> TruncatedSVDResult:
    """The largest singular values, their vectors, and the weight that is discarded: Σs² of the rest over that of all.

    Args:
        a: Matrices of shape (..., m, n).
        k: At most so many values are kept.
        cutoff: As few are kept as leave a discarded weight of at most this, but at least one. From 0 to below 1.
            A batch keeps as many as any of its members needs.
        device, check: As for `eigh`.

    >>> u, s, vh, discarded = verla.truncated_svd(numpy.diag([3, 1, 0]), cutoff=0.2)
    >>> s, float(discarded)
    (array([3.]), 0.1)
    """
    u, s, vh, of_all = truncate("truncated_svd", a, k, cutoff, True, device, check, ex=False)
    return TruncatedSVDResult(u, s, vh, discarded_weight(s, of_all))


def truncated_svd_ex(a: Array, k: int, *, device: object = None, check: bool = True) -> TruncatedSVDExResult:
    """`truncated_svd` with a report, as `eigh_ex` has. It takes no `cutoff`, for which it would have to wait."""
    u, s, vh, of_all, report = truncate("truncated_svd_ex", a, k, None, True, device, check, ex=True)
    return TruncatedSVDExResult(u, s, vh, discarded_weight(s, of_all), report)


def check_svd(a: Array, u: Array, s: Array, vh: Array, *, device: object = None, seed: int = DEFAULT_SEED) -> Report:
    """Judges reduced or full factors from any library, as `check_eigh` does. The values must descend to 0 or more.

    >>> a = numpy.array([[3.0, 0], [4, 5]])
    >>> bool(verla.check_svd(a, *numpy.linalg.svd(a)).succeeded)
    True
    """
    report: Report = run(CHECK_SVD, (a, u, s, vh), signed(seed), device=device)[0]
    return report
