"""The Hermitian eigenproblem."""

from typing import NamedTuple

from ._engines import engine_for
from ._errors import choose
from ._reports import Report, unpack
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


def eigh(a: Array, UPLO: str | None = None, *, device: object = None, check: bool = True) -> EighResult:
    """Ascending eigenvalues w and orthonormal eigenvectors v of Hermitian matrices: a @ v[:, j] = w[j] * v[:, j].

    Args:
        a: Matrices of shape (..., n, n). Integers are solved in float64, and 16-bit numbers in float32.
        UPLO: "L" or "U" reads only the lower or upper triangle. None reads both, and refuses a matrix that is not
            Hermitian.
        device: Where to work, such as "cuda" or "cpu", if not where `a` is. The results are where `a` is.
        check: Whether to check the answer.

    Raises:
        LinAlgError: A matrix has no trustworthy answer. The error says which, and why.

    >>> w, v = verla.eigh([[2, 0], [1, 2]], UPLO="L")
    >>> w
    array([1., 3.])
    """
    return EighResult(*engine_for(a).eigh("eigh", a, triangle_of("eigh", UPLO), True, bool(check), True, device))


def eigvalsh(a: Array, UPLO: str | None = None, *, device: object = None, check: bool = True) -> Array:
    """The eigenvalues alone. Takes what `eigh` does.

    >>> verla.eigvalsh([[0, -2j], [2j, 0]])
    array([-2.,  2.])
    """
    return engine_for(a).eigh("eigvalsh", a, triangle_of("eigvalsh", UPLO), False, bool(check), True, device)[0]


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
