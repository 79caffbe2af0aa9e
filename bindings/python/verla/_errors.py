"""What the caller is told when a matrix has no trustworthy answer."""

from collections.abc import Iterable
from typing import NamedTuple, TypeVar

import numpy as np

from ._core import NumericalError, Status
from ._frameworks import is_instance, is_torch
from ._types import Shape

Value = TypeVar("Value")

MEANINGS = {
    Status.not_run: "the work never ran",
    Status.non_finite_input: "it holds NaN or Inf",
    Status.not_hermitian: "it differs from its conjugate transpose; "
    'if only one triangle is filled, add UPLO="L" or UPLO="U"',
    Status.out_of_range: "the answer does not fit in its type",
    Status.not_converged: "an iteration did not converge",
    Status.check_failed: "the answer failed its check",
}
MOST_NAMED = 5


class Failure(NamedTuple):
    """A matrix that failed: `a[failure.index]`. The index of a lone matrix is ()."""

    index: Shape  # type: ignore[assignment]  # hides tuple.index
    status: Status


class LinAlgError(np.linalg.LinAlgError):
    """A matrix has no trustworthy answer, or the wrong shape.

    `failures` has the batch index and the status of every matrix that failed. It is empty for a wrong shape.

    >>> try:
    ...     verla.eigh([[[1, 0], [0, 1]], [[1, 2], [0, 1]]])
    ... except verla.LinAlgError as error:
    ...     print(error.indices, error.failures[0].status.name)
    [(1,)] not_hermitian
    """

    def __init__(self, message: str, failures: Iterable[Failure] = ()) -> None:
        super().__init__(message)
        self.failures = list(failures)

    @property
    def indices(self) -> list[Shape]:
        return [failure.index for failure in self.failures]


def error_class(like: object) -> type[LinAlgError]:
    """For a tensor, or the shape of one, the error is PyTorch's too."""
    if is_torch(like) or is_instance(like, "torch", "Size"):
        from ._torch.errors import TensorError

        return TensorError
    return LinAlgError


def failure_error(routine: str, failures: list[Failure], like: object = None) -> LinAlgError:
    def describe(index: Shape, status: Status) -> str:
        matrix = f"matrix {index[0] if len(index) == 1 else index}" if index else "the matrix"
        return f"{matrix} is {status.name} ({MEANINGS[status]})"

    parts = [describe(*failure) for failure in failures[:MOST_NAMED]]
    if len(failures) > MOST_NAMED:
        parts.append(f"and {len(failures) - MOST_NAMED} more")
    return error_class(like)(f"{routine}: {'; '.join(parts)}", failures)


def translate(routine: str, error: NumericalError, batch: Shape, like: object) -> LinAlgError:
    """The library counts matrices in one run, and the caller along each batch dimension."""
    members, statuses = zip(*error.args[0], strict=True)
    indices = np.transpose(np.unravel_index(members, batch)).tolist() if batch else [()]
    return failure_error(
        routine, [Failure(tuple(i), status) for i, status in zip(indices, statuses, strict=True)], like
    )


def expect_matrices(routine: str, name: str, shape: Shape, *, square: bool = False) -> None:
    """A wrong shape is a LinAlgError, as in NumPy."""
    if len(shape) < 2 or (square and shape[-1] != shape[-2]):
        expected = "(..., n, n)" if square else "(..., m, n)"
        raise error_class(shape)(f"{routine}: expected {name} of shape {expected}, got {tuple(shape)}")


def choose(routine: str, name: str, given: object, choices: dict[str, Value]) -> Value:
    if not isinstance(given, str) or given not in choices:
        raise ValueError(f"{routine}: expected {name} to be one of {', '.join(map(repr, choices))}, got {given!r}")
    return choices[given]
