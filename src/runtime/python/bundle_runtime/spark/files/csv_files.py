"""Reads CSV as text, and then gives it types and deals with malformed rows as Spark does."""

from __future__ import annotations

import contextlib
from typing import Any

from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import functions

from .. import session
from ..options import Options, is_on
from ..sql.tokens import quoted
from . import listing, text_values
from .csv_records import Dialect


class CsvFiles:
    def __init__(self, files: list[str], schema: Any, options: Options) -> None:
        self.dialect, self.schema, self.options = Dialect(options), schema, options
        self.mode = options.get("mode", "permissive").lower()
        default = session.settings.get("spark.sql.columnnameofcorruptrecord", "_corrupt_record")
        self.corrupt = options.get("columnnameofcorruptrecord", default)
        self.keeps_text = schema is not None and self.corrupt in schema.names
        self.names = self.header(files) if schema is None else [it for it in schema.names if it != self.corrupt]
        self.texts = [f"__text_{at}" for at in range(len(self.names))]

    def header(self, files: list[str]) -> list[str]:
        first = next(filter(None, map(self.dialect.first, files)), None)
        if first is None:
            raise AnalysisException("[UNABLE_TO_INFER_SCHEMA] The CSV files are empty, so the schema must be given")
        names = [it if it and self.dialect.has_header else f"_c{at}" for at, it in enumerate(first)]
        lower = [it.lower() for it in names]
        return [f"{it}{at}" if lower.count(it.lower()) > 1 else it for at, it in enumerate(names)]

    def read(self, files: list[str]) -> Any:
        def load(files: list[str], names: list[str], **options: Any) -> Any:
            schema = ", ".join(f"{it} string" for it in names)
            return session.load(files, "csv", schema, multiLine=True, **options)

        dialect = self.dialect
        if not self.keeps_text and all(map(dialect.suits_sail, files)):
            settings = {"header": dialect.has_header, "sep": dialect.separator, "quote": dialect.quote}
            frame = load([listing.for_sail(it) for it in files], self.texts, **settings)
            # This fails if any row has too many or too few fields.
            with contextlib.suppress(PySparkException):
                frame.agg(functions.count(self.texts[0])).collect()
                return frame.withColumns(dict.fromkeys(("__ragged", "__record"), functions.lit(None).cast("string")))
        copies = [dialect.rewritten(it, len(self.texts)) for it in files]
        return load(copies, [*self.texts, "__ragged", "__record"], header=False)

    def finish(self, frame: Any) -> Any:
        added = [functions.col(quoted(it)) for it in frame.columns if it not in (*self.texts, "__ragged", "__record")]
        if self.options.get("nullvalue"):
            null = self.options["nullvalue"]
            frame = frame.withColumns({it: functions.when(frame[it] != null, frame[it]) for it in self.texts})
        if self.schema is not None:
            kinds = [self.schema[it].dataType for it in self.names]
        elif is_on(self.options, "inferSchema"):
            kinds = text_values.infer(frame, self.texts, self.options)
        else:
            kinds = ["string"] * len(self.names)
        texts = [functions.col(it) for it in self.texts]
        values = [text_values.parsed(text, kind, self.options) for text, kind in zip(texts, kinds)]
        misfits = [text.isNotNull() & value.isNull() for text, value in zip(texts, values)]
        is_malformed = functions.array_contains(functions.array(functions.col("__ragged").isNotNull(), *misfits), True)
        if self.mode == "dropmalformed":
            frame = frame.where(~is_malformed)
        for row in frame.where(is_malformed).select(*texts).take(1) if self.mode == "failfast" else []:
            raise AnalysisException(f"[MALFORMED_RECORD_IN_PARSING] In FAILFAST mode, a row is malformed: {list(row)}")
        columns = [value.alias(name) for name, value in zip(self.names, values)]
        if self.keeps_text:
            text = functions.when(is_malformed, functions.col("__record")).alias(self.corrupt)
            columns.insert(self.schema.names.index(self.corrupt), text)
        return frame.select(*columns, *added)
