"""Makes a site of pages that were written to be read in the repository, and adds the reference from the source."""

import re
import subprocess
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File

ROOT = Path(__file__).resolve().parents[2]
FROM_ROOT = {"index.md": "README.md", "changelog.md": "CHANGELOG.md"}
MODULES = ("verla", "verla.linalg", "verla.blas", "verla.lapack", "verla.sparse", "verla.mpi")
REFERENCE = {
    "reference/python.md": "# Python reference\n\n" + "".join(f"::: {module}\n\n" for module in MODULES),
    "reference/cpp.md": """# C++ and C reference

From the headers: <a href="cpp/namespaceverla.html">the namespace <code>verla</code></a>,
<a href="cpp/namespaceverla_1_1sparse.html"><code>verla::sparse</code></a>,
<a href="cpp/verla_8h.html">the C API</a>, and
<a href="cpp/files.html">each header</a>.
""",
}
OUTSIDE = re.compile(r"\]\(\.\./([^)#]+)\)")
"""A link from a page to a file of the repository."""


def as_page_of_docs(text: str) -> str:
    moved = re.sub(r"\]\((?!#|\w+:)", "](../", text)
    return moved.replace("](../docs/", "](").replace("](../CHANGELOG.md", "](changelog.md")


def on_files(files: Any, config: Any) -> None:
    pages = {name: as_page_of_docs((ROOT / source).read_text()) for name, source in FROM_ROOT.items()} | REFERENCE
    for name, text in pages.items():
        files.append(File.generated(config, name, content=text))
    for path in {path for page in files.documentation_pages() for path in OUTSIDE.findall(page.content_string)}:
        files.append(File.generated(config, f"source/{path}.txt", content=(ROOT / path).read_bytes()))


def on_page_markdown(markdown: str, **_: object) -> str:
    return OUTSIDE.sub(r"](source/\1.txt)", markdown)


def on_post_build(config: Any) -> None:
    settings = Path(__file__).with_name("Doxyfile").read_text() + f'HTML_OUTPUT = "{config.site_dir}/reference/cpp"\n'
    subprocess.run(["doxygen", "-"], input=settings, text=True, cwd=ROOT, check=True)
