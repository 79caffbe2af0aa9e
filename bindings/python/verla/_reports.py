"""The verdict on each matrix of a batch, as arrays."""

from typing import NamedTuple

from ._core import Status
from ._types import Array

WORDS = 5
"""A report is stored as five int32: its status, the bits of its two figures, its index, and the bits of its rcond."""

FIRST_SUCCESS, LAST_SUCCESS = int(Status.ok), int(Status.unchecked)


def is_success(status: Array) -> Array:
    return (status >= FIRST_SUCCESS) & (status <= LAST_SUCCESS)


class Report(NamedTuple):
    """Arrays with the shape of the batch, on the input's device. A figure that was not measured is NaN."""

    status: Array
    """int32 values of `verla.Status`. Zero is `not_run`, which is no success."""
    residual: Array
    """The backward error, relative to the norm of the matrix."""
    orthogonality: Array
    """The loss of orthogonality of the computed basis."""
    index: Array
    """int32: the pivot at which the matrix failed, from 0, or −1. After an LU that succeeded, its first zero pivot."""
    rcond: Array
    """The reciprocal condition: of a linear system or an inverse, of the b of `eigh`, of a matrix function, or of
    the worst eigenvalue of `eig`."""

    @property
    def succeeded(self) -> Array:
        """True where the outputs hold an answer. Elsewhere they hold NaN."""
        return is_success(self.status)
