"""One call into the library: where it runs, and how the caller's arrays get there and back."""

import math
from collections.abc import Callable, Sequence

from . import _core
from ._devices import queues, resolve
from ._frameworks import common_framework, framework_of, ieee_mode, untraced
from ._keeper import keeper
from ._types import STORED, Array, Shape, common_batch, name_of, solving_type

MATRICES, VECTORS, ENTRIES = 2, 1, 0
"""How many trailing axes make one member of a batch. ENTRIES takes a whole array as one vector."""

LONG_ENTRIES = 2**20
"""From here on a GPU may take long enough that a wait for it should hear signals."""


class Call:
    """Makes views of inputs and new outputs for the library, and then concludes with `results`.

    The first operand that is not NumPy's decides the framework and the device of the results. `entries` counts what
    the call works on beside its operands. With `adopted`, they are known to be arrays of one kind that nothing follows.
    """

    __slots__ = (
        "arrays",
        "device",
        "entries",
        "framework",
        "held",
        "home",
        "like",
        "matrix",
        "mover",
        "outputs",
        "queue",
        "routine",
        "stream",
    )

    def __init__(
        self, routine: str, operands: Sequence[object], device: object = None, entries: int = 0, adopted: bool = False
    ) -> None:
        self.routine = routine
        framework, like = common_framework(routine, operands)
        self.framework, self.like = framework, like
        self.arrays: list[Array] = (
            list(operands) if adopted else [framework.adopt(routine, operand, like) for operand in operands]
        )
        self.home, self.stream = framework.place(self.arrays[0])
        entries += math.prod(self.arrays[0].shape)
        for array in self.arrays[1:]:
            entries += math.prod(array.shape)
            if (other := framework.place(array)[0]) != self.home:
                raise ValueError(f"{routine}: expected arrays on one device, got {self.home} and {other}")

        self.queue = queues.host(entries) if self.home == "cpu" else queues.gpu(self.home, self.stream)
        self.mover: _core.Queue | None = None  # copies between the arrays' device and the one that works
        self.device = self.home if device is None else resolve(device, self.home)
        if self.device == "cpu" != self.home:
            self.mover, self.queue = self.queue, queues.host(entries)
        elif self.device != self.home:
            self.mover = self.queue = queues.gpu(self.device, None)
        self.entries = entries
        self.matrix: object = None  # the sparse matrix that the call reads
        self.held: list[object] = []
        self.outputs: list[tuple[Array, bool, _core.Array, _core.Array]] = []

    def solving_type(self) -> str:
        """The one of the four scalar types in which the operands are solved."""
        return self.framework.supported(solving_type(self.routine, *(name_of(a.dtype) for a in self.arrays)))

    def stored_type(self) -> str:
        """The same, but 16-bit operands of one type stay as they are."""
        dtype, *others = {name_of(array.dtype) for array in self.arrays}
        return dtype if dtype in STORED and not others else self.solving_type()

    def common_batch(self, *batches: Shape) -> Shape:
        return common_batch(self.routine, batches)

    def input(self, array: Array, dtype: str, axes: int, batch: Shape) -> _core.Array:
        """A view for reading, of the array in that type and broadcast to that batch."""
        shape = array.shape
        member = shape[len(shape) - axes :]
        if len(batch) > 1 or shape != batch + member or name_of(array.dtype) != dtype:
            with ieee_mode():
                array = self.framework.arrange(array, dtype, batch + member, (math.prod(batch), *member))
        view = self.view(array, axes)
        if self.mover is None:
            return view
        staged = view.twin(self.queue)
        _core.copy(self.mover, view, staged).wait()
        return staged

    def view(self, array: Array, axes: int, transposed: bool = False) -> _core.Array:
        view = _core.Array.of(self.framework.export(array, self.stream), axes, transposed)
        self.held.append(view)
        return view

    def output(self, shape: Shape, dtype: str, axes: int) -> _core.Array:
        """A view for writing, of a new array. Matrices are stored by columns, as the library works fastest."""
        if axes == MATRICES:
            array, transposed = self.framework.empty_by_columns(shape, dtype, self.like)
        else:
            array, transposed = self.framework.empty(shape, dtype, self.like), False
        view = self.view(array, axes, transposed)
        written = view if self.mover is None else view.twin(self.queue)
        self.outputs.append((array, transposed, written, view))
        return written

    def secure(self, event: _core.Event) -> _core.Event | None:
        """Waits for the event, unless it is on the caller's own stream: then it is returned, and the arrays kept."""
        if self.home == "cpu" or self.mover is not None:
            event.wait()
            return None
        if not event.done():
            if (arrays := self.framework.at_risk(self.arrays, self.held)) or self.matrix is not None:
                keeper.keep(event, (arrays, self.matrix))
        elif not self.framework.guards_graphs and not (end := self.queue.end_of_graph()).done():
            keeper.keep_for_graph(end, (self.held, self.matrix))  # a captured event counts as done
        return event

    def lasting_queue(self) -> _core.Queue:
        """For work that waits, and makes memory that outlives the call: the caller may destroy its stream sooner."""
        if self.home == "cpu" or self.mover is not None:
            return self.queue
        self.queue.drain()
        return queues.gpu(self.device, None)

    def scratch(self) -> Callable[[int], int] | None:
        return self.framework.scratch(self.like, self.held) if self.home != "cpu" and self.mover is None else None

    def succeeds(self, event: _core.Event) -> bool:
        """Waits for work that was queued, and says whether every matrix has an answer."""
        try:
            if self.entries >= LONG_ENTRIES:
                event.watch()
            event.wait()
        except _core.NumericalError:
            return False
        except BaseException:
            if not event.done():
                keeper.keep(event, self)
            raise
        return True

    def results(self, event: _core.Event | None = None) -> list[Array]:
        """The outputs, in the order of their making. On the caller's own stream, their work need not have ended."""
        pending = None if event is None else self.secure(event)
        results = []
        for array, transposed, written, view in self.outputs:
            if self.mover is not None:
                _core.copy(self.mover, written, view).wait()
            results.append(self.framework.deliver(array, transposed, pending))
        return results


@untraced
def update(routine: str, operands: Sequence[Array], start: Callable[..., _core.Event], *, read: int = 0) -> None:
    """Calls start(queue, *views) to change arrays of one shape and type in place. The first `read` are only read."""
    for operand in operands[read:]:
        if obstacle := framework_of(operand).obstacle(operand):
            raise TypeError(f"{routine} works in place: expected an array that it need not copy, got {obstacle}")
    call = Call(routine, operands)
    if any(framework_of(operand) is not call.framework for operand in operands[read:]):
        raise TypeError(
            f"{routine} works in place: expected arrays of one kind, got NumPy's and {call.framework.name}'s"
        )
    dtypes = [name_of(array.dtype) for array in call.arrays]
    if len(set(dtypes)) > 1 or dtypes[0] not in STORED:
        raise TypeError(f"{routine} works in place: expected one floating-point type, got {' and '.join(dtypes)}")
    shapes = [str(tuple(array.shape)) for array in call.arrays]
    if len(set(shapes)) > 1:
        raise ValueError(f"{routine}: expected arrays of one shape, got {' and '.join(shapes)}")

    views = _core.Array.entrywise([call.framework.export(array, call.stream) for array in call.arrays])
    call.held.append(views)
    call.results(start(call.queue, *views))
    for array in call.arrays[read:]:
        call.framework.changed(array)
