"""Runs an operation at once, on arrays in memory. PyTorch's operators and Dask's tasks end here too."""

import functools
import math
import struct
from collections.abc import Sequence

import numpy as np

from . import _algebra as xp
from . import _core
from ._call import ENTRIES, MATRICES, Call
from ._devices import LONE_ENTRIES, SMALL_ENTRIES, queues
from ._errors import MOST_NAMED, demand_success, error_class
from ._frameworks import NUMPY, common_framework, framework_of
from ._frameworks.base import Framework
from ._frameworks.for_numpy import is_addressable
from ._operation import Formula, Options, Request
from ._reports import WORDS, is_success
from ._types import Array, Shape, name_of, packed_strides

OK, OUT_OF_RANGE = int(_core.Status.ok), int(_core.Status.out_of_range)


def adopt(caller: str, operands: Sequence[object]) -> list[Array]:
    framework, like = common_framework(caller, operands)
    return [framework.adopt(caller, operand, like) for operand in operands]


def is_followed(_array: Array) -> bool:
    return False


class Prepared:
    """All that follows from a request and the shapes and types of its inputs. It takes longer to find than a 3×3."""

    __slots__ = ("axes", "count", "is_small", "plan", "settings", "storage", "waits")

    def __init__(self, request: Request, _bits: bytes, framework: Framework, *kinds: tuple[Shape, object]) -> None:
        given = [(tuple(shape), name_of(dtype)) for shape, dtype in kinds]
        dtype = framework.supported(request.operation.solving_type(request.caller, [dtype for _, dtype in given]))
        self.plan = plan = request.plan([shape for shape, _ in kinds], dtype)
        self.settings, self.waits, self.count = request.settings(plan), request.waits, math.prod(plan.batch)

        self.is_small = (
            len(plan.batch) <= 1
            and given == [(part.shape, part.dtype) for part in plan.inputs]
            and sum(math.prod(part.shape) for part in plan.inputs)
            <= (LONE_ENTRIES if self.count == 1 else SMALL_ENTRIES)
            and not request.reports
        )
        self.axes = [part.axes for part in (*plan.inputs, *plan.outputs)]
        self.storage = [(shape, np.dtype(own), strides_of(shape, own, axes)) for shape, own, axes in plan.outputs]


prepare = functools.lru_cache(maxsize=256)(Prepared)


def strides_of(shape: Shape, dtype: str, axes: int) -> Shape:
    return tuple(stride * np.dtype(dtype).itemsize for stride in packed_strides(shape, axes == MATRICES))


def run(request: Request, operands: Sequence[Array], device: object, adopted: bool = False) -> list[Array]:
    # Floats make poor keys: 0 equals −0, and so does a subnormal one on a thread that flushes them.
    operation, bits = request.operation, b""
    if operation.takes_numbers:
        bits = b"".join([struct.pack("d", x) for x in request.options if isinstance(x, float)])

    kinds = [(x.shape, x.dtype) for x in operands if type(x) is np.ndarray and is_addressable(x)]
    if device is None and len(kinds) == len(operands) and (prepared := prepare(request, bits, NUMPY, *kinds)).is_small:
        inputs, results = operands, run_small(request, prepared, operands)
    else:
        call = Call(request.caller, operands, device, 0, adopted)
        prepared = prepare(request, bits, call.framework, *[(x.shape, x.dtype) for x in call.arrays])
        inputs, results = call.arrays, run_anywhere(request, prepared, call)

    if operation.finish is None or not prepared.waits:
        return finished(request, inputs, results)
    results, lost = operation.finish(inputs, results, True)
    if lost is not None:
        statuses = np.where(lost.tolist(), OUT_OF_RANGE, OK)
        demand_success(request.caller, statuses, np.full(statuses.shape, -1), inputs[0])
    return results


def run_anywhere(request: Request, prepared: Prepared, call: Call) -> list[Array]:
    plan, settings, scratch = prepared.plan, prepared.settings, call.scratch()
    views = [call.input(x, part.dtype, part.axes, plan.batch) for x, part in zip(call.arrays, plan.inputs, strict=True)]
    views += [call.output(*part) for part in plan.outputs]
    if not prepared.waits:
        reports = call.output((*plan.batch, WORDS), "int32", ENTRIES) if request.reports else None
        return call.results(_core.start(call.queue, settings, views, reports, False, scratch))
    room = _core.room_for_reports(call.queue, prepared.count, scratch)
    call.held.append(room)
    if not call.succeeds(_core.start(call.queue, settings, views, room, True, scratch)):
        recover(request, prepared, call.queue, views, room, call.like)
    return call.results()


def run_small(request: Request, prepared: Prepared, operands: Sequence[Array]) -> list[Array]:
    """The same steps for NumPy arrays that the library can take as they are. A `Call` would double the time."""
    queue = queues.host(0)
    results: list[Array] = [np.ndarray(shape, dtype, None, 0, strides) for shape, dtype, strides in prepared.storage]
    views = _core.Array.each_of([*operands, *results], prepared.axes)
    if not prepared.waits:
        _core.start(queue, prepared.settings, views, None, False, None)
        return results
    room = _core.room_for_reports(queue, prepared.count, None)
    try:
        _core.start(queue, prepared.settings, views, room, True, None).wait()
    except _core.NumericalError:
        recover(request, prepared, queue, views, room, None)
    return [x if x.ndim else x[()] for x in results]


def recover(
    request: Request, prepared: Prepared, queue: _core.Queue, views: list[_core.Array], room: _core.Array, like: Array
) -> None:
    """Solves again the members that failed, and raises for those that have no answer even so."""
    verdicts = np.reshape(_core.recover(queue, prepared.settings, views, room), (*prepared.plan.batch, 2))
    demand_success(request.caller, verdicts[..., 0], verdicts[..., 1], like)


def finished(request: Request, inputs: Sequence[Array], results: list[Array]) -> list[Array]:
    """After the operation's last step, without a look at any value. The last of the results may be the reports."""
    operation = request.operation
    if operation.finish is None:
        return results
    count = len(operation.outputs)
    (outputs, lost), reports = operation.finish(inputs, results[:count], False), results[count:]
    if lost is None:
        return outputs + reports
    spoiled = [xp.where(xp.for_members(lost, x), math.nan if xp.is_inexact(x) else -1, x) for x in outputs]
    for words in reports:
        is_status = xp.arange(WORDS, words) == 0
        spoiled.append(xp.where((lost & is_success(words[..., 0]))[..., None] & is_status, OUT_OF_RANGE, words))
    return [xp.cast(x, like) for x, like in zip(spoiled, results, strict=True)]


def apply(formula: Formula, arrays: Sequence[Array], options: Options) -> list[Array]:
    results = formula.compute(arrays, *options)
    if formula.raises and not framework_of(results[0]).is_capturing(results[0]):
        refused = (results[0] != results[0]).any(-1).any(-1)
        if refused.any():
            first = np.argwhere(refused.tolist())[:MOST_NAMED].tolist()
            raise error_class(refused)(_core.describe_refusal(options[-1], first))
    return results
