"""Times Verla on the CPU, with its check on, against NumPy and SciPy on the same cores."""

import argparse
import functools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import scipy
from figures import Case, Figures, timed_case

CASES = [
    *(f"eigh:float64:{shape}" for shape in ("200000x3", "50000x8", "2000x32", "64x128", "2000")),
    "eigvalsh:float64:2000",
    *(f"geev:float64:{shape}" for shape in ("100000x4", "1000")),
    *(f"qr:float64:{shape}" for shape in ("50000x8x8", "2000x32x32", "2000x2000", "200000x64")),
    *(f"{sums}:float32:524288x16777216:{rows}" for sums in ("row-sums", "column-sums") for rows in ("equal", "power")),
]

# OpenBLAS's threads spin for a while after a call, and would take cores from Verla.
SETTLE_SECONDS = 0.3

# For each contender in each turn, after a warm-up.
RUNS = 3

Route = Callable[[], object]


def eigh_routes(routine: str, dtype: str, shape: list[int]) -> list[Route]:
    *batch, order = shape
    a = np.random.default_rng(0).standard_normal((*batch, order, order)).astype(dtype).swapaxes(-1, -2)
    return [lambda: getattr(np.linalg, routine)(a, "L")]


def factor_routes(routine: str, dtype: str, shape: list[int]) -> list[Route]:
    """Each matrix is stored by columns, as LAPACK wants it, which is NumPy's faster layout."""
    *batch, rows, cols = shape
    a = np.random.default_rng(0).standard_normal((*batch, cols, rows)).astype(dtype).swapaxes(-1, -2)
    return [lambda: np.linalg.qr(a) if routine == "qr" else np.linalg.svd(a, full_matrices=False)]


def system_routes(routine: str, dtype: str, shape: list[int]) -> list[Route]:
    """With each matrix stored by columns, and by rows."""
    *batch, order = shape
    random = np.random.default_rng(0)
    a = random.standard_normal((*batch, order, order)).astype(dtype)
    b = random.standard_normal((*batch, order, 1)).astype(dtype)
    if routine == "potrf":
        a = a + a.swapaxes(-1, -2) + (16 + 6 * order**0.5) * np.eye(order, dtype=dtype)
    call = functools.partial(np.linalg.solve, b=b) if routine == "solve" else getattr(np.linalg, numpy_name(routine))
    return [lambda: call(a.swapaxes(-1, -2)), lambda: call(a)]


def exponential_routes(dtype: str, shape: list[int]) -> list[Route]:
    *batch, order = shape
    a = np.random.default_rng(0).standard_normal((*batch, order, order)).astype(dtype)
    return [lambda: scipy.linalg.expm(a)]


def numpy_name(routine: str) -> str:
    return {"potrf": "cholesky", "geev": "eig"}.get(routine, routine)


def sum_routes(dtype: str, shape: list[int], rows: str, axis: int) -> list[Route]:
    """The sum, and the product with ones, of a matrix with the structure that suites/sparse.cpp describes."""
    order, entries = shape
    random = np.random.default_rng(0)
    shares = np.cumsum(1 / (np.arange(order) + 4) if rows == "power" else np.ones(order))
    offsets = np.concatenate(([0], np.rint(shares / shares[-1] * entries))).astype(np.int32)
    lengths = np.diff(offsets)
    place = np.arange(entries) - np.repeat(offsets[:-1], lengths)
    length = np.repeat(lengths, lengths)
    columns = random.integers(place * order // length, (place + 1) * order // length).astype(np.int32)
    a = scipy.sparse.csr_array((random.standard_normal(entries).astype(dtype), columns, offsets), (order, order))
    ones = np.ones(order, dtype)
    return [lambda: a.sum(axis), lambda: a @ ones if axis == 1 else ones @ a]


def routes_of(case: str) -> list[Route]:
    routine, dtype, sizes, *rows = case.split(":")
    shape = [int(size) for size in sizes.split("x")]
    if routine in ("eigh", "eigvalsh"):
        return eigh_routes(routine, dtype, shape)
    if routine in ("qr", "svd"):
        return factor_routes(routine, dtype, shape)
    if routine in ("solve", "inv", "potrf", "geev"):
        return system_routes(routine, dtype, shape)
    if routine == "expm":
        return exponential_routes(dtype, shape)
    return sum_routes(dtype, shape, rows[0], axis={"column-sums": 0, "row-sums": 1}[routine])


def route_seconds(route: Route) -> list[float]:
    route()
    seconds = []
    for _ in range(RUNS):
        start = time.perf_counter()
        route()
        seconds.append(time.perf_counter() - start)
    time.sleep(SETTLE_SECONDS)
    return seconds


def verla_seconds(bench: Path, case: str, threads: int) -> float:
    """The median of verla-bench's runs."""
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder) / "results.json"
        options = ["--device=cpu", f"--threads={threads}", "--no-peers", f"--turns={RUNS}", f"--json={results}"]
        run = subprocess.run([str(bench), case, *options], capture_output=True, text=True, check=False)
        if run.returncode != 0:
            sys.exit(f"{bench} failed on {case}:\n{run.stdout}{run.stderr}")
        return Figures.read(results).seconds()[case]


def compare(bench: Path, case: str, threads: int, turns: int) -> Case:
    """The contenders take turns, so that a change in the machine's load falls on all."""
    peers: dict[Route, list[float]] = {route: [] for route in routes_of(case)}
    runs = []
    for _ in range(turns):
        for route, seconds in peers.items():
            seconds += route_seconds(route)
        runs.append(verla_seconds(bench, case, threads))
    ours = statistics.median(runs)
    theirs = min(statistics.median(seconds) for seconds in peers.values())
    print(f"{case:<44}{ours * 1e3:>10.1f}{theirs * 1e3:>10.1f}{theirs / ours:>9.2f}x", flush=True)
    routine = case.split(":")[0]
    peer = (
        "SciPy's sum, or its product with ones" if routine.endswith("sums") else f"numpy.linalg.{numpy_name(routine)}"
    )
    return timed_case(case, ours, "scipy.linalg.expm" if routine == "expm" else peer, theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Both use every core that taskset leaves them.")
    parser.add_argument("bench", type=Path, help="the verla-bench program")
    parser.add_argument("cases", nargs="*", default=CASES, help="cases of verla-bench that NumPy or SciPy has too")
    parser.add_argument("--turns", type=int, default=3, help="turns that each gets")
    parser.add_argument("--json", type=Path, help="write the results to this file too")
    arguments = parser.parse_intermixed_args()
    threads = len(os.sched_getaffinity(0))
    peers = f"NumPy {np.__version__}, SciPy {scipy.__version__}"
    print(f"{peers}, {threads} threads, medians")
    print(f"{'case':<44}{'Verla ms':>10}{'peer ms':>10}{'ratio':>10}")
    cases = [compare(arguments.bench, case, threads, arguments.turns) for case in arguments.cases]
    if arguments.json:
        Figures(f"the CPU, {threads} threads", peers, cases).write(arguments.json)


if __name__ == "__main__":
    main()
