"""The Hermitian eigenproblem."""

from collections.abc import Iterable
from typing import NamedTuple

from ._engines import engine_for
from ._errors import choose
from ._reports import Report, unpack
from ._subset import Subset, subset_of
from ._types import Array


class EighResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class EighExResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array
    report: Report


def triangle_of(routine: str, uplo: str | None) -> str | None:
    return None if uplo is None else choose(routine, "UPLO", uplo, {"L": "L", "U": "U", "l": "L", "u": "U"})


def solve(
    routine: str, a: Array, uplo: str | None, vectors: bool, subset: Subset | None, device: object, check: bool
) -> list[Array]:
    engine, triangle = engine_for(a), triangle_of(routine, uplo)
    if subset is None:
        return list(engine.eigh(routine, a, triangle, vectors, bool(check), True, device))
    return list(engine.eigh_subset(routine, a, triangle, vectors, bool(check), subset, device))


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
    return EighResult(*solve("eigh", a, UPLO, True, subset_of("eigh", subset_by_index, subset_by_value), device, check))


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
    return solve("eigvalsh", a, UPLO, False, subset_of("eigvalsh", subset_by_index, subset_by_value), device, check)[0]


def eigh_ex(a: Array, UPLO: str | None = None, *, device: object = None, check: bool = True) -> EighExResult:
    """`eigh` that neither waits for the GPU nor raises for a failed matrix, whose outputs are NaN.

    >>> w, v, report = verla.eigh_ex([[[1.0]], [[float("nan")]]])
    >>> report.succeeded
    array([ True, False])
    >>> verla.Status(report.status[1]).name
    'non_finite_input'
    """
    w, v, words = engine_for(a).eigh("eigh_ex", a, triangle_of("eigh_ex", UPLO), True, bool(check), False, device)
    return EighExResult(w, v, unpack(words))
