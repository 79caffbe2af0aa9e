"""Writes the tables of docs/performance.md and the README from the benchmarks' JSON in docs/figures."""

import argparse
import functools
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from figures import Case, Figures
from limits import least_seconds

ROOT = Path(__file__).resolve().parent.parent
PAGES = (ROOT / "docs/performance.md", ROOT / "README.md")
FIGURES = ROOT / "docs/figures"
MARKED = re.compile(r"(<!-- figures: (?P<name>[\w -]+) -->\n).*?(<!-- end -->)", re.DOTALL)

OTHER_INPUTS = ("low-rank", "clustered", "graded")
LARGEST = (("All vectors", "eigh"), ("A tenth", "eigh-tenth"), ("None", "eigvalsh"))
HEADLINES = {
    "eigh:float32:1000000x3:gaussian": "Eigenvectors of a million matrices of 3×3, float32",
    "eigh:float32:4096x32:gaussian": "Eigenvectors of 4096 matrices of 32×32, float32",
    "eigh:float64:512x128:gaussian": "Eigenvectors of 512 matrices of 128×128, float64",
    "eigh:float64:4096:gaussian": "Eigenvectors of 4096×4096, float64",
    "eigh:float64:16384:gaussian": "Eigenvectors of 16384×16384, float64",
    "eigvalsh:float64:16384:gaussian": "Its eigenvalues alone",
    "qr:float32:1024x64x64:gaussian": "Q and R of 1024 matrices of 64×64, float32",
    "qr:float64:1048576x64:gaussian": "Q and R of 1,048,576×64, float64",
    "svd:float32:4096x32x32:gaussian": "The SVD of 4096 matrices of 32×32, float32",
    "svd:float32:512x128x128:gaussian": "The SVD of 512 matrices of 128×128, float32",
    "svd:float64:4096x4096:gaussian": "The SVD of 4096×4096, float64",
    "row-sums:float32:2097152x67108864:equal": "Row sums of a sparse matrix with 2²⁶ entries",
}


@functools.cache
def published(name: str) -> Figures:
    return Figures.read(FIGURES / f"{name}.json")


def by_name(figures: Figures) -> dict[str, Case]:
    return {case["case"]: case for case in figures.cases}


