"""Draws how many times faster than its peer Verla was in each case of verla-bench's JSON."""

import argparse
import re
from pathlib import Path

import matplotlib.pyplot as plt
from figures import Figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="what verla-bench --json wrote")
    parser.add_argument("chart", type=Path, help="the picture to write, in the format of its suffix")
    parser.add_argument("--cases", default="", help="a regular expression for the names of the cases to draw")
    arguments = parser.parse_args()
    results = Figures.read(arguments.results)
    cases = [case for case in results.cases if case["ratio"] and re.search(arguments.cases, case["case"])]
    labels = [f"{case['dtype']}, {' of '.join(f'{size:,}' for size in case['shape'])}" for case in cases]
    ratios = [case["ratio"] for case in cases]

    plt.rcParams["svg.fonttype"] = "none"
    figure, axes = plt.subplots(figsize=(7.5, 1.2 + 0.27 * len(cases)), layout="constrained")
    colours = ["tab:blue" if ratio >= 1 else "tab:red" for ratio in ratios]
    bars = axes.barh(labels, [ratio - 1 for ratio in ratios], left=1, color=colours)
    axes.bar_label(bars, [f"{ratio:.3g}×" for ratio in ratios], padding=3)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(xscale="log", xlim=(min(1, *ratios) / 1.5, 2 * max(ratios)), xlabel="Times faster than the fastest peer")
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.invert_yaxis()
    axes.set_title(f"{cases[0]['routine']} on {results.model}, with the check on")
    figure.savefig(arguments.chart, metadata={"Date": None})


if __name__ == "__main__":
    main()
