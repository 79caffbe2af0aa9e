"""The devices, and the queues on which work is sent to them."""

import os
import threading
from typing import NamedTuple

from . import _core

LEGACY_STREAM, PER_THREAD_STREAM = 1, 2  # CUDA's handles of its default streams, which are DLPack's numbers too

SMALL_ENTRIES = 4096
"""Up to here a change of thread would cost more than further threads could save."""

LONE_ENTRIES = 128 * 128 - 1
"""The library leaves one matrix of this size to one thread in any case."""


class Device(NamedTuple):
    name: str
    description: str
    memory_bytes: int


class Backend(NamedTuple):
    name: str
    devices: list[Device]
    problem: str
    """Why there is no device; empty if there is one."""


class Queues:
    """The queues of one process.

    Large problems run on a queue's own thread, which leaves the caller's free to hear a signal. GNU OpenMP would also
    hang on the caller's, in a child forked after any library had used it.
    """

    def __init__(self, *, forked: bool = False, gpu_lost: bool = False) -> None:
        self.forked = forked
        self.gpu_lost = gpu_lost
        self.gpu_started = gpu_lost
        self.of_thread = threading.local()
        self.of_stream: dict[tuple[str, int | None, int, int], _core.Queue] = {}

    def host(self, entries: int) -> _core.Queue:
        """This thread's queue for a problem of that size."""
        own: dict[str, _core.Queue] = self.of_thread.__dict__
        small = entries <= SMALL_ENTRIES
        kind = "small" if small else "large"
        if kind not in own:
            own[kind] = _core.Queue.serial(small) if small or self.forked else _core.Queue.open("cpu")
        return own[kind]

    def gpu(self, device: str, stream: int | None) -> _core.Queue:
        """The queue over that stream, or without one over a stream of its own.

        A queue belongs to a context, and which stream a default handle names may depend on the thread too.
        """
        key = device, stream, _core.cuda_context(), threading.get_ident() if stream == PER_THREAD_STREAM else 0
        if key not in self.of_stream:
            self.start_gpu()
            queue = _core.Queue.open(device) if stream is None else _core.Queue.wrap(device, stream)
            self.of_stream.setdefault(key, queue)
        return self.of_stream[key]

    def start_gpu(self) -> None:
        if self.gpu_lost:
            raise _core.DeviceError(
                "CUDA cannot work in a process that was forked after it had started. "
                'Start the process with multiprocessing.get_context("spawn").'
            )
        self.gpu_started = self.gpu_started or any(devices for name, devices, _ in _core.backends() if name != "cpu")

    def after_fork(self) -> None:
        Queues.__init__(self, forked=True, gpu_lost=self.gpu_started)


queues = Queues()
os.register_at_fork(after_in_child=queues.after_fork)


def resolve(device: object, home: str) -> str:
    """The full name of the device that the caller asked for. One that is left open is that of the arrays."""
    name = str(device)
    if name == home.partition(":")[0] or (name == "auto" and home != "cpu"):
        return home
    if name == "auto":
        queues.start_gpu()
    return _core.device_name(name)


def backends() -> list[Backend]:
    """Every back end, with its devices or the reason why it has none.

    >>> verla.backends()[0].devices[0].name
    'cpu'
    """
    if not queues.gpu_lost:
        queues.start_gpu()
    return [Backend(name, [Device(*d) for d in devices], problem) for name, devices, problem in _core.backends()]