def number(x: float) -> str:
    """Three digits, and no exponent."""
    return f"{x:.0f}" if x >= 99.95 else f"{x:#.3g}"


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Without the columns that are empty."""
    columns = [column for column in zip(heading, *rows, strict=True) if any(column[1:])]
    lines = [" | ".join(row) for row in zip(*columns, strict=True)]
    lines.insert(1, " | ".join(["---"] * len(columns)))
    return "".join(f"| {line} |\n" for line in lines)


def shown_peers(case: Case) -> list[Case]:
    """The fastest; with it the same loop on one stream, and each algorithm of a sparse product."""
    fastest = case["peer"]
    if fastest is None:
        return []
    others = [peer for peer in case["peers"] if peer and "seconds" in peer and peer != fastest]
    related = [
        peer for peer in others if fastest["name"].startswith(f"{peer['name']} on ") or case["case"].startswith("spmv:")
    ]
    return [fastest, *related]


def case_rows(case: Case, cases: dict[str, Case], unit: float, on_h100: bool) -> Iterator[list[str]]:
    name, seconds = case["case"].removesuffix(":gaussian"), case["verla"]["seconds"]
    others = [cases.get(f"{name}:{kind}") for kind in OTHER_INPUTS]
    scratch, share = case.get("scratch_ratio"), case.get("check_share")
    ours = [f"`{name}`", number(seconds / unit)]
    least = least_seconds(name) if on_h100 else None
    notes = [
        "" if least is None else f"{100 * least / seconds:.2g}%" if least < seconds / 10 else f"{least / seconds:.0%}",
        "" if scratch is None else f"{scratch:.2f}",
        "" if share is None else f"{max(share, 0):.0%}",
        *(f"{other['verla']['seconds'] / seconds:.2f}" if other else "" for other in others),
    ]
    if case["peer"] is None:
        yield [*ours, "", "", *notes, ""]
    for peer in shown_peers(case):
        yield [*ours, number(peer["seconds"] / unit), number(peer["seconds"] / seconds), *notes, peer["name"]]
        ours, notes = [""] * len(ours), [""] * len(notes)


def timings(source: str, wanted: str = "", unit: float = 1e-3) -> str:
    """Of the cases whose names start with a match of `wanted`."""
    cases = by_name(published(source))
    plain = [case for case in published(source).cases if not case["case"].endswith(OTHER_INPUTS)]
    chosen = [case for case in plain if re.match(wanted, case["case"])]
    inputs = [kind.capitalize() for kind in OTHER_INPUTS]
    heading = ["Case", "Verla", "Peer", "Ratio", "Of limit", "Scratch", "Check", *inputs, "Peer's route"]
    on_h100 = "H100" in published(source).device
    return table(heading, [row for case in chosen for row in case_rows(case, cases, unit, on_h100)])


def stages() -> str:
    cases = by_name(published("gpu"))
    runs = [cases[f"{routine}:float64:16384:gaussian"]["stages"] for _, routine in LARGEST]
    names = dict.fromkeys(name for run in runs for name in run)
    rows = [[name.capitalize(), *(number(run[name] * 1e3) if name in run else "" for run in runs)] for name in names]
    return table(["Stage", *(label for label, _ in LARGEST)], rows)


def headlines() -> str:
    cases = by_name(published("gpu"))
    rows = []
    for name, label in HEADLINES.items():
        ours, theirs = cases[name]["verla"]["seconds"], cases[name]["peer"]["seconds"]
        rows.append([label, number(ours * 1e3), number(theirs * 1e3), f"{number(theirs / ours)}×"])
    return table(["Case", "Verla, ms", "Vendor, ms", "Faster by"], rows)


def machine(source: str) -> str:
    return f"Device: {published(source).device}. Peers: {published(source).peers}.\n"


BLOCKS: dict[str, Callable[[], str]] = {
    "headlines": headlines,
    "gpu": lambda: machine("gpu"),
    "gpu batches": lambda: timings("gpu", r"eig[\w-]+:\w+:\d+x"),
    "gpu large": lambda: timings("gpu", r"eig[\w-]+:\w+:\d+:"),
    "gpu stages": stages,
    "gpu qr": lambda: timings("gpu", r"(geqrf|qr|rot):"),
    "gpu fits": lambda: timings("gpu", "lstsq|multiply"),
    "gpu svd": lambda: timings("gpu", "svd"),
    "gpu systems": lambda: timings("gpu_systems"),
    "gpu torch": lambda: machine("gpu_torch") + "\n" + timings("gpu_torch"),
    "gpu spectral": lambda: timings("gpu_spectral"),
    "gpu general": lambda: timings("gpu_general"),
    "gpu expm": lambda: machine("gpu_expm") + "\n" + timings("gpu_expm"),
    "gpu sparse": lambda: timings("gpu", r".*:(equal|power)$"),
    "cpu": lambda: machine("cpu") + "\n" + timings("cpu", r"(?!.*:(equal|power)$)"),
    "mkl": lambda: machine("mkl") + "\n" + timings("mkl"),
    "scipy fits": lambda: machine("scipy_fits") + "\n" + timings("scipy_fits"),
    "numpy": lambda: machine("numpy") + "\n" + timings("numpy"),
    "numpy svd": lambda: machine("numpy_svd") + "\n" + timings("numpy_svd"),
    "numpy general": lambda: timings("numpy_general"),
    "numpy systems": lambda: machine("numpy_systems") + "\n" + timings("numpy_systems"),
    "latency": lambda: f"Peers: {published('latency').peers}.\n\n" + timings("latency", unit=1e-6),
    "gpu latency": lambda: f"Peers: {published('gpu_latency').peers}.\n\n" + timings("gpu_latency", unit=1e-6),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="*", help="new figures, named as those they replace, like gpu.json")
    parser.add_argument("--check", action="store_true", help="write no page, and fail if one is out of date")
    arguments = parser.parse_args()
    for path in arguments.results:
        Figures.read(path).write(FIGURES / path.name)
    for page in PAGES:
        old = page.read_text(encoding="utf-8")
        new = MARKED.sub(lambda found: found[1] + BLOCKS[found["name"]]() + found[3], old)
        if not arguments.check:
            page.write_text(new, encoding="utf-8")
        elif new != old:
            print(f"{page.relative_to(ROOT)} does not show the figures in docs/figures: run bench/tables.py")
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
