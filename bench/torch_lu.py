"""Times batched LU of CUDA tensors, with Verla's check on, against the faster of PyTorch's cuSOLVER and MAGMA."""

import argparse
import functools
import statistics
from collections.abc import Callable
from pathlib import Path

import torch
import verla
from figures import Case, Figures, timed_case

SHAPES = ((4096, 32), (512, 128), (64, 512), (16, 1024))
WARM_UPS, RUNS = 2, 9


def seconds(call: Callable[[], object]) -> float:
    times = []
    for _ in range(WARM_UPS + RUNS):
        stream = torch.cuda.current_stream()
        start = stream.record_event(torch.Event(enable_timing=True))
        call()
        end = stream.record_event(torch.Event(enable_timing=True))
        end.synchronize()
        times.append(start.elapsed_time(end) / 1e3)
    return float(statistics.median(times[WARM_UPS:]))


def race(count: int, order: int) -> Case:
    """Each matrix is stored by columns, as PyTorch's libraries want it."""
    a = torch.randn(count, order, order, device="cuda").mT
    peers = {}
    for library in ("cusolver", "magma"):
        torch.backends.cuda.preferred_linalg_library(library)
        peers[f"torch.linalg.lu_factor_ex with {library}"] = seconds(functools.partial(torch.linalg.lu_factor_ex, a))
    ours = seconds(functools.partial(verla.lu_factor_ex, a))
    return timed_case(f"getrf:float32:{count}x{order}", ours, *min(peers.items(), key=lambda peer: peer[1]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", type=Path, required=True, help="where the results go")
    path = parser.parse_args().json
    torch.manual_seed(0)
    cases = [race(count, order) for count, order in SHAPES]
    Figures(torch.cuda.get_device_name(), f"PyTorch {torch.__version__}", cases).write(path)


if __name__ == "__main__":
    main()
