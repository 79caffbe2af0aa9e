"""Times pivoted_qr and lstsq against SciPy's, from Python. Set OMP_NUM_THREADS=1: the clock is the process's own."""

import argparse
import functools
import time
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import scipy
import verla
from figures import Figures, timed_case

SHAPES = ((100, 100), (300, 300), (2000, 500), (200, 1000))
TURNS = 7

Route = Callable[[], object]


def cases(m: int, n: int) -> Iterator[tuple[str, str, Route, Route]]:
    """The input is Gaussian, or a product of half the rank."""
    random, rank = np.random.default_rng(0), min(m, n) // 2
    a, b = random.standard_normal((m, n)), random.standard_normal(m)
    lacking = random.standard_normal((m, rank)) @ random.standard_normal((rank, n))
    peer: Route = functools.partial(scipy.linalg.qr, a, mode="economic", pivoting=True)
    yield f"pivoted_qr:float64:{m}x{n}", "scipy.linalg.qr", functools.partial(verla.pivoted_qr, a), peer
    for name, x in (("lstsq", a), ("lstsq-half-rank", lacking)):
        for driver in ("gelsd", "gelsy"):
            peer = functools.partial(scipy.linalg.lstsq, x, b, cond=1e-12, lapack_driver=driver)
            yield f"{name}-{driver}:float64:{m}x{n}", "scipy.linalg.lstsq", functools.partial(verla.lstsq, x, b), peer


def least_seconds(calls: int, *routes: Route) -> list[float]:
    """The contenders take turns."""
    turns = [[timeit.timeit(route, number=calls, timer=time.process_time) for route in routes] for _ in range(TURNS)]
    return [min(seconds) / calls for seconds in zip(*turns, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", type=Path, help="write the results to this file too")
    arguments = parser.parse_args()
    results = []
    for m, n in SHAPES:
        for name, peer, *routes in cases(m, n):
            ours, theirs = least_seconds(max(1, 200_000 // (m * n)), *routes)
            print(f"{name:44}{ours * 1e3:10.3f}{theirs * 1e3:10.3f} ms{theirs / ours:8.2f}x")
            results.append(timed_case(name, ours, peer, theirs))
    if arguments.json:
        Figures("the CPU, 1 thread", f"SciPy {scipy.__version__}", results).write(arguments.json)


if __name__ == "__main__":
    main()
