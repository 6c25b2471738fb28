"""Which files a read takes, and what their folders say about them."""

from __future__ import annotations

import glob
import os
import re
import tempfile
from collections.abc import Iterator
from datetime import datetime, timezone
from fnmatch import fnmatchcase
from typing import Any, NamedTuple
from urllib.parse import unquote

from pyspark.sql import functions

from .. import paths, session
from ..options import Options, is_on

FILTERS = ("pathglobfilter", "modifiedbefore", "modifiedafter", "recursivefilelookup", "basepath")
# Spark writes the first for a null, and Sail the second.
NULL_FOLDERS = ("__HIVE_DEFAULT_PARTITION__", "")


class File(NamedTuple):
    path: str
    partition: tuple[tuple[str, str | None], ...]


def alternatives(pattern: str) -> list[str]:
    """`{a,b}`, which Python's patterns lack."""
    choice = re.search(r"\{([^{}]*)\}", pattern)
    if not choice:
        return [pattern]
    options = (pattern[: choice.start()] + it + pattern[choice.end() :] for it in choice[1].split(","))
    return [it for option in options for it in alternatives(option)]


def matches(place: str) -> list[str]:
    return [place] if os.path.exists(place) else sorted(it for one in alternatives(place) for it in glob.glob(one))


def is_hidden(name: str) -> bool:
    return name.startswith(".") or (name.startswith("_") and "=" not in name)


def below(top: str, is_recursive: bool) -> Iterator[str]:
    if not os.path.isdir(top):
        yield top
        return
    for entry in sorted(os.scandir(top), key=lambda it: it.name):
        if not is_hidden(entry.name) and (is_recursive or "=" in entry.name or not entry.is_dir()):
            yield from below(entry.path, is_recursive)


def find(tops: list[str], options: Options) -> list[File]:
    is_recursive = is_on(options, "recursiveFileLookup")
    base = os.path.realpath(paths.for_engine(options["basepath"])) if "basepath" in options else None

    def partition(top: str, path: str) -> tuple[tuple[str, str | None], ...]:
        folders = os.path.relpath(os.path.realpath(path), base or os.path.realpath(top)).split("/")[:-1]
        pairs = [unquote(it).split("=", 1) for it in folders if "=" in it and not is_recursive]
        return tuple((name, None if value in NULL_FOLDERS else value) for name, value in pairs)

    found = ((top, path) for top in tops for path in below(top, is_recursive))
    return [File(path, partition(top, path)) for top, path in found if is_wanted(path, options)]


def is_wanted(path: str, options: Options) -> bool:
    def moment(name: str, default: float) -> float:
        if name not in options:
            return default
        given = datetime.fromisoformat(options[name].replace("Z", "+00:00"))
        return given.replace(tzinfo=given.tzinfo or timezone.utc).timestamp()

    name = os.path.basename(path)
    return (
        not is_hidden(name)
        and any(fnmatchcase(name, it) for it in alternatives(options.get("pathglobfilter", "*")))
        and moment("modifiedafter", -1) < os.path.getmtime(path) < moment("modifiedbefore", float("inf"))
    )


def scratch_file(ending: str) -> str:
    """A new path that lasts as long as the server."""
    return os.path.join(tempfile.mkdtemp(dir=session.server()["links"]), "data" + ending)


def for_sail(path: str) -> str:
    """Sail would take some characters of a name for a pattern or an escape."""
    if not re.search(r"[*?\[\]{}%#]", path):
        return path
    link = scratch_file(os.path.splitext(path)[1])
    os.symlink(path, link)
    return link


def metadata(file: str, shown: str) -> Any:
    facts = {
        "file_path": shown,
        "file_name": os.path.basename(file),
        "file_size": os.path.getsize(file),
        "file_modification_time": datetime.fromtimestamp(os.path.getmtime(file), timezone.utc),
    }
    return functions.struct(*(functions.lit(value).alias(name) for name, value in facts.items()))
