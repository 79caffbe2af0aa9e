"""The Hermitian eigenproblem, standard and generalized."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from ._generalized import Pencil, solve_pencil
from ._reports import Report
from ._route import run
from ._shortcut import solve_at_once
from ._standard import EIGH, EIGVALSH, solve_subset, triangle_of
from ._subset import Subset, subset_of
from ._types import Array


class EighResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class EighExResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array
    report: Report


class TruncatedEighResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array
    rank: Array


class TruncatedEighExResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array
    rank: Array
    report: Report


class EigvalshExResult(NamedTuple):
    eigenvalues: Array
    report: Report


def diagonalize(
    caller: str,
    a: Array,
    b: Array,
    uplo: str | None,
    about_b: tuple[int, float | None, Array, bool],
    subset: Subset | None,
    device: object,
    check: bool,
    ex: bool = False,
) -> list[Any]:
    vectors = caller.startswith("eigh")
    if isinstance(b, str):
        if uplo is not None:
            raise TypeError(f"{caller}: expected UPLO once, got {b!r} and {uplo!r}")
        b, uplo = None, b
    uplo = triangle_of(caller, uplo)
    kind, rtol, factor, careful = about_b
    if b is not None or kind != 1 or rtol is not None or factor is not None or careful:
        pencil = Pencil(b, *about_b).validated(caller)
        return solve_pencil(caller, a, pencil, uplo, vectors, subset, device=device, check=check, ex=ex)
    if subset is not None:
        return solve_subset(caller, a, uplo, vectors, subset, device, check)
    return run(EIGH if vectors else EIGVALSH, (a,), uplo, vectors, device=device, check=check, ex=ex)


def eigh(
    a: Array,
    b: Array = None,
    UPLO: str | None = None,
    *,
    type: int = 1,
    rtol: float | None = None,
    factor: Array = None,
    subset_by_index: Iterable[int] | None = None,
    subset_by_value: Iterable[float] | None = None,
    device: object = None,
    check: bool = True,
) -> Any:
    """Ascending eigenvalues w and orthonormal eigenvectors v of Hermitian matrices: a @ v[:, j] = w[j] * v[:, j].

    With b, it is a @ v[:, j] = w[j] * b @ v[:, j], and the vectors are orthonormal in the inner product of b.

    Args:
        a: Matrices of shape (..., n, n). Integers are solved in float64, and 16-bit numbers in float32.
        b: Positive definite matrices that broadcast with `a`. A string in this place is taken for `UPLO`.
        UPLO: "L" or "U" reads only the lower or upper triangle. None reads both, and refuses a matrix that is not
            Hermitian.
        type: As in SciPy: 2 solves a @ b @ v = w * v, and 3 solves b @ a @ v = w * v.
        rtol: Drops the directions in which b is at most this share of its largest eigenvalue. Each leaves an infinite
            eigenvalue with a vector of zeros, and a third result gives the dimension that was kept.
        factor: What `cholesky(b)` gave, so that b is not factored again.
        subset_by_index: [first, last] gives only those eigenvalues and the ones between, where 0 is the lowest.
        subset_by_value: [low, high] gives only those above low and up to high, of a single matrix.
        device: Where to work, such as "cuda" or "cpu", if not where `a` is. The results are where `a` is.
        check: Whether to check the answer.

    Raises:
        LinAlgError: A matrix has no trustworthy answer. The error says which, and why. If it calls b `singular`, the
            low eigenvalues are uncertain: pass `rtol`.

    >>> w, v = verla.eigh([[2, 0], [1, 2]], UPLO="L")
    >>> w
    array([1., 3.])
    >>> verla.eigh([[2, 1], [1, 2]], subset_by_index=[0, 0]).eigenvectors.shape
    (2, 1)
    >>> verla.eigh([[2, 1], [1, 2]], [[4, 0], [0, 4]]).eigenvalues
    array([0.25, 0.75])
    """
    plain = b is rtol is factor is subset_by_index is subset_by_value is device is None and type == 1 and check is True
    if plain and (quick := solve_at_once(a, UPLO, True)):
        return tuple.__new__(EighResult, quick)
    subset = subset_of("eigh", subset_by_index, subset_by_value)
    found = diagonalize("eigh", a, b, UPLO, (type, rtol, factor, False), subset, device, check)
    return EighResult(*found) if rtol is None else TruncatedEighResult(*found)


def eigvalsh(
    a: Array,
    b: Array = None,
    UPLO: str | None = None,
    *,
    type: int = 1,
    rtol: float | None = None,
    factor: Array = None,
    subset_by_index: Iterable[int] | None = None,
    subset_by_value: Iterable[float] | None = None,
    device: object = None,
    check: bool = True,
) -> Array:
    """The eigenvalues alone. Takes what `eigh` does. With `rtol`, the finite ones tell the dimension that was kept.

    >>> verla.eigvalsh([[0, -2j], [2j, 0]])
    array([-2.,  2.])
    """
    plain = b is rtol is factor is subset_by_index is subset_by_value is device is None and type == 1 and check is True
    if plain and (quick := solve_at_once(a, UPLO, False)):
        return quick[0]
    subset = subset_of("eigvalsh", subset_by_index, subset_by_value)
    return diagonalize("eigvalsh", a, b, UPLO, (type, rtol, factor, False), subset, device, check)[0]


def eigh_ex(
    a: Array,
    b: Array = None,
    UPLO: str | None = None,
    *,
    type: int = 1,
    rtol: float | None = None,
    factor: Array = None,
    careful: bool = False,
    device: object = None,
    check: bool = True,
) -> Any:
    """`eigh` that neither waits for the GPU nor raises for a failed matrix, whose outputs are NaN.

    The report's `rcond` is that of b. `careful` takes the slower route that `eigh` takes by itself for a b that the
    usual one finds `singular`.

    >>> w, v, report = verla.eigh_ex([[[1.0]], [[float("nan")]]])
    >>> report.succeeded
    array([ True, False])
    >>> verla.Status(report.status[1]).name
    'non_finite_input'
    """
    found = diagonalize("eigh_ex", a, b, UPLO, (type, rtol, factor, careful), None, device, check, ex=True)
    return EighExResult(*found) if rtol is None else TruncatedEighExResult(*found)


def eigvalsh_ex(
    a: Array,
    b: Array = None,
    UPLO: str | None = None,
    *,
    type: int = 1,
    rtol: float | None = None,
    factor: Array = None,
    careful: bool = False,
    device: object = None,
    check: bool = True,
) -> EigvalshExResult:
    """`eigvalsh` with a report, as `eigh_ex` has."""
    found = diagonalize("eigvalsh_ex", a, b, UPLO, (type, rtol, factor, careful), None, device, check, ex=True)
    return EigvalshExResult(found[0], found[-1])
