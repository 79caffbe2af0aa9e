"""Times Verla's QR on the CPU, with its check on, against numpy.linalg.qr on the same cores: float64, Q and R."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

SHAPES = ["50000x8x8", "2000x32x32", "2000x2000", "200000x64"]

# OpenBLAS's threads spin for a while after a call, and would take cores from Verla.
SETTLE_SECONDS = 0.3


def numpy_seconds(shape: str, runs: int) -> list[float]:
    """Times NumPy in its faster layout, where each matrix is stored by columns as LAPACK wants it."""
    *batch, rows, cols = (int(size) for size in shape.split("x"))
    a = np.random.default_rng(0).standard_normal((*batch, cols, rows)).swapaxes(-1, -2)
    np.linalg.qr(a)
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        np.linalg.qr(a)
        seconds.append(time.perf_counter() - start)
    time.sleep(SETTLE_SECONDS)
    return seconds


def verla_seconds(bench: Path, shape: str, threads: int) -> tuple[float, float]:
    """The median and the best of verla-bench's runs."""
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder) / "results.json"
        options = ["--device", "cpu", "--threads", str(threads), "--no-peers", "--turns", "1", "--json", str(results)]
        run = subprocess.run([str(bench), f"qr:float64:{shape}", *options], capture_output=True, text=True, check=False)
        if run.returncode != 0:
            sys.exit(f"{bench} failed on {shape}:\n{run.stdout}{run.stderr}")
        timing = json.loads(results.read_text())["cases"][0]["verla"]
    return timing["seconds"], timing["best_seconds"]


def compare(bench: Path, shape: str, threads: int, turns: int) -> str:
    """The two take turns, so that a change in the machine's load falls on both."""
    peer: list[float] = []
    verla = []
    for _ in range(turns):
        peer += numpy_seconds(shape, runs=3)
        verla.append(verla_seconds(bench, shape, threads))
    ours = statistics.median(median for median, _ in verla)
    theirs = statistics.median(peer)
    best_ratio = min(peer) / min(best for _, best in verla)
    return f"{shape:<14}{ours * 1e3:>10.1f}{theirs * 1e3:>10.1f}{theirs / ours:>9.2f}x{best_ratio:>14.2f}x"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Both use every core that taskset leaves them.")
    parser.add_argument("bench", type=Path, help="the verla-bench program")
    parser.add_argument("shapes", nargs="*", default=SHAPES, help="[COUNTx]ROWSxCOLS")
    parser.add_argument("--turns", type=int, default=3, help="turns that each gets")
    arguments = parser.parse_args()
    threads = len(os.sched_getaffinity(0))
    print(f"NumPy {np.__version__}, {threads} threads, medians")
    print(f"{'shape':<14}{'Verla ms':>10}{'NumPy ms':>10}{'ratio':>10}{'of the best':>15}")
    for shape in arguments.shapes:
        print(compare(arguments.bench, shape, threads, arguments.turns), flush=True)


if __name__ == "__main__":
    main()
