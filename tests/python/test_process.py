"""Exits, signals and limits, each in a process of its own."""

import re

import pytest
from support import run_script

SYMMETRIC = "lambda n: np.minimum.outer(*2 * [np.arange(1.0, n + 1)])"


@pytest.mark.parametrize(
    "call",
    ["eigh(a[:3, :3])", "eigh(a)", "eigh(a[:9, :9], subset_by_index=[0, 1])", "blas.gemm(a, a)", "doctor('cpu')"],
)
def test_python_exits_while_daemon_threads_are_in_calls(call):
    source = f"""
        import threading, time
        a = ({SYMMETRIC})(300)
        def work():
            while True:
                verla.{call}
        class Slow:  # so that the threads come back while Python is still exiting
            def __del__(self, sleep=time.sleep):
                sleep(0.1)
        slow = Slow()
        for _ in range(2):
            threading.Thread(target=work, daemon=True).start()
        time.sleep(0.1)
        print("ended")
    """
    assert run_script(source) == "ended"


@pytest.mark.parametrize("forked", [False, True])
@pytest.mark.parametrize("call", ["eigh(a)", "eigvalsh(a)", "qr(a)", "blas.gemm(a, a)"])
def test_a_signal_stops_a_long_call_and_the_next_one_works(call, forked):
    # The handler raises when it runs twice at one instruction, which it can do only inside the library.
    source = f"""
        import os, signal, sys
        if {forked} and (child := os.fork()):
            sys.exit(os.waitpid(child, 0)[1] != 0)
        a, heard = ({SYMMETRIC})(5000), []
        def hear(number, frame):
            if frame.f_code.co_filename != "<string>":
                heard.append((frame.f_code, frame.f_lasti))
            if heard and heard[-2:] == 2 * heard[-1:]:
                raise KeyboardInterrupt
            signal.setitimer(signal.ITIMER_REAL, 0.02)
        expected = verla.eigvalsh(a[:200, :200])
        signal.signal(signal.SIGALRM, hear)
        signal.setitimer(signal.ITIMER_REAL, 0.02)
        try:
            verla.{call}
        except KeyboardInterrupt:
            print((verla.eigvalsh(a[:200, :200]) == expected).all())
    """
    assert run_script(source, OMP_NUM_THREADS="2") == "True"


def test_each_call_takes_the_present_limit_of_threads():
    source = f"""
        import ctypes, os
        a, counts = ({SYMMETRIC})(400), []
        for limit in (1, 3, 5):
            ctypes.CDLL(verla._core.__file__).omp_set_num_threads(limit)
            verla.blas.gemm(a, a)
            counts.append(len(os.listdir("/proc/self/task")))
        print(counts[0] < counts[1] < counts[2])
    """
    assert run_script(source) == "True"


@pytest.mark.parametrize("mebibytes", [1, 10, 14, 20, 30, 45])
def test_under_a_memory_cap_a_call_works_or_names_the_size(mebibytes):
    source = f"""
        import resource
        a = ({SYMMETRIC})(700)
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        limits = resource.getrlimit(resource.RLIMIT_AS)
        resource.setrlimit(resource.RLIMIT_AS, (used + ({mebibytes} << 20), limits[1]))
        try:
            print("solved", verla.eigvalsh(a).sum().round())
        except MemoryError as error:
            print(error)
        resource.setrlimit(resource.RLIMIT_AS, limits)
        assert verla.eigvalsh(a).sum().round() == a.trace()
    """
    refusal = r"out of memory on cpu: \d+ more bytes \([1-9][\d.]* [KM]iB\) are needed, and the process is .*"
    assert re.fullmatch(f"solved 245350.0|{refusal}", run_script(source, OMP_NUM_THREADS="4"))
