"""The package's modules depend on each other without a cycle, wherever in a file an import stands."""

import ast
import graphlib
from pathlib import Path

import verla

ROOT = Path(verla.__file__).parent
MODULES = {path.relative_to(ROOT).with_suffix("").parts: path for path in ROOT.rglob("*.py")}


def imports_of(module):
    for node in ast.walk(ast.parse(MODULES[module].read_text())):
        if isinstance(node, ast.ImportFrom) and node.level:
            source = (*module[: -node.level], *(node.module.split(".") if node.module else ()))
            for name in (alias.name for alias in node.names if alias.name != "_core"):
                candidates = (*source, name), (*source, name, "__init__"), source, (*source, "__init__")
                yield from [each for each in candidates if each in MODULES][:1]


def test_the_imports_have_no_cycle():
    graph = {module: set(imports_of(module)) for module in MODULES}
    assert ("_torch", "engine") in graph["_route",]  # which is inside a function
    graphlib.TopologicalSorter(graph).prepare()
