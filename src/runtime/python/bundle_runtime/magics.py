"""The notebook magics other than `%run` and `%python`."""

from __future__ import annotations

import shlex
import subprocess
from typing import Any

from .dbutils import dbutils

# These change only how an interactive notebook looks or reloads.
WITHOUT_EFFECT = ("load_ext", "reload_ext", "autoreload", "matplotlib", "config", "skip")


def run(name: str, source: str, scope: dict[str, Any]) -> None:
    if name == "sh":
        shell(source)
    elif name == "fs":
        file_system(source, scope)
    elif name not in WITHOUT_EFFECT:
        raise NotImplementedError(f"a `%{name}` cell cannot run locally; `--skip TASK` runs the rest of the job")


def shell(source: str) -> None:
    """As on Databricks, a failure counts only with `%sh -e`."""
    is_strict = source.startswith("-e")
    status = subprocess.call(["bash", "-ec" if is_strict else "-c", source.removeprefix("-e")])
    if status and is_strict:
        raise RuntimeError(f"the `%sh` cell exited with code {status}")


def file_system(source: str, scope: dict[str, Any]) -> None:
    command, *words = shlex.split(source)
    options = [True for word in words if word in ("-r", "-f")][:1]
    scope["display"](getattr(dbutils.fs, command)(*[word for word in words if not word.startswith("-")], *options))
