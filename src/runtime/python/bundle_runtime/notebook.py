"""Runs the cells of a notebook, which the engine has already split."""

from __future__ import annotations

import linecache
import os
import sys

from . import engine, namespace
from .dbutils import dbutils

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

DEEPEST_RUN = 50


def run(request: dict[str, Any]) -> None:
    sys.path.insert(0, os.path.dirname(request["path"]))
    sys.argv = [request["path"]]
    Notebook(request["path"], namespace.new_module("__main__", request["path"]), 0).run(request["cells"])


class Notebook:
    def __init__(self, path: str, scope: dict[str, Any], depth: int) -> None:
        self.path, self.scope, self.depth = path, scope, depth
        self.lines: list[str] = []

    def run(self, cells: list[dict[str, Any]]) -> None:
        for cell in cells:
            magic, source, line = cell["magic"], cell["source"], cell["line"]
            if magic == "python":
                self.execute(source, source, line)
            elif magic != "md":
                # Run as a line of Python, a magic's failure has a traceback at its own cell.
                self.execute(f"_bundle_magic({magic!r}, {source!r})", f"%{magic} {' '.join(source.split())}", line)

    def execute(self, code: str, shown: str, line: int) -> None:
        """Tracebacks show the cell's own text, at its line in the file, without `# MAGIC` or JSON quotes."""
        lines = [f"{text}\n" for text in shown.split("\n")]
        self.lines.extend(["\n"] * (line - 1 - len(self.lines)))
        self.lines[line - 1 : line - 1 + len(lines)] = lines
        linecache.cache[self.path] = (0, None, self.lines, self.path)
        self.scope["_bundle_magic"] = self.magic
        try:
            compiled = compile("\n" * (line - 1) + code, self.path, "exec", dont_inherit=True)
        except SyntaxError:
            compiled = None
        exec(
            compiled or compile("\n" * (line - 1) + without_line_magics(code), self.path, "exec", dont_inherit=True),
            self.scope,
        )

    def magic(self, name: str, source: str) -> None:
        if name == "run":
            self.include(source)
        elif name in ("python", "time"):
            exec(compile(source.strip(), f"<%{name}>", "exec", dont_inherit=True), self.scope)
        else:
            from . import magics

            magics.run(name, source, self.scope)

    def include(self, source: str) -> None:
        if self.depth == DEEPEST_RUN:
            raise RecursionError(f"`%run` is nested {DEEPEST_RUN} deep; do these notebooks run each other?")
        other = engine.ask("notebook", caller=self.path, directive=source)
        dbutils.widgets.values.update(other["widgets"])
        Notebook(other["path"], self.scope, self.depth + 1).run(other["cells"])
        self.scope["_bundle_magic"] = self.magic


def without_line_magics(code: str) -> str:
    """IPython's `!command` and `%magic` lines, as calls."""

    def as_python(line: str) -> str:
        text = line.lstrip()
        if not text.startswith(("!", "%")) or not text[1:2].isalpha():
            return line
        name, _, rest = (text[1:] if text.startswith(("%", "!pip ")) else f"sh {text[1:]}").partition(" ")
        return f"{line[: -len(text)]}_bundle_magic({name!r}, {rest!r})"

    return "\n".join(map(as_python, code.split("\n")))
