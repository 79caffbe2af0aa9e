"""Fails if a case of verla-bench is missing, or more than 5% slower than its published figure."""

import argparse
import subprocess
import sys
from pathlib import Path

from figures import Figures

TOLERANCE = 0.05
SECOND_TURNS = 15
"""A case that seems slow is measured once more, with so many turns, since a short one is easily disturbed."""


def too_slow(measured: Figures, published: dict[str, float]) -> dict[str, float]:
    seconds = measured.seconds()
    return {name: seconds[name] for name, before in published.items() if seconds[name] > before * (1 + TOLERANCE)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path, help="the verla-bench program")
    parser.add_argument("measured", type=Path, help="what it wrote for the GPU with --json")
    parser.add_argument("published", type=Path, help="such as docs/figures/gpu.json")
    arguments = parser.parse_args()
    measured, published = Figures.read(arguments.measured), Figures.read(arguments.published)
    if measured.model != published.model:
        print(f"No times were compared: these are of {measured.model}, and the published of {published.model}.")
        return 0
    before = published.seconds()
    if missing := before.keys() - measured.seconds().keys():
        sys.exit(f"No time was measured for {', '.join(sorted(missing))}")

    slow = too_slow(measured, before)
    if slow:
        again = arguments.measured.with_name("measured-again.json")
        subprocess.run([arguments.bench, "--no-peers", f"--turns={SECOND_TURNS}", f"--json={again}", *slow], check=True)
        slow = too_slow(Figures.read(again), {name: before[name] for name in slow})
    for name, now in slow.items():
        print(f"{name}: {now * 1e3:.4g} ms, against the published {before[name] * 1e3:.4g} ms")
    print(f"{len(slow)} of {len(before)} cases are more than {TOLERANCE:.0%} slower than published.")
    return 1 if slow else 0


if __name__ == "__main__":
    sys.exit(main())
