"""Times the exponential of CUDA tensors, with Verla's check on, against torch.linalg.matrix_exp.

The work grows with the norm, so each shape has Gaussian entries, and those times 1/√n and 1/(10·n).
"""

import argparse
import functools
from pathlib import Path

import torch
import verla
from figures import Case, Figures, timed_case
from torch_lu import seconds

CASES = (
    *(("float32", count, order) for count, order in ((1000000, 3), (100000, 8), (4096, 32), (1024, 64), (64, 512))),
    *(("complex64", 4096, 16), ("float64", 4096, 32), ("float64", 1, 4096)),
)


def race(dtype: str, count: int, order: int, size: str) -> Case:
    """Both calls include Python's time, and wait for the device."""
    divisor = {"gaussian": 1, "unit": order**0.5, "small": 10 * order}[size]
    a = torch.randn(count, order, order, dtype=getattr(torch, dtype), device="cuda") / divisor
    theirs, ours = (seconds(functools.partial(routine, a)) for routine in (torch.linalg.matrix_exp, verla.expm))
    name = f"expm:{dtype}:{count}x{order}:{size}"
    print(f"{name:<36}{ours * 1e3:>10.3f}{theirs * 1e3:>10.3f}{theirs / ours:>9.2f}x", flush=True)
    return timed_case(name, ours, "torch.linalg.matrix_exp", theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", type=Path, required=True, help="where the results go")
    path = parser.parse_args().json
    torch.manual_seed(0)
    cases = [race(*case, size) for case in CASES for size in ("gaussian", "unit", "small")]
    Figures(torch.cuda.get_device_name(), f"PyTorch {torch.__version__}", cases).write(path)


if __name__ == "__main__":
    main()
