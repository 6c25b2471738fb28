"""What Spark's CSV, JSON and Parquet writers do and Sail's do not."""

from __future__ import annotations

import glob
import os
import shutil
import tempfile
from collections.abc import Callable, Sequence
from typing import Any

from pyspark.sql import functions

from .. import limits
from ..options import PATTERNS, WRITE, Options, check, is_on
from ..sql.tokens import quoted


def prepared(frame: Any, form: str, partitions: Sequence[str], options: Options) -> tuple[Any, Options]:
    check(options, WRITE.get(form, {}), f"a {form} write")
    if form not in ("csv", "json"):
        return frame, options
    changed = {}
    for field in frame.schema:
        kind, column = field.dataType.simpleString(), frame[quoted(field.name)]
        if field.name.lower() in map(str.lower, partitions):
            continue
        if PATTERNS.get(kind) in options:
            changed[field.name] = functions.date_format(column, options[PATTERNS[kind]])
        elif has_nested_dates(field.dataType, options):
            limits.refuse(f"a date format for the nested column `{field.name}`", "use `date_format` on its fields")
        elif kind == "string" and form == "csv":
            column = functions.ltrim(column) if is_on(options, "ignoreLeadingWhiteSpace", True) else column
            column = functions.rtrim(column) if is_on(options, "ignoreTrailingWhiteSpace", True) else column
            changed[field.name] = with_escapes_doubled(column, options)
    if form == "csv":
        # To Sail, `escapeQuotes` means doubling them.
        escape = options.get("escape", "\\")
        options = {**options, "escapequotes": str(escape == options.get("quote", '"')).lower()}
        options.update({it: "\t" for it in ("sep", "delimiter") if options.get(it) == "\\t"})
    return frame.withColumns(changed) if changed else frame, options


def with_escapes_doubled(text: Any, options: Options) -> Any:
    """Inside quotes, the escape character stands for itself only if it is escaped too."""
    quote, escape = options.get("quote", '"'), options.get("escape", "\\")
    if escape in (quote, "", "\0"):
        return text
    separator = options.get("sep", options.get("delimiter", ",")).replace("\\t", "\t")
    is_quoted = text.contains(separator) | text.contains(quote) | text.contains("\n") | text.contains("\r")
    doubled = functions.replace(text, functions.lit(escape), functions.lit(escape * 2))
    return functions.when(is_quoted, doubled).otherwise(text)


def has_nested_dates(kind: Any, options: Options) -> bool:
    text = kind.json()
    return text[0] == "{" and any(f'ype":"{name}"' in text for name, it in PATTERNS.items() if it in options)


def replace_partitions(path: str, depth: int, write: Callable[[str], None]) -> None:
    """Writes aside, then swaps in each partition's folder."""
    if "://" in path:
        limits.refuse("a dynamic partition overwrite in cloud storage", "map the path under `[samples]`")
    os.makedirs(path, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=path) as folder:
        draft = os.path.join(folder, "new")
        write(draft)
        for written in glob.glob(glob.escape(draft) + "/*=*" * depth):
            place = os.path.join(path, os.path.relpath(written, draft))
            shutil.rmtree(place, ignore_errors=True)
            os.makedirs(os.path.dirname(place), exist_ok=True)
            os.rename(written, place)
