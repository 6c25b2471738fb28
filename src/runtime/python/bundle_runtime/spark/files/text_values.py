"""Text as typed values, by Spark's rules for CSV and for partition folders."""

from __future__ import annotations

from typing import Any

from pyspark.sql import functions

from ..options import PATTERNS, Options, is_on
from ..sql.tokens import quoted

WHOLE = r"^[+-]?\d+$"
# In the order that they are tried. Each has the shape that its text must have, since a cast accepts more.
INFERRED = {
    "int": WHOLE,
    "bigint": WHOLE,
    "decimal(38,0)": WHOLE,
    "double": r"^\s*([+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|NaN|-?Inf)\s*$",
    "date": r"^\d{4}-\d\d-\d\d$",
    "timestamp": r"^\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?$",
    "boolean": r"^(?i)(true|false)$",
}


def parsed(text: Any, kind: Any, options: Options) -> Any:
    """Null where the text is not of that type."""
    name = kind if isinstance(kind, str) else kind.simpleString()
    if PATTERNS.get(name) in options:
        return functions.try_to_timestamp(text, functions.lit(options[PATTERNS[name]])).cast(kind)
    if name == "boolean":
        return functions.when(text.rlike(INFERRED[name]), functions.lower(text) == "true")
    return text if name == "string" else text.try_cast(kind)


def infer(frame: Any, names: list[str], options: Options) -> list[str]:
    def misfit(name: str, kind: str) -> Any:
        text = frame[quoted(name)]
        shaped = text if PATTERNS.get(kind) in options else functions.when(text.rlike(INFERRED[kind]), text)
        return text.isNotNull() & parsed(shaped, kind, options).isNull()

    def survivors(rows: Any, candidates: dict[str, list[str]]) -> dict[str, list[str]]:
        tests = [(name, kind) for name, kinds in candidates.items() for kind in kinds]
        marks = [*(misfit(*it) for it in tests), *(frame[quoted(it)].isNotNull() for it in names)]
        # Named first, since Sail takes two casts of one column in an aggregate for the same thing.
        marked = rows.select(*(it.alias(f"_{at}") for at, it in enumerate(marks)))
        found = marked.agg(*map(functions.max, marked.columns)).first()
        failed = {test for test, count in zip(tests, found) if count}
        empty = {name for name, count in zip(names, found[len(tests) :]) if not count and rows is frame}
        return {it: [kind for kind in candidates[it] if (it, kind) not in failed and it not in empty] for it in names}

    kinds = [it for it in INFERRED if it != "date" or is_on(options, "preferDate", default=True)]
    # The first rows rule out most types, which spares testing every row for them.
    likely = survivors(frame.limit(100), dict.fromkeys(names, kinds))
    found = survivors(frame, {name: kinds[:1] for name, kinds in likely.items()})
    if any(likely[it][1:] and not found[it] for it in names):
        found = survivors(frame, likely)
    return [[*found[it], "string"][0] for it in names]
