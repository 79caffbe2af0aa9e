"""What Verla needs of an array framework."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from .. import _core
from .._types import Array, Shape

Place = tuple[str, int | None]
"""A device's name, and for a GPU the caller's current stream."""

HOST: Place = "cpu", None


class Framework(ABC):
    """Arrays are made, converted and freed by their own framework, in the order of its current stream."""

    name: str

    guards_graphs = True
    """Whether memory that is freed during a graph capture is kept from other arrays for as long as the graph lives."""

    @abstractmethod
    def adopt(self, routine: str, value: object, like: Array) -> Array:
        """The caller's own array, or a list or NumPy array moved to where `like` is."""

    @abstractmethod
    def place(self, array: Array) -> Place: ...

    @abstractmethod
    def empty(self, shape: Shape, dtype: str, like: Array) -> Array:
        """In row-major order, on the device of `like`."""

    def empty_by_columns(self, shape: Shape, dtype: str, like: Array) -> tuple[Array, bool]:
        """Matrices that are stored by columns, and whether they are given as their transposes until `deliver`."""
        return self.empty((*shape[:-2], shape[-1], shape[-2]), dtype, like), True

    @abstractmethod
    def arrange(self, array: Array, dtype: str, shape: Shape, packed: Shape) -> Array:
        """Converted, broadcast to `shape` and reshaped to `packed`, with a copy only where one is needed."""

    @abstractmethod
    def contiguous(self, array: Array) -> Array: ...

    @abstractmethod
    def export(self, array: Array, stream: int | None) -> object:
        """A DLPack capsule, or a host array that offers one, whose data work on `stream` will find complete."""

    def obstacle(self, array: object) -> str:
        """Why the array cannot be changed in place; empty if it can."""
        return ""

    def is_capturing(self, array: Array) -> bool:
        """Whether work on the array is being recorded in a graph, so that its values cannot be looked at."""
        return False

    def changed(self, array: Array) -> None:  # noqa: B027
        """Told of an array that was changed in place."""

    def supported(self, dtype: str) -> str:
        """The nearest type that the framework offers."""
        return dtype

    def scratch(self, like: Array, held: list[object]) -> Callable[[int], int] | None:
        """Allocates bytes on a GPU from the framework's cache, puts them in `held` and returns their address."""
        return None

    def at_risk(self, operands: list[Array], held: list[object]) -> list[object]:
        """What has to stay alive while work runs on the current stream. `held` has all that the work touches.

        A framework that reuses memory in the order of that stream need keep nothing that the call itself allocated.
        """
        return held

    def deliver(self, array: Array, transposed: bool, pending: _core.Event | None) -> Array:
        """An output for the caller. Work on the current stream may still be writing it."""
        return array.swapaxes(-1, -2) if transposed else array
