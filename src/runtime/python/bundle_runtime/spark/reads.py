"""Reads a path or a table, doing what the options ask where the engine would not."""

from __future__ import annotations

import os
from typing import Any

from . import delta_log, limits, session, views
from .options import Options, is_on


def check(options: Options) -> None:
    """Delta's options. A date with no time is given one, which Sail needs."""
    for name in ("readChangeFeed", "readChangeData"):
        if is_on(options, name):
            limits.refuse_change_feed(name)
    for name in ("versionAsOf", "timestampAsOf"):
        if name.lower() in options and not session.server()["is_sail"]:
            limits.refuse(f"the option `{name}`", limits.USE_SAIL)
    if len(options.get("timestampasof", "")) == len("2026-05-01"):
        options["timestampasof"] += " 00:00:00"


def load(places: list[str], form: str, schema: Any, options: Options) -> Any:
    check(options)
    if form == session.server()["format"]:
        for place in places:
            follow(place)
    elif places and session.server()["is_sail"] and form in ("csv", "json", "parquet", "text", "binaryfile"):
        from .files import reading

        return reading.load(places, form, schema, options)
    return session.load(places, form, schema, **options)


def follow(place: str) -> None:
    """Lets a temporary view over this Delta folder see later writes."""
    if os.path.isdir(place):
        views.sources[place] = lambda: delta_log.version(place)
