"""Turns the package's docstrings, which are written for help(), into Markdown."""

import re
from typing import Any

import griffe

EXAMPLE = re.compile(r"(^>>> .*?(?=\n\n|\Z))", re.MULTILINE | re.DOTALL)
CODE_OR_MARKUP = re.compile(r"(`[^`]*`)|([\[*])")


def as_markdown(text: str) -> str:
    parts = EXAMPLE.split(text)
    parts[::2] = [CODE_OR_MARKUP.sub(lambda found: found[1] or "\\" + found[2], prose) for prose in parts[::2]]
    parts[1::2] = [f"```pycon\n{example}\n```" for example in parts[1::2]]
    return "".join(parts)


class AsMarkdown(griffe.Extension):  # type: ignore[misc]
    def on_instance(self, *, obj: Any, **_: object) -> None:
        if obj.docstring is not None:
            obj.docstring.value = as_markdown(obj.docstring.value)
