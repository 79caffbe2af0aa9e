"""Times one small eigh from Python, with the check on, against the framework's own on each device that is present."""

import argparse
import functools
import importlib.util
import itertools
import statistics
import sys
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import verla
from figures import Figures, timed_case

TURNS, CALLS = 15, 200
ORDERS = (3, 8, 32)

Case = tuple[str, Callable[[], object], Callable[[], object]]


def cases(dtype: str, order: int) -> Iterator[Case]:
    """Both contenders wait for the GPU, to learn whether they failed."""
    x = np.random.default_rng(0).standard_normal((order, order))
    a = (x + x.T).astype(dtype)
    yield "numpy.linalg.eigh", functools.partial(verla.eigh, a), functools.partial(np.linalg.eigh, a)
    if importlib.util.find_spec("torch"):
        import torch

        for device in ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]:
            t = torch.from_numpy(a).to(device)
            yield (
                f"torch.linalg.eigh on {device}",
                functools.partial(verla.eigh, t),
                functools.partial(torch.linalg.eigh, t),
            )


def median_microseconds(*contenders: Callable[[], object]) -> list[float]:
    """The contenders take turns, after one to warm up."""
    turns = [[timeit.timeit(contender, number=CALLS) for contender in contenders] for _ in range(1 + TURNS)]
    return [statistics.median(seconds) / CALLS * 1e6 for seconds in zip(*turns[1:], strict=True)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", type=Path, help="write the results to this file too")
    arguments = parser.parse_args()
    results = []
    print(f"{'Peer':28}{'Type':>10}{'Order':>7}{'Verla, µs':>12}{'Peer, µs':>12}{'Ratio':>8}")
    for dtype, order in itertools.product(("float32", "float64"), ORDERS):
        for name, *contenders in cases(dtype, order):
            ours, theirs = median_microseconds(*contenders)
            print(f"{name:28}{dtype:>10}{order:7}{ours:12.1f}{theirs:12.1f}{theirs / ours:8.2f}")
            results.append(timed_case(f"eigh:{dtype}:{order}", ours * 1e-6, name, theirs * 1e-6))
    if arguments.json:
        devices = "; ".join(device.name for backend in verla.backends() for device in backend.devices)
        peers = ", ".join(
            f"{name} {sys.modules[name].__version__}" for name in ("numpy", "torch") if name in sys.modules
        )
        Figures(devices, peers, results).write(arguments.json)
    return 0


if __name__ == "__main__":
    sys.exit(main())
