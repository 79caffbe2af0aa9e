#!/usr/bin/env python3
"""Fails if a folder of src/ includes one that is not below it in src/library/layers.txt."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent / "src"
LAYERS = SOURCE / "library" / "layers.txt"


def read_levels() -> dict[str, int]:
    lines = [line for line in LAYERS.read_text().splitlines() if not line.startswith("#")]
    return {folder: level for level, line in enumerate(lines) for folder in line.split()}


def offences(levels: dict[str, int]) -> Iterator[str]:
    for file in sorted(SOURCE.rglob("*.[ch]pp")):
        own = file.relative_to(SOURCE).parts[0]
        if own not in levels:
            yield f"{file}: {own} is not in {LAYERS}"
            continue
        for other in re.findall(r'^#include "([^/"]+)/', file.read_text(), re.MULTILINE):
            if other not in (own, "verla") and levels.get(other, len(levels)) >= levels[own]:
                yield f"{file}: {own} includes {other}, which is not below it"


if __name__ == "__main__":
    sys.exit("\n".join(offences(read_levels())) or None)
