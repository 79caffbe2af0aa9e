"""Keeps the arrays of GPU work alive until it has ended, for calls that do not wait."""

import atexit
import os
import queue
import threading

from . import _core

POLL_SECONDS = 0.002

Held = tuple[_core.Event, object]


class Keeper:
    """Its thread ends before Python does, which would abort if it met the thread inside a framework's destructor."""

    def __init__(self) -> None:
        self.inbox: queue.SimpleQueue[Held | None] = queue.SimpleQueue()
        self.of_graphs: list[Held] = []
        self.lock = threading.RLock()
        self.closed = threading.Event()
        self.thread: threading.Thread | None = None

    def keep(self, event: _core.Event, arrays: object) -> None:
        self.inbox.put((event, arrays))
        if self.thread is None:
            with self.lock:
                if self.thread is None and not self.closed.is_set():
                    self.thread = threading.Thread(target=self.serve, name="verla-keeper", daemon=True)
                    self.thread.start()

    def keep_for_graph(self, end: _core.Event, arrays: object) -> None:
        """A graph may live for good, so it is not watched: its arrays go at the first capture after its end."""
        with self.lock:
            self.of_graphs = [*(held for held in self.of_graphs if not held[0].done()), (end, arrays)]

    def serve(self) -> None:
        while self.outwait(self.inbox.get()):
            pass

    def outwait(self, held: Held | None) -> bool:
        """Whether to go on."""
        while held is not None and not held[0].done():  # wait() would spin on a core
            if self.closed.wait(POLL_SECONDS):
                self.inbox.put(held)
                return False
        return held is not None

    def close(self) -> None:
        with self.lock:
            self.closed.set()
        if self.thread is not None:
            self.inbox.put(None)
            self.thread.join()

    def after_fork(self) -> None:
        """The parent's arrays stay, since a child cannot free a GPU's memory."""
        inherited = self.inbox, self.of_graphs
        Keeper.__init__(self)
        self.inherited = inherited, getattr(self, "inherited", None)


keeper = Keeper()
atexit.register(keeper.close)
os.register_at_fork(after_in_child=keeper.after_fork)
