"""Tables that `[samples]` in `bundle.toml` fills from files."""

from __future__ import annotations

import codecs
import glob
import hashlib
import os
import shutil
from pathlib import Path
from typing import Any

from pyspark.sql import functions, types

from .. import engine
from . import catalog, paths, sample_csv, session
from .sql.tokens import quoted

FORMATS = {".csv": "csv", ".tsv": "csv", ".json": "json", ".jsonl": "json", ".ndjson": "json", ".parquet": "parquet"}
_loaded: set[catalog.Name] = set()


def load(name: catalog.Name) -> None:
    """Copies the sample into the table if that is missing or the sample has changed. Tasks never write to a sample."""
    source = next((path for key, path in engine.request["samples"].items() if key.lower() == str(name)), None)
    if source is None or name in _loaded:
        return
    files = sorted(glob.glob(glob.escape(source) + "/**/*.*", recursive=True)) if os.path.isdir(source) else [source]
    stamp = repr([(file, os.stat(file).st_mtime_ns, os.stat(file).st_size) for file in files])
    mark = Path(name.folder, ".sample")
    with catalog.writing(name):
        if not mark.exists() or mark.read_text() != stamp:
            catalog.replace(name, read(source, files).write.format(session.server()["format"]).save)
            mark.write_text(stamp)
    _loaded.add(name)


def read(source: str, files: list[str]) -> Any:
    reader, extensions = session.get().read, [os.path.splitext(file)[1].lower() for file in files]
    if os.path.isdir(os.path.join(source, "_delta_log")):
        return reader.format("delta").load(paths.plain(source))
    extension = next((it for it in extensions if it in FORMATS), None)
    if extension is None:
        raise ValueError(f"the sample `{source}` is not CSV, JSON, Parquet or a Delta table")
    form, first = FORMATS[extension], files[extensions.index(extension)]
    if form != "parquet":
        for file in (file for file, it in zip(files, extensions) if it in FORMATS):
            require_utf_8(file)
        if form == "csv":
            return read_csv(
                paths.plain(tidied(source, [file for file, it in zip(files, extensions) if it == extension]))
            )
        with open(first, encoding="utf-8-sig") as text:
            head = next(filter(str.strip, text), "").strip("\r\n")
        reader = reader.option("multiLine", head.lstrip().startswith("[") or not head.rstrip().endswith("}"))
    return reader.load(paths.plain(source), form, **nesting(source))


def nesting(source: str) -> dict[str, bool]:
    """Every file under a folder counts. Spark goes into partition folders only, unless it is told to."""
    return {"recursiveFileLookup": os.path.isdir(source) and not any("=" in it for it in os.listdir(source))}


def require_utf_8(file: str) -> None:
    with open(file, "rb") as stream:
        try:
            for _ in codecs.iterdecode(iter(lambda: stream.read(1 << 20), b""), "utf-8"):
                pass
        except UnicodeDecodeError:
            raise ValueError(
                f"the sample `{file}` is not UTF-8, and a file does not say which encoding it has; "
                "convert it, as `iconv -f ISO-8859-1 -t UTF-8` does from Latin-1"
            ) from None


def tidied(source: str, files: list[str]) -> str:
    folder = Path(engine.request["data"], "samples", hashlib.sha256(source.encode()).hexdigest()[:16])
    shutil.rmtree(folder, ignore_errors=True)
    for file in files:
        inside = os.path.relpath(file, source) if os.path.isdir(source) else "sample"
        sample_csv.tidy(file, folder / f"{inside}.csv")
    return str(folder)


def read_csv(path: str) -> Any:
    """A sample stands for a table, so a code such as 01234 stays text."""

    def read(**options: Any) -> Any:
        settings = {"header": True, "escape": '"', "multiLine": True, **nesting(path)}
        return session.get().read.load(path, "csv", **settings, **options)

    text, fields = read(), read(inferSchema=True).schema.fields
    is_code = [text[quoted(it)].cast("string").rlike(r"^\s*(\+\d+|-?0\d+(\.\d*)?)\s*$") for it in text.columns]
    codes = text.agg(*(functions.max(it).alias(f"_{at}") for at, it in enumerate(is_code))).first()
    for field, has_codes in zip(fields, codes):
        if has_codes:
            field.dataType = types.StringType()
        elif field.dataType == types.IntegerType():
            field.dataType = types.LongType()
    return read(schema=types.StructType(fields), mode="FAILFAST")
