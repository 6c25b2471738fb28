"""Reads JSON. Sail takes only UTF-8 with one object on each line, so any other file is first copied into that form."""

from __future__ import annotations

import json
from typing import Any

from pyspark.sql import functions, types

from .. import limits, session
from ..options import PATTERNS, UTF_8, Options, is_on
from ..sql.tokens import quoted
from . import listing, text_values
from .csv_records import text_of
from .writing import has_nested_dates


class JsonFiles:
    def __init__(self, files: list[str], schema: Any, options: Options) -> None:
        self.options, self.dates = options, {}
        self.places = {it: self.as_lines(it) for it in files}
        if schema is None:
            # Sail would look at the first rows only, and leave out a column that comes later.
            found = session.load(list(self.places.values()), "json", None, schemaInferMaxRecords=2**62).schema
            self.schema = self.as_inferred(found)
            return
        for field in schema:
            if has_nested_dates(field.dataType, options):
                limits.refuse(f"a date format for the nested column `{field.name}`", "read its dates as strings")
        self.dates = {it.name: it.dataType for it in schema if PATTERNS.get(it.dataType.simpleString()) in options}
        self.schema = types.StructType(
            [types.StructField(it.name, types.StringType() if it.name in self.dates else it.dataType) for it in schema]
        )

    def as_inferred(self, kind: Any) -> Any:
        """Spark sorts the fields, and takes one that is always null for text."""
        if isinstance(kind, types.StructType):
            drops = is_on(self.options, "dropFieldIfAllNull")
            kept = sorted((it for it in kind if not drops or it.dataType != types.NullType()), key=lambda it: it.name)
            return types.StructType([types.StructField(it.name, self.as_inferred(it.dataType)) for it in kept])
        if isinstance(kind, types.ArrayType):
            return types.ArrayType(self.as_inferred(kind.elementType))
        return types.StringType() if kind == types.NullType() else kind

    def as_lines(self, path: str) -> str:
        options = self.options
        is_whole, as_text = is_on(options, "multiLine"), is_on(options, "primitivesAsString")
        drops = options.get("mode", "").lower() == "dropmalformed"
        is_utf_8 = options.get("encoding", options.get("charset", "utf-8")).lower() in UTF_8
        is_regular = is_utf_8 and not (is_whole or as_text or drops or "linesep" in options)
        if is_regular and not text_of(path, options, 1024).lstrip().startswith("["):
            return listing.for_sail(path)
        text, copy = text_of(path, options), listing.scratch_file(".json")
        decoder = json.JSONDecoder(parse_int=str, parse_float=str) if as_text else json.JSONDecoder()
        with open(copy, "w") as file:
            for record in filter(str.strip, [text] if is_whole else text.split(options.get("linesep", "\n"))):
                try:
                    # As in Spark, what follows a record's first value is not read.
                    value = decoder.raw_decode(record.lstrip())[0]
                except ValueError as error:
                    if drops:
                        continue
                    way_out = "mend the file, or set `multiLine` if a value spans lines"
                    limits.refuse(f"a read of malformed JSON ({error}, in a record of `{path}`)", way_out)
                for row in value if isinstance(value, list) else [value]:
                    print(json.dumps(with_text_booleans(row) if as_text else row), file=file)
        return copy

    def read(self, files: list[str]) -> Any:
        return session.load([self.places[it] for it in files], "json", self.schema)

    def finish(self, frame: Any) -> Any:
        if self.dates and self.options.get("mode", "permissive").lower() != "permissive":
            limits.refuse("a JSON date format with a `mode` other than PERMISSIVE", "read the dates as strings")
        dates = {
            it: text_values.parsed(functions.col(quoted(it)), kind, self.options) for it, kind in self.dates.items()
        }
        return frame.withColumns(dates) if dates else frame


def with_text_booleans(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: with_text_booleans(it) for key, it in value.items()}
    if isinstance(value, list):
        return [with_text_booleans(it) for it in value]
    return json.dumps(value) if isinstance(value, bool) else value
