#!/usr/bin/env python3
"""Prints the slow tiers of tests that a change needs, one `make` command line on each line.

The change is that between the working tree and the commit in the argument. With no argument, all tiers are needed.
"""

import re
import shlex
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIERS = ("sanitize", "test-sycl", "test-frameworks", "lint", "test-julia", "test-mpi")

NEEDS = {
    "*.md": (),
    "docs/*": (),
    "*/mpi/*": ("lint", "test-mpi"),
    "src/distributed/*": ("lint", "test-mpi"),
    "bindings/python/verla/mpi.py": ("test-mpi",),
    "bindings/julia/*": ("test-julia",),
    "bindings/python/*": ("test-frameworks", "lint"),
    "bindings/c/*": ("sanitize", "lint", "test-julia", "test-mpi"),
    "bindings/lapack/*": ("lint",),
    "examples/python/*": ("test-frameworks",),
    "tests/python/*": ("test-frameworks",),
    "tests/cli/*.py": (),
    "cli/*": ("lint",),
    "bench/*": ("lint",),
}
"""By the first pattern that a path matches. One that matches none, and is in no family, needs everything."""


def family_of(path: str) -> str | None:
    """A family is a folder that no other family includes, so only its own tests and the contract's reach it."""
    layers = (ROOT / "src/library/layers.txt").read_text().splitlines()
    top, folder, *_ = [*path.split("/"), ""]
    is_family = folder in layers[layers.index("library") - 1].split() and (ROOT / "tests" / folder).is_dir()
    return folder if top in ("src", "tests") and is_family else None


def suites_of(folders: list[str]) -> str:
    """A filter for GoogleTest."""
    text = "".join(file.read_text() for folder in folders for file in (ROOT / "tests" / folder).glob("*.cpp"))
    return ":".join(f"{suite}.*" for suite in sorted(set(re.findall(r"^TEST\w*\((\w+),", text, re.MULTILINE))))


def plan(paths: list[str]) -> list[list[str]]:
    whole: set[str] = set()
    families: set[str] = set()
    for path in paths:
        listed = next((tiers for pattern, tiers in NEEDS.items() if fnmatch(path, pattern)), None)
        if listed is None and (family := family_of(path)):
            families.add(family)
        else:
            whole.update(TIERS if listed is None else listed)
    commands = {tier: [tier] for tier in whole}
    if families:
        tests = f"GTEST_FILTER={suites_of([*families, 'contract'])}"
        folders = " ".join(f"{top}/{family}" for family in sorted(families) for top in ("src", "tests"))
        commands.setdefault("sanitize", ["sanitize", tests])
        commands.setdefault("lint", ["lint", f"TIDY_ONLY={folders}"])
        if "generalized" in families:  # whose scaling and verdict verla::mpi shares
            commands["test-mpi"] = ["test-mpi"]
        if any(re.search(r"^src/.*(/gpu/|_tasks\.|jobs\.hpp)", path) for path in paths):
            commands.setdefault("test-sycl", ["test-sycl-suite", f"GTEST_FILTER={suites_of(sorted(families))}"])
    return [commands[tier] for tier in TIERS if tier in commands]


def changed_since(commit: str) -> list[str]:
    command = ["git", "diff", "--name-only", "--no-renames", commit]
    return subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout.splitlines()


if __name__ == "__main__":
    for words in plan(changed_since(sys.argv[1])) if sys.argv[1:] else [[tier] for tier in TIERS]:
        print(shlex.join(words))
