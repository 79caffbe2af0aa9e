"""Times the LAPACK drop-in on host arrays, copies included, on the device that VERLA_LAPACK_DEVICE names."""

import argparse
import ctypes
import functools
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np

ORDERS = (32, 48, 64, 96, 128, 192, 256, 384, 512, 1024)
THIN = (100_000, 10)
RUNS = 41


def milliseconds(
    routine: Callable[..., object],
    a: np.ndarray[Any, Any],
    *arguments: object,
    clock: Callable[[], float] = time.perf_counter,
) -> float:
    """The median time of a routine that overwrites `a`. LAPACK takes everything by reference."""
    info = np.zeros(1, np.int32)
    held = [np.asarray(each, np.int32 if isinstance(each, int) else None) for each in (*arguments, info)]
    addresses = [ctypes.c_void_p(each.ctypes.data) for each in held]
    original, times = a.copy(), []
    for _ in range(RUNS):
        a[:] = original
        start = clock()
        routine(*addresses)
        times.append(1e3 * (clock() - start))
        if info[0] != 0:
            raise RuntimeError(f"info is {info[0]}")
    a[:] = original
    return statistics.median(times)


def thin_milliseconds(library: ctypes.CDLL, prefix: str, a: np.ndarray[Any, Any]) -> tuple[float, float]:
    """Of dgeqrf, and of dormqr on one vector, by the clock of this thread."""
    m, n = THIN
    random, tau, work = np.random.default_rng(0), np.zeros(n), np.zeros(64 * n + 8192)
    c = random.standard_normal(m)
    timed = functools.partial(milliseconds, clock=time.thread_time)
    factoring = timed(library[f"{prefix}dgeqrf_"], a, m, n, a, m, tau, work, work.size)
    packed, tau = np.linalg.qr(a.T, mode="raw")
    packed = np.ascontiguousarray(packed)
    return factoring, timed(library[f"{prefix}dormqr_"], c, b"L", b"T", m, 1, n, packed, m, tau, c, m, work, work.size)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="the path of libverla-lapack.so")
    parser.add_argument("--thin", metavar="OPENBLAS", help="time a thin QR on one thread, against libscipy_openblas")
    arguments = parser.parse_args()
    library = ctypes.CDLL(arguments.library)
    if arguments.thin:
        normal = np.random.default_rng(1).standard_normal(THIN[::-1])
        points, degrees = np.linspace(0, 1, THIN[0]), np.arange(THIN[1])[:, None]
        kinds = {"Gaussian": normal, "mean of 2": normal + 2, "rank 9": np.vstack([normal[0] + normal[1], normal[:-1]])}
        kinds["rank 3"] = normal[:, :3] @ normal[:3]
        kinds |= {f"powers from {start}": (start + points) ** degrees for start in (0, 1, 100)}
        for kind, a in kinds.items():
            for name, each, prefix in (("Verla", library, ""), ("OpenBLAS", ctypes.CDLL(arguments.thin), "scipy_")):
                times = thin_milliseconds(each, prefix, a)
                print("{:18}{:10}dgeqrf {:.3f}, dormqr {:.3f} milliseconds".format(kind, name, *times))
        return
    print(f"{'n':>6}{'dsyev V':>10}{'dsyev N':>10}{'dgeqrf':>10}  milliseconds")
    for n in ORDERS:
        a, out, work = np.random.default_rng(n).standard_normal((n, n)), np.zeros(n), np.zeros(3 * n)
        row = [milliseconds(library.dsyev_, a, job, b"L", n, a, n, out, work, work.size) for job in (b"V", b"N")]
        row.append(milliseconds(library.dgeqrf_, a, n, n, a, n, out, work, work.size))
        print(f"{n:>6}" + "".join(f"{each:>10.3f}" for each in row))


if __name__ == "__main__":
    main()
