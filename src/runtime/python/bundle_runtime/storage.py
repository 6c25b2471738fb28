"""Where Databricks paths are on this machine."""

from __future__ import annotations

import posixpath

from . import engine


def local(path: str) -> str:
    """The local place of a path as `dbutils.fs` reads it, where one with no scheme is in DBFS."""
    scheme, colon, rest = path.partition(":")
    if colon and scheme == "file":
        return "/" + rest.lstrip("/")
    if colon and scheme != "dbfs" and rest.startswith("//"):
        raise OSError(f"`{path}` is cloud storage, which a local run does not reach")
    # Cleaning it first keeps `..` from leading out of the local folder.
    clean = posixpath.normpath("/" + path.removeprefix("dbfs:").lstrip("/"))
    data: str = engine.request["data"]
    return data + ("" if (clean + "/").startswith("/Volumes/") else "/dbfs") + clean.rstrip("/")
