"""Reads files on Sail: finds them, reads each partition's, and adds the columns that their paths hold."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from pyspark.errors import AnalysisException
from pyspark.sql import functions, types

from ... import engine
from .. import limits, session
from ..options import ANY_READ, READ, Options, check
from ..sql.tokens import quoted
from . import listing, text_values
from .csv_files import CsvFiles
from .json_files import JsonFiles

# What Sail heeds by itself, in cloud storage, where the files cannot be looked at first.
NATIVE = ("header", "sep", "delimiter", "quote", "inferschema", "compression", "wholetext", "pathglobfilter")


class OtherFiles:
    """Parquet, text and the rest, which Sail reads well."""

    def __init__(self, form: str, files: list[str], schema: Any, options: Options) -> None:
        self.form, self.schema = form, schema
        self.options = {name: value for name, value in options.items() if name not in listing.FILTERS}
        if form == "parquet" and schema is None and len(files) > 1:
            found = self.read(files).schema
            # Sail gives 0 for a column that one file requires and another lacks.
            self.schema = None if all(it.nullable for it in found) else found.toNullable()

    def read(self, files: list[str]) -> Any:
        return session.load([listing.for_sail(it) for it in files], self.form, self.schema, **self.options)

    def finish(self, frame: Any) -> Any:
        return frame


def load(places: list[str], form: str, schema: Any, options: Options) -> Any:
    """`places` are as the engine takes them."""
    check(options, {**ANY_READ, **READ.get(form, {})}, f"a {form} read")
    if any("://" in it for it in places):
        for name in (it for it in options if it not in NATIVE and not it.startswith(("fs.", "aws", "azure", "google"))):
            limits.refuse(f"the option `{name}` of a read from cloud storage", "map the path under `[samples]`")
        return session.load(places, form, schema, **options)
    tops = [listing.matches(it) for it in places]
    for missing in (place for place, found in zip(places, tops) if not found):
        raise AnalysisException(f"[PATH_NOT_FOUND] `{shown(missing)}` does not exist; `[samples]` can supply files")
    files = listing.find([it for found in tops for it in found], options)
    if isinstance(schema, str):
        schema = session.get().createDataFrame([], schema).schema
    if not files and schema is None:
        raise AnalysisException(f"[UNABLE_TO_INFER_SCHEMA] There are no files to read at `{shown(places[0])}`")
    if not files:
        return session.get().createDataFrame([], schema)

    keys = list(dict.fromkeys(name for file in files for name, _ in file.partition))
    given = {it.name.lower(): it.dataType for it in schema or []}
    stored = schema and types.StructType([it for it in schema if it.name.lower() not in map(str.lower, keys)])
    names = [it.path for it in files]
    kind = {"csv": CsvFiles, "json": JsonFiles}.get(form)
    reader: Any = kind(names, stored, options) if kind else OtherFiles(form, names, stored, options)

    def build(with_metadata: bool) -> Any:
        is_whole_folder = len(places) == 1 and tops[0] == places and not options.keys() & set(listing.FILTERS)
        if keys and form == "parquet" and schema is None and is_whole_folder and not with_metadata:
            # One read is much faster than one for each partition.
            frame = session.load(places, form, None, **options)
            if all(it.nullable for it in frame.schema if it.name not in keys) or is_uniform(names):
                return with_typed_partitions(frame, files, keys, given)
        frame = reader.finish(read_groups(reader.read, files, keys, with_metadata))
        return with_typed_partitions(frame, files, keys, given)

    frame = build(with_metadata=False)
    frame._with_metadata = lambda: build(with_metadata=True)
    return frame


def is_uniform(files: list[str]) -> bool:
    from pyarrow import parquet

    return len({tuple(parquet.read_schema(it).names) for it in files}) == 1


def read_groups(
    read: Callable[[list[str]], Any], files: list[listing.File], keys: list[str], with_metadata: bool
) -> Any:
    groups: dict[object, list[listing.File]] = {}
    for file in files:
        groups.setdefault(file if with_metadata else file.partition, []).append(file)
    frames = []
    for group in groups.values():
        first = group[0]
        added = {it: functions.lit(dict(first.partition).get(it)).cast("string") for it in keys}
        if with_metadata:
            added["_metadata"] = listing.metadata(first.path, shown(first.path))
        frame = read([it.path for it in group])
        frames.append(frame.withColumns(added) if added else frame)
    # In pairs, since the engine recurses once for each level.
    while len(frames) > 1:
        pairs = [frames[at : at + 2] for at in range(0, len(frames), 2)]
        frames = [it[0].unionByName(it[1], allowMissingColumns=True) if it[1:] else it[0] for it in pairs]
    return frames[0]


def with_typed_partitions(frame: Any, files: list[listing.File], keys: list[str], given: dict[str, Any]) -> Any:
    if not keys:
        return frame
    rows = list({tuple(dict(file.partition).get(it) for it in keys) for file in files})
    values = session.get().createDataFrame(rows, ", ".join(f"{quoted(it)} string" for it in keys))
    infers = session.settings.get("spark.sql.sources.partitioncolumntypeinference.enabled", "").lower() != "false"
    typed = {}
    for key, kind in zip(keys, text_values.infer(values, keys, {})):
        text = functions.col(quoted(key))
        kind = given.get(key.lower(), kind if infers and kind != "boolean" else "string")
        typed[key] = functions.when(~text.isin(*listing.NULL_FOLDERS), text).cast(kind)
    return frame.withColumns(typed)


def shown(path: str) -> str:
    """The path as Databricks gives it."""
    path, data = os.path.realpath(path), os.path.realpath(engine.request["data"])
    if not path.startswith(data + "/"):
        return f"file:{path}"
    area, _, rest = path[len(data) + 1 :].partition("/")
    if area == "cloud":
        return rest.replace("/", "://", 1)
    return f"dbfs:/{rest}" if area == "dbfs" else f"dbfs:/{area}/{rest}"
