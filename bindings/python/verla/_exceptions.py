"""The error for a matrix that has no trustworthy answer."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ._core import Status
from ._types import Shape


class Failure(NamedTuple):
    """A matrix that failed: `a[failure.index]`. The index of a lone matrix is ()."""

    index: Shape  # type: ignore[assignment]  # hides tuple.index
    status: Status


class LinAlgError(np.linalg.LinAlgError):
    """A matrix has no trustworthy answer, or the wrong shape.

    `failures` has the batch index and the status of every matrix that failed. It is empty for a wrong shape.
    `pivots` has for each the pivot at which it failed, or −1.

    >>> try:
    ...     verla.eigh([[[1, 0], [0, 1]], [[1, 2], [0, 1]]])
    ... except verla.LinAlgError as error:
    ...     print(error.indices, error.failures[0].status.name)
    [(1,)] not_hermitian
    """

    def __init__(self, message: str, failures: Iterable[Failure] = (), pivots: Iterable[int] = ()) -> None:
        super().__init__(message)
        self.failures = list(failures)
        self.pivots = list(pivots) or [-1] * len(self.failures)

    @property
    def indices(self) -> list[Shape]:
        return [failure.index for failure in self.failures]
