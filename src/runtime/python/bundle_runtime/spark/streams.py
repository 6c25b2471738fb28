"""Streaming reads. Inside a pipeline, each is a batch read of all of its input."""

from __future__ import annotations

import glob
import os
from fnmatch import fnmatch
from functools import reduce
from typing import Any

from pyspark.sql import functions
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.session import SparkSession

from .. import engine
from . import paths, reads, session
from .files.listing import metadata
from .options import lowered

native_reader, native_writer = SparkSession.readStream.fget, DataFrame.writeStream.fget
CANNOT_STREAM = (
    "Sail cannot run Structured Streaming outside a pipeline; "
    'use `--skip TASK`, or, for a stream that needs no Delta table, `engine = "spark"` under `[spark]` in `bundle.toml`'
)
# What the pipeline has read in place of a stream, and whether its code asks for the `_metadata` column.
recomputed: list[str] = []
wants_metadata = False


def is_in_pipeline() -> bool:
    return bool(engine.request["kind"] == "pipeline")


def without_live(name: str) -> str:
    """`LIVE.name` is the old way to name a dataset of the same pipeline."""
    return name[5:] if is_in_pipeline() and name.lower().startswith("live.") else name


def reader(spark: SparkSession) -> Any:
    if is_in_pipeline():
        return BatchReader()
    if session.server()["is_sail"]:
        raise NotImplementedError(CANNOT_STREAM)
    return native_reader(spark)


def writer(frame: DataFrame) -> Any:
    if session.server()["is_sail"]:
        raise NotImplementedError(CANNOT_STREAM)
    return native_writer(frame)


class BatchReader:
    def __init__(self) -> None:
        self.form, self.columns = "delta", None
        self.settings: dict[str, Any] = {}

    def format(self, source: str) -> BatchReader:
        self.form = source
        return self

    def schema(self, schema: Any) -> BatchReader:
        self.columns = schema
        return self

    def option(self, key: str, value: Any) -> BatchReader:
        return self.options(**{key: value})

    def options(self, **options: Any) -> BatchReader:
        self.settings.update({key.lower(): value for key, value in options.items()})
        return self

    def table(self, tableName: str) -> Any:
        reads.check(lowered(self.settings))
        frame = session.get().table(tableName)
        recomputed.append(tableName)
        return frame

    def load(self, path: str | None = None, format: str | None = None, schema: Any = None, **options: Any) -> Any:
        form, path = (format or self.form).lower(), path or self.options(**options).settings.get("path")
        if not path:
            raise NotImplementedError(
                f"a `{form}` stream cannot be read locally; `--skip TASK` runs the rest of the job"
            )
        recomputed.append(path)
        self.options(**options)
        if form == "cloudfiles":
            return read_files(path, self.settings.get("cloudfiles.format"), schema or self.columns, self.settings)
        return session.get().read.load(path, form, schema or self.columns, **self.settings)

    def __getattr__(self, form: str) -> Any:
        if form not in ("csv", "json", "parquet", "text", "orc"):
            raise AttributeError(form)
        return lambda path, schema=None, **options: self.load(path, form, schema, **options)


def read_files(path: str, form: str | None, schema: Any, settings: dict[str, Any]) -> Any:
    """Auto Loader and `read_files`: every data file under the path."""
    local = paths.local(path)
    tops = [local] if os.path.exists(local) else glob.glob(local)
    below = [os.path.join(folder, name) for top in tops for folder, _, names in os.walk(top) for name in names]
    pattern = settings.get("pathglobfilter", "*")
    files = sorted(
        it
        for it in below + tops
        if os.path.isfile(it) and is_data(os.path.relpath(it, os.path.dirname(local)), pattern)
    )
    if not files:
        raise FileNotFoundError(f"there are no files at `{path}`; `[samples]` in `bundle.toml` can supply some")
    form = form or os.path.splitext(files[0])[1][1:].lower()
    infers = str(settings.get("cloudfiles.infercolumntypes", settings.get("inferschema"))).lower() == "true"
    options = {key: value for key, value in settings.items() if not key.startswith(("cloudfiles.", "path", "rescued"))}
    options = {"header": True, "inferschema": infers, **options} if form == "csv" else options

    def read(source: list[str]) -> Any:
        return session.get().read.load([f"file:{it}" for it in source], form, schema, **options)

    if wants_metadata:
        frames = [
            read([file]).withColumn("_metadata", metadata(file, path + file.removeprefix(local))) for file in files
        ]
        frame = reduce(lambda left, right: left.unionByName(right, allowMissingColumns=True), frames)
    else:
        frame = read(files)
    if schema is not None:
        return frame
    hints = (
        session.get().createDataFrame([], settings["cloudfiles.schemahints"]).schema
        if "cloudfiles.schemahints" in settings
        else []
    )
    hinted = {
        field.name: functions.col(field.name).cast(field.dataType) for field in hints if field.name in frame.columns
    }
    return frame.withColumns({**hinted, "_rescued_data": functions.lit(None).cast("string")})


def is_data(relative: str, pattern: str) -> bool:
    return not any(part.startswith(("_", ".")) and part != ".." for part in relative.split("/")[1:]) and fnmatch(
        os.path.basename(relative), pattern
    )
