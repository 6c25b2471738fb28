"""Writes a DataFrame to a table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyspark.errors import AnalysisException
from pyspark.sql import functions

from . import catalog, paths, session
from .sql.tokens import quoted


def save(
    frame: Any, name: catalog.Name, mode: str, partitions: Sequence[str] = (), options: dict[str, Any] | None = None
) -> None:
    """`mode` is one of `saveAsTable`'s, or `replace` for a new table with new columns."""
    options = {key: value for key, value in (options or {}).items() if value is not None}
    location = next((options.pop(key) for key in list(options) if key.lower() == "path"), None)

    def write(path: str, form: str, mode: str) -> None:
        writer = frame.write.format(form).mode(mode).options(**options)
        (writer.partitionBy(*partitions) if partitions else writer).save(path)

    catalog.find(name)
    with catalog.writing(name):
        existing, form = catalog.description(name), session.server()["format"]
        if existing and mode == "ignore":
            return
        if existing and (mode in ("error", "errorifexists", "default") or "query" in existing):
            raise AnalysisException(f"[TABLE_OR_VIEW_ALREADY_EXISTS] Cannot create `{name}`, because it already exists")
        if location:
            write(paths.for_engine(location, is_written=True), form, "overwrite" if mode == "replace" else mode)
            catalog.describe_as(name, {"location": paths.local(location), "format": form})
        elif not existing or mode == "replace" or (mode == "overwrite" and existing["format"] != "delta"):
            catalog.replace(name, lambda draft: write(draft, form, "overwrite"))
        else:
            write(paths.plain(existing["location"]), existing["format"], mode)


def nullable(frame: Any) -> Any:
    """Delta makes every written column nullable. Sail does not, and then reads 0 for rows older than a column."""
    # The optimiser would see through a condition that is not random.
    always = functions.rand() < 2
    strict = [field.name for field in frame.schema.fields if not field.nullable]
    return (
        frame.withColumns({name: functions.when(always, frame[quoted(name)]) for name in strict}) if strict else frame
    )
