"""Keeps the inputs of GPU work alive until it has ended, for calls that do not wait."""

import functools
import os
import queue
import threading
import time

from . import _core

POLL_SECONDS = 0.002

Held = tuple[_core.Event, object]


def outwait(event: _core.Event, _inputs: object) -> None:
    while not event.done():  # wait() would spin on a core
        time.sleep(POLL_SECONDS)


def serve(held: queue.SimpleQueue[Held]) -> None:
    while True:
        outwait(*held.get())


@functools.cache
def inbox() -> queue.SimpleQueue[Held]:
    held: queue.SimpleQueue[Held] = queue.SimpleQueue()
    threading.Thread(target=serve, args=(held,), name="verla-keeper", daemon=True).start()
    return held


os.register_at_fork(after_in_child=inbox.cache_clear)


def keep(event: _core.Event, inputs: object) -> None:
    if not event.done():
        inbox().put((event, inputs))
