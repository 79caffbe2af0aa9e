"""Times the published cases again, and fails if one is wrong or more than 5% slower than its figure."""

import argparse
import subprocess
import sys
from pathlib import Path

from figures import Figures

TOLERANCE = 0.05
TURNS = (3, 15)
"""A case that seems slow is measured once more, with more turns, since a short one is easily disturbed."""


def measure(bench: Path, names: list[str], turns: int, results: Path) -> Figures:
    command = [str(bench), "--device=cuda", "--no-peers", f"--turns={turns}", f"--json={results}", *names]
    if subprocess.run(command, check=False).returncode != 0:
        sys.exit(f"{bench} failed")
    return Figures.read(results)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path, help="the verla-bench program")
    parser.add_argument("published", type=Path, help="figures of a GPU, such as docs/figures/gpu.json")
    parser.add_argument("folder", type=Path, help="where the new times are written")
    arguments = parser.parse_args()
    published = Figures.read(arguments.published)
    before = published.seconds()
    slow = dict.fromkeys(before, 0.0)
    for turns in TURNS:
        measured = measure(arguments.bench, list(slow), turns, arguments.folder / f"compared-{turns}.json")
        if measured.model != published.model:
            print(f"No times were compared: these are of {measured.model}, and the published of {published.model}.")
            return 0
        slow = {name: now for name, now in measured.seconds().items() if now > before[name] * (1 + TOLERANCE)}
        if not slow:
            print(f"None of the {len(before)} cases is more than {TOLERANCE:.0%} slower than published.")
            return 0
    for name, now in slow.items():
        print(f"{name}: {now * 1e3:.4g} ms, against the published {before[name] * 1e3:.4g} ms")
    return 1


if __name__ == "__main__":
    sys.exit(main())
