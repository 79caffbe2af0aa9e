"""The Hermitian eigenproblem."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from . import _algebra as xp
from ._errors import choose
from ._frameworks import is_dask, is_jax, is_torch
from ._operation import TRIANGLES, Choices, Formula, Operation, Options, Sizes
from ._reports import Report
from ._route import adopt, apply, is_followed, run
from ._rules.eigh import SUBSET, WHOLE
from ._rules.phases import with_fixed_phases
from ._subset import Subset, subset_of
from ._types import Array


class EighResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class EighExResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array
    report: Report


class EigvalshExResult(NamedTuple):
    eigenvalues: Array
    report: Report


def whole(size: Sizes, uplo: str | None = None, vectors: bool = True) -> Choices:
    return {"j": size["n"], "c": size["n"] if vectors else 0, "triangle": TRIANGLES[uplo]}


def values(size: Sizes, uplo: str | None = None, vectors: bool = False) -> Choices:
    return whole(size, uplo, vectors)


def by_index(_size: Sizes, uplo: str | None, vectors: bool, first: int, last: int) -> Choices:
    return whole({"n": last + 1 - first}, uplo, vectors) | {"first": first}


def by_value(size: Sizes, uplo: str | None, vectors: bool, low: float, high: float) -> Choices:
    """All the eigenvalues, but only the vectors of those in the interval."""
    return whole(size, uplo, vectors) | {"low": low, "high": high}


def with_vectors(uplo: str | None, vectors: bool) -> Options | None:
    return None if vectors else (uplo, True)


def fix_phases(_inputs: Sequence[Array], outputs: list[Array], _may_look: bool) -> tuple[list[Array], None]:
    """In the frameworks that differentiate."""
    w, v = outputs
    return [w, with_fixed_phases(v)] if is_torch(v) or is_jax(v) else outputs, None


def cut(arrays: Sequence[Array], uplo: str | None) -> list[Array]:
    """Some of the eigenpairs of a matrix. Unlike a slice, it tells their derivative that the others are not used."""
    _, w, v, positions = arrays
    return [xp.take(w, positions, -1), xp.take(v.swapaxes(-1, -2), positions[..., None], -2).swapaxes(-1, -2)]


EIGH = Operation("eigh", "heevd", whole, WHOLE, fuller=with_vectors, finish=fix_phases)
EIGVALSH = Operation("eigvalsh", "heevd", values, WHOLE, fuller=with_vectors, finish=fix_phases)
BY_INDEX = Operation("_eigh_by_index", "heevd", by_index, finish=fix_phases)
BY_VALUE = Operation("_eigh_by_value", "heevd", by_value, finish=fix_phases)
CUT = Formula("_eigh_subset", cut, 4, 2, SUBSET, waits=True)


def triangle_of(routine: str, uplo: str | None) -> str | None:
    return None if uplo is None else choose(routine, "UPLO", uplo, {"L": "L", "U": "U", "l": "L", "u": "U"})


def solve_subset(
    caller: str, given: Array, uplo: str | None, vectors: bool, subset: Subset, device: object, check: bool
) -> list[Array]:
    (a,) = adopt(caller, given)
    EIGH.measure(caller, [a.shape])
    subset.expect_of(caller, a.shape)
    if subset.by_value is not None and is_dask(a):
        raise ValueError(f"{caller}: a Dask array needs the shape of its result beforehand; use subset_by_index")
    if is_followed(a):  # the derivative of one vector, or of one value, needs all the vectors
        w, v = run(EIGH, (a,), uplo, True, device=device, check=check, caller=caller)
        a = xp.copy_as(a, v)
    elif subset.by_index is not None:
        return run(BY_INDEX, (a,), uplo, vectors, *subset.ends, device=device, check=check, caller=caller)
    else:
        w, v = run(BY_VALUE, (a,), uplo, vectors, *subset.ends, device=device, check=check, caller=caller)

    if subset.by_index is not None:
        positions = xp.arange(w.shape[-1], w)[subset.by_index[0] : subset.by_index[1] + 1]
    else:
        positions = xp.indices_between(w.reshape(-1), *subset.ends)
    positions = xp.broadcast_to(positions, (*w.shape[:-1], positions.shape[0]))
    if not vectors and not is_followed(a):
        return [xp.take(w, positions, -1)]
    return apply(CUT, [a, w, v, positions], uplo)


def eigh(
    a: Array,
    UPLO: str | None = None,
    *,
    subset_by_index: Iterable[int] | None = None,
    subset_by_value: Iterable[float] | None = None,
    device: object = None,
    check: bool = True,
) -> EighResult:
    """Ascending eigenvalues w and orthonormal eigenvectors v of Hermitian matrices: a @ v[:, j] = w[j] * v[:, j].

    Args:
        a: Matrices of shape (..., n, n). Integers are solved in float64, and 16-bit numbers in float32.
        UPLO: "L" or "U" reads only the lower or upper triangle. None reads both, and refuses a matrix that is not
            Hermitian.
        subset_by_index: [first, last] gives only those eigenvalues and the ones between, where 0 is the lowest.
        subset_by_value: [low, high] gives only those above low and up to high, of a single matrix.
        device: Where to work, such as "cuda" or "cpu", if not where `a` is. The results are where `a` is.
        check: Whether to check the answer.

    Raises:
        LinAlgError: A matrix has no trustworthy answer. The error says which, and why.

    >>> w, v = verla.eigh([[2, 0], [1, 2]], UPLO="L")
    >>> w
    array([1., 3.])
    >>> verla.eigh([[2, 1], [1, 2]], subset_by_index=[0, 0]).eigenvectors.shape
    (2, 1)
    """
    uplo, subset = triangle_of("eigh", UPLO), subset_of("eigh", subset_by_index, subset_by_value)
    if subset is not None:
        return EighResult(*solve_subset("eigh", a, uplo, True, subset, device, check))
    return EighResult(*run(EIGH, (a,), uplo, True, device=device, check=check))


def eigvalsh(
    a: Array,
    UPLO: str | None = None,
    *,
    subset_by_index: Iterable[int] | None = None,
    subset_by_value: Iterable[float] | None = None,
    device: object = None,
    check: bool = True,
) -> Array:
    """The eigenvalues alone. Takes what `eigh` does.

    >>> verla.eigvalsh([[0, -2j], [2j, 0]])
    array([-2.,  2.])
    """
    uplo, subset = triangle_of("eigvalsh", UPLO), subset_of("eigvalsh", subset_by_index, subset_by_value)
    if subset is not None:
        return solve_subset("eigvalsh", a, uplo, False, subset, device, check)[0]
    return run(EIGVALSH, (a,), uplo, False, device=device, check=check)[0]


def eigh_ex(a: Array, UPLO: str | None = None, *, device: object = None, check: bool = True) -> EighExResult:
    """`eigh` that neither waits for the GPU nor raises for a failed matrix, whose outputs are NaN.

    >>> w, v, report = verla.eigh_ex([[[1.0]], [[float("nan")]]])
    >>> report.succeeded
    array([ True, False])
    >>> verla.Status(report.status[1]).name
    'non_finite_input'
    """
    return EighExResult(*run(EIGH, (a,), triangle_of("eigh_ex", UPLO), True, device=device, check=check, ex=True))


def eigvalsh_ex(a: Array, UPLO: str | None = None, *, device: object = None, check: bool = True) -> EigvalshExResult:
    """`eigvalsh` with a report, as `eigh_ex` has."""
    w, _, report = run(EIGVALSH, (a,), triangle_of("eigvalsh_ex", UPLO), False, device=device, check=check, ex=True)
    return EigvalshExResult(w, report)
