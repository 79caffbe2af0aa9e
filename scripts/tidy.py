#!/usr/bin/env python3
"""Runs clang-tidy on every file of a compilation database.

Nearly all of clang-tidy's time goes into standard headers, so the files of a component that have the same flags are
read as one translation unit. Their private names must therefore differ.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
KEPT_FLAGS = ("-I", "-D", "-isystem", "-std=", "-fopenmp", "-mavx", "-mfma")


@dataclass(frozen=True)
class Group:
    flags: tuple[str, ...]
    files: tuple[Path, ...]


def clang_flags(command: str) -> tuple[str, ...]:
    """What clang needs of a command line for g++ or nvcc."""
    compiler, *words = shlex.split(command.replace("-isystem ", "-isystem").replace("-isystem=", "-isystem"))
    flags = [word for word in words if word.startswith(KEPT_FLAGS)]
    if Path(compiler).name == "nvcc":
        toolkit = Path(shutil.which(compiler) or compiler).resolve().parent.parent
        flags += ["-xcuda", "--cuda-host-only", f"--cuda-path={toolkit}", "-Wno-unknown-cuda-version"]
    if "-fsycl" in words:
        flags += ["-DSYCL_DISABLE_FSYCL_SYCLHPP_WARNING", "-Wno-unknown-attributes"]
    return tuple(flags)


def members_of(unity_file: Path) -> list[Path]:
    return [Path(name) for name in re.findall(r'#include "(.+)"', unity_file.read_text())]


def sources_of(entry: dict[str, str]) -> list[tuple[Path, str]]:
    """The file and its command line. Outside the suite, a unity file stands for its members, to be grouped anew."""
    file = Path(entry["file"])
    if file.parent.name != "Unity" or not file.stem.split("_")[1].isdigit():
        return [(file, entry["command"])]
    return [(member, entry["command"]) for member in members_of(file)]


def component_of(file: Path) -> str:
    top, below, *_ = file.relative_to(ROOT).parts
    return below if top == "bindings" else top


def without_repeated_kernels(files: list[Path], flags: tuple[str, ...]) -> tuple[Path, ...]:
    """Each kernel is read in full over the emulator's layer, so one is enough to read CUDA's or SYCL's."""
    if not any(flag == "-xcuda" or "SYCL" in flag for flag in flags):
        return tuple(files)
    kernels = [file for file in files if file.parent.name == "gpu" or file.stem.endswith("_tasks")]
    return tuple(file for file in files if file not in kernels[1:])


def read_groups(build: Path, only: list[Path]) -> list[Group]:
    """The files by component and flags, largest group first. Examples, and what CMake has grouped, stand alone."""
    entries = json.loads((build / "compile_commands.json").read_text())
    files: dict[tuple[str, tuple[str, ...]], list[Path]] = defaultdict(list)
    for file, command in sorted(source for entry in entries for source in sources_of(entry)):
        if "nanobind" in file.parts or file.stem.endswith("_kernels"):  # not ours, or written by the build
            continue
        members = members_of(file) if file.parent.name == "Unity" else [file]
        if not only or any(member.is_relative_to(path) for member in members for path in only):
            alone = file.is_relative_to(build) or file.is_relative_to(ROOT / "examples")
            component = str(file) if alone else component_of(file)
            files[component, clang_flags(command)].append(file)
    groups = [Group(flags, without_repeated_kernels(members, flags)) for (_, flags), members in files.items()]
    return sorted(groups, key=lambda group: (not group.files[0].is_relative_to(build), -len(group.files)))


def findings(clang_tidy: str, group: Group) -> str:
    """What clang-tidy objects to; empty if nothing."""
    with tempfile.TemporaryDirectory() as folder:
        unit = Path(folder, "unit.cpp")
        unit.write_text("".join(f'#include "{file}"\n' for file in group.files))
        # clang 19 includes this header in all CUDA code, and CUDA 13 no longer has it.
        Path(folder, "texture_fetch_functions.h").touch()
        options = ["--quiet", f"--config-file={ROOT / '.clang-tidy'}", "--checks=-bugprone-suspicious-include"]
        command = [clang_tidy, *options, str(unit), "--", *group.flags, f"-idirafter{folder}"]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode == 0:
        return ""
    return result.stdout or result.stderr or f"clang-tidy ended with status {result.returncode}\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("build", type=Path, help="the folder that holds compile_commands.json")
    parser.add_argument("only", type=Path, nargs="*", help="files or folders to lint, rather than all")
    parser.add_argument("--clang-tidy", default="clang-tidy-19")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    args = parser.parse_args()

    groups = read_groups(args.build.resolve(), [path.resolve() for path in args.only])
    if not groups:
        parser.error("the database has no such file")
    failed = 0
    with ThreadPoolExecutor(args.jobs) as pool:
        for text in pool.map(lambda group: findings(args.clang_tidy, group), groups):
            failed += bool(text)
            print(text, end="", flush=True)
    print(f"clang-tidy: {len(groups) - failed} of {len(groups)} groups of files are clean")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
