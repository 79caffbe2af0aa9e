"""Threads and forked processes neither hang nor change a result."""

import multiprocessing
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import verla
from support import HAS_GPU, hermitian

PATIENCE = 60
pytestmark = pytest.mark.filterwarnings("ignore:.*fork")

# One is solved on the caller's thread, and the others with OpenMP.
INPUTS = [hermitian((3, 3)), hermitian((300, 300)), hermitian((2000, 6, 6), "complex64")]


def bits(a, device=None):
    return b"".join(x.tobytes() for x in (*verla.eigh(a, device=device), *verla.qr(a, device=device)))


@pytest.mark.parametrize("device", ["cpu", "cuda"] if HAS_GPU else ["cpu"])
def test_threads_get_the_serial_bits(device):
    expected = [bits(a, device) for a in INPUTS]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda a: bits(a, device), INPUTS * 4, timeout=PATIENCE)) == expected * 4


def test_python_runs_while_verla_works():
    a, events = hermitian((700, 700)), []
    verla.eigh(a)  # so that nothing is left to start
    thread = threading.Thread(target=lambda: events.extend([verla.eigh(a) and "solved"]))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(PATIENCE)  # the thread then keeps the GIL until it lets go
    try:
        thread.start()
        events.append("running")
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert events == ["running", "solved"]


def test_an_interrupt_finds_no_work_still_using_the_arrays(monkeypatch):
    start, finished = verla._core.start, []

    def interrupted(*arguments):
        finished.append(start(*arguments).done())
        raise KeyboardInterrupt

    monkeypatch.setattr(verla._core, "start", interrupted)
    with pytest.raises(KeyboardInterrupt):
        verla.eigh(INPUTS[1])
    assert finished == [True]


def test_a_forked_child_gets_the_same_bits_while_other_threads_work():
    expected = [bits(a) for a in INPUTS]
    with ThreadPoolExecutor(1) as threads:
        busy = threads.map(bits, INPUTS * 5)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map_async(bits, INPUTS).get(PATIENCE) == expected
        assert list(busy) == expected * 5


def test_a_forked_child_uses_and_drops_its_parents_sparse_matrix():
    def make():
        return [verla.sparse.Matrix.from_dense(np.ones((100, 100)))]

    def use():
        sys.exit(int(held.pop().reduce("sum") != 10000))

    with ThreadPoolExecutor(1) as threads:  # the matrix then holds the last reference to that thread's queue
        held = threads.submit(make).result()
    child = multiprocessing.get_context("fork").Process(target=use, daemon=True)
    child.start()
    child.join(PATIENCE)
    assert child.exitcode == 0


@pytest.mark.skipif(not HAS_GPU, reason="needs a GPU")
def test_cuda_after_fork_names_spawn():
    expected = bits(INPUTS[0], "cuda")
    with multiprocessing.get_context("fork").Pool(1) as pool, pytest.raises(verla.DeviceError, match="spawn"):
        pool.apply_async(bits, (INPUTS[0], "cuda")).get(PATIENCE)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply_async(bits, (INPUTS[0], "cuda")).get(PATIENCE) == expected
