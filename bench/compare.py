"""Fails if a case of verla-bench is missing, or more than 5% slower than its published figure."""

import argparse
import sys
from pathlib import Path

from figures import Figures

TOLERANCE = 0.05


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measured", type=Path, help="what verla-bench --json wrote")
    parser.add_argument("published", type=Path, help="a file of docs/figures")
    arguments = parser.parse_args()
    measured, published = Figures.read(arguments.measured), Figures.read(arguments.published)
    if measured.device.split(",")[0] != published.device.split(",")[0]:
        print(f"No times were compared: these are of {measured.device}, and the published of {published.device}.")
        return 0

    seconds = {case["case"]: case["verla"].get("seconds") for case in measured.cases}
    failures = 0
    for case in published.cases:
        name, before = case["case"], case["verla"]["seconds"]
        now = seconds.get(name)
        if now is None:
            print(f"{name}: no time was measured")
        elif now > before * (1 + TOLERANCE):
            print(f"{name}: {now * 1e3:.4g} ms, {now / before - 1:.1%} more than the published {before * 1e3:.4g} ms")
        else:
            continue
        failures += 1
    print(f"{len(published.cases) - failures} of {len(published.cases)} cases are within {TOLERANCE:.0%}, or faster.")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
