"""Runs the C++, the Python and the verla commands in the docs. The Julia package's tests run the Julia.

A comment just before a block, which readers do not see, says what else is needed:

    <!-- given: code --> runs before it, and <!-- then: condition --> must hold after it.
    <!-- from: path --> says that its lines are those of a file, which other tests run.
"""

import os
import re
import shlex
import subprocess
from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse

ROOT = Path(__file__).parents[2]
COMMAND = Path(os.environ.get("VERLA_BIN", ROOT / "build/bin/verla")).resolve()
# The doctor and the audit are slow, and tests/cli runs them.
CALL = re.compile(r"^(?:build/bin/)?verla (?!doctor|audit)(.*)", re.MULTILINE)
BLOCK = re.compile(r"((?:^<!-- (?:given|then|from):(?:(?!-->).)*-->\n)*)^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


class Snippet(NamedTuple):
    place: str
    language: str
    code: str
    notes: dict


def read_snippets():
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
        text = page.read_text()
        for block in BLOCK.finditer(text):
            notes = dict(re.findall(r"<!-- (\w+): (.*?) -->", block[1], re.DOTALL))
            yield Snippet(f"{page.name}:{text.count(chr(10), 0, block.start(2)) + 1}", block[2], block[3], notes)


SNIPPETS = list(read_snippets())


def runnable(language):
    return [snippet for snippet in SNIPPETS if snippet.language == language and "from" not in snippet.notes]


@pytest.mark.parametrize("snippet", [s for s in SNIPPETS if "from" in s.notes], ids=lambda s: s.place)
def test_an_excerpt_is_in_its_file(snippet):
    source = iter(line.strip() for line in (ROOT / snippet.notes["from"]).read_text().splitlines())
    missing = [
        line for line in map(str.strip, snippet.code.splitlines()) if line not in ("", "...") and line not in source
    ]
    assert not missing


@pytest.mark.parametrize("snippet", runnable("python"), ids=lambda s: s.place)
def test_python(snippet):
    source = f"{snippet.notes.get('given', '')}\n{snippet.code}"
    names = {name: pytest.importorskip(name) for name in ("torch", "jax") if re.search(rf"\b{name}\b", source)}
    exec(f"import numpy, verla\n{source}", names)
    assert eval(snippet.notes.get("then", "True"), names)


@pytest.mark.parametrize("line", [line for snippet in runnable("sh") for line in CALL.findall(snippet.code)])
def test_command(line, tmp_path):
    """The CPU stands in for a GPU."""
    words = ["cpu" if word == "cuda" else word for word in shlex.split(line, comments=True)]
    a = np.eye(3) + 1
    scipy.io.mmwrite(tmp_path / "matrix.mtx", a)
    scipy.sparse.save_npz(tmp_path / "graph.npz", scipy.sparse.csr_array(a))
    np.save(tmp_path / "stack.npy", [a, a])
    for name in ("design.csv", "observed.csv"):
        np.savetxt(tmp_path / name, a, delimiter=",")
    for name in ("from_julia.h5", "data.h5"):
        with h5py.File(tmp_path / name, "w") as file:
            file.update(H=a, A=a, b=a[0])
    subprocess.run([COMMAND, *words], cwd=tmp_path, check=True)


def test_cpp(tmp_path):
    """One program has them all, since it is the headers that take time to compile."""
    lines = ["#include <cmath>", "#include <cstdio>", "#include <verla/verla.hpp>", "int main() {"]
    for place, _, code, notes in runnable("cpp"):
        body = re.sub(r"#include.*", "", code)
        lines += [
            "{",
            notes.get("given", ""),
            "{",
            body,
            f'if ({notes.get("then", "true")}) std::puts("{place}");',
            "}}",
        ]
    (tmp_path / "snippets.cpp").write_text("\n".join([*lines, "}"]))
    libraries = COMMAND.parents[1] / "lib"
    flags = ["-std=c++20", f"-I{ROOT / 'include'}", f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lverla"]
    subprocess.run([os.environ.get("CXX", "c++"), "snippets.cpp", *flags], cwd=tmp_path, check=True)
    printed = subprocess.run([tmp_path / "a.out"], capture_output=True, text=True, check=True).stdout
    assert printed.split() == [snippet.place for snippet in runnable("cpp")]
