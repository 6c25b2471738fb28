"""Which files each of Python's file calls would lose, from its arguments."""

from __future__ import annotations

import os

from . import engine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# Other kinds are tools, such as pytest and dbt, which look after their own files in the working tree.
USERS_CODE = ("notebook", "script", "wheel", "pipeline")


def is_meant_for_the_workspace(path: str) -> bool:
    """On Databricks, it would name a deployed copy."""
    return path.startswith("/Workspace/") or engine.request.get("kind") in USERS_CODE


def removed(path: Any = None, *_: Any, dir_fd: int | None = None, **__: Any) -> list[str]:
    """`rmtree` names each file by a descriptor, and has itself been asked about their folder."""
    text = os.fspath(path) if isinstance(path, os.PathLike) else path
    return [text] if isinstance(text, str) and dir_fd is None else []


def overwritten(path: Any) -> list[str]:
    """A bare name is mostly the task's own output, which each run replaces."""
    return [text for text in removed(path) if os.path.isabs(text)]


def moved(src: Any = None, dst: Any = None, *_: Any, **__: Any) -> list[str]:
    return overwritten(src) + overwritten(dst)


def opened_by_mode(file: Any = None, mode: Any = "r", *_: Any, **__: Any) -> list[str]:
    return overwritten(file) if isinstance(mode, str) and ("w" in mode or "+" in mode) else []


def opened_by_flags(path: Any = None, flags: Any = 0, *_: Any, **__: Any) -> list[str]:
    return overwritten(path) if flags & os.O_TRUNC else []


PATHS_AT_RISK: dict[str, Callable[..., list[str]]] = {
    "builtins.open": opened_by_mode,
    "os.open": opened_by_flags,
    **dict.fromkeys(("os.remove", "os.truncate", "os.unlink", "shutil.rmtree"), removed),
    **dict.fromkeys(("os.rename", "os.replace"), moved),
}
