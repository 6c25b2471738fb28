"""Makes `/Volumes`, `/dbfs` and `/Workspace` work in Python's own file calls, on which `pathlib` and `shutil` build."""

from __future__ import annotations

import builtins
import io
import os
import sys
from importlib.machinery import PathFinder

from . import engine, storage, working_tree
from .losses import PATHS_AT_RISK, is_meant_for_the_workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

ONE_PATH = (
    "access", "chdir", "chflags", "chmod", "chown", "getxattr", "lchown", "listdir", "listxattr", "lstat", "mkdir",
    "mkfifo", "open", "pathconf", "readlink", "remove", "removexattr", "rmdir", "scandir", "setxattr", "stat",
    "statvfs", "truncate", "unlink", "utime",
)  # fmt: skip
TWO_PATHS = ("link", "rename", "replace", "symlink")
PATH_KEYWORDS = ("file", "path", "src", "dst", "source", "dest", "database", "input_file", "output_file")
REDIRECTED_STARTS = ("/Volumes", "/dbfs", "/Workspace", "dbfs:/")


def redirect(path: Any) -> Any:
    """Bytes and descriptors pass as they are, and so does every path before a task has begun."""
    text = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(text, str) or not engine.request or not text.startswith(REDIRECTED_STARTS):
        return path
    if text.startswith("dbfs:"):
        return storage.local(text)
    return storage.on_driver(text)


class Redirected:
    """An object rather than a function, since some modules keep these calls as class attributes."""

    def __init__(self, call: Callable[..., Any], module: str, path_count: int) -> None:
        self.__wrapped__ = call
        self.__name__ = call.__name__
        self.__module__ = module
        self.path_count = path_count

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        for name in keywords.keys() & PATH_KEYWORDS:
            keywords[name] = redirect(keywords[name])
        paths = map(redirect, arguments[: self.path_count])
        return self.__wrapped__(*paths, *arguments[self.path_count :], **keywords)

    def __reduce__(self) -> str:
        """It is pickled by name, as the call that it stands for would be."""
        return self.__name__


class Careful(Redirected):
    """A call that can lose a file of the working tree."""

    def __init__(self, call: Callable[..., Any], module: str, path_count: int) -> None:
        super().__init__(call, module, path_count)
        self.paths_at_risk = PATHS_AT_RISK[f"{module}.{call.__name__}"]

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if engine.request:
            for path in self.paths_at_risk(*arguments, **keywords):
                if is_meant_for_the_workspace(path):
                    working_tree.keep_copy(os.path.abspath(redirect(path)))
        return super().__call__(*arguments, **keywords)


def adapt_shutil(shutil: Any) -> None:
    """`rmtree` names what it removes by a folder's descriptor, so the calls of `os` cannot tell where that is."""
    careful = Careful(shutil.rmtree, "shutil", path_count=1)
    vars(careful).update(vars(shutil.rmtree))
    shutil.rmtree = careful


def find_modules(folder: str) -> Any:
    """The import system does not go through `os`, so a redirected folder on `sys.path` needs its own hook."""
    place = redirect(folder)
    if place == folder:
        raise ImportError  # This passes the folder on to the next hook.
    return PathFinder._path_hooks(place)  # type: ignore[attr-defined]


def install() -> None:
    builtins.open = io.open = Careful(io.open, "builtins", path_count=1)
    for name in ONE_PATH:
        redirect_in_os(name, path_count=1)
    for name in TWO_PATHS:
        redirect_in_os(name, path_count=2)
    if "shutil" in sys.modules:
        adapt_shutil(sys.modules["shutil"])
    sys.path_hooks.insert(0, find_modules)


def redirect_in_os(name: str, path_count: int) -> None:
    plain = getattr(os, name, None)
    if plain is None:
        return  # This system lacks it.
    wrap = Careful if f"os.{name}" in PATHS_AT_RISK else Redirected
    redirected = wrap(plain, "os", path_count)
    setattr(os, name, redirected)
    # `shutil` looks a call up in these sets to learn what it can do.
    for able_calls in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        if plain in able_calls:
            able_calls.add(redirected)
