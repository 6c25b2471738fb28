"""Tables that `[samples]` in `bundle.toml` fills from files."""

from __future__ import annotations

import glob
import json
import os
from pathlib import Path
from typing import Any

import pyarrow

from .. import engine
from . import catalog, paths, session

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
    first = files[extensions.index(extension)]
    if FORMATS[extension] == "csv":
        reader = reader.options(header=True, inferSchema=True, escape='"', sep="\t" if extension == ".tsv" else ",")
    elif FORMATS[extension] == "json" and Path(first).read_text("utf-8-sig").lstrip().startswith("["):
        # Sail reads JSON only as one object on each line.
        return session.get().createDataFrame(pyarrow.Table.from_pylist(json.loads(Path(first).read_bytes())))
    return reader.format(FORMATS[extension]).load(paths.plain(source))
