"""Databricks paths as the Spark engine needs them."""

from __future__ import annotations

import contextlib
import hashlib
import os
import re

from .. import engine, storage
from . import session

UP_TO_LAST_ODD_NAME = re.compile(r".*[^A-Za-z0-9_./=*?\[\]{},-][^/]*")


def for_engine(path: str, is_written: bool = False) -> str:
    if path.partition("://")[0] in engine.request["reachable"]:
        with contextlib.suppress(OSError):
            return plain(storage.in_cloud(path), is_written)
        return path
    if path.startswith((engine.request["data"], session.server()["links"])):
        return plain(path, is_written)
    return plain(storage.local(path), is_written)


def plain(local: str, is_written: bool = False) -> str:
    """Sail writes a Delta table to the wrong place if its path has a space or an accent, so it gets a link instead."""
    odd = UP_TO_LAST_ODD_NAME.match(local)
    if not odd or not session.server()["is_sail"]:
        return local
    if is_written:
        os.makedirs(odd[0], exist_ok=True)
    if not os.path.isdir(odd[0]):
        return local
    link = os.path.join(session.server()["links"], hashlib.sha256(odd[0].encode()).hexdigest()[:16])
    with contextlib.suppress(FileExistsError):
        os.symlink(odd[0], link)
    return link + local[odd.end() :]


def local(path: str) -> str:
    """Where a table's `LOCATION` is, in a form that outlasts this run's links."""
    return path if path.startswith(engine.request["data"]) else storage.local(path)
