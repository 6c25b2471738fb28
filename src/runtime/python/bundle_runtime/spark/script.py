"""Several SQL statements in a row: a SQL task's file, a `%sql` cell, or a sensor's query."""

from __future__ import annotations

import json
import re
from typing import Any

from ..dbutils import dbutils
from . import catalog, session
from .sql import statements
from .sql.tokens import Token, join, quoted, split, tokenise, words

MOST_ROWS = 1000
MOST_BYTES = 48 << 10


def is_query(tokens: list[Token]) -> bool:
    return words(tokens, 1) in ("SELECT", "WITH", "VALUES", "TABLE", "FROM", "SHOW", "DESCRIBE", "DESC", "(")


def run_all(text: str, parameters: dict[str, str]) -> Any:
    """Returns the last query's result. An earlier query runs too, since it may be there to raise an error."""
    result = None
    for tokens in filter(None, split(tokenise(text), ";")):
        if words(tokens, 2) in ("CREATE WIDGET", "REMOVE WIDGET"):
            if "DEFAULT" in (upper := [token.upper() for token in tokens]):
                dbutils.widgets.text(tokens[3], tokens[upper.index("DEFAULT") + 1].value)
                parameters = dbutils.widgets.getAll()
            continue
        if result is not None:
            result.limit(MOST_ROWS).collect()
        try:
            frame = statements.run(join(tokens), parameters)
        except Exception as error:
            error.__notes__ = [f"in the statement: {' '.join(join(tokens).split())[:300]}"]
            raise
        result = frame if is_query(tokens) else result
    return result


def run_cell(text: str) -> Any:
    """As on Databricks, the old `${name}` form is pasted in as text, and `:name` is bound."""
    widgets = dbutils.widgets.getAll()
    return run_all(re.sub(r"\$\{(\w+)\}|\$(\w+)", lambda it: widgets.get(it[1] or it[2], it[0]), text), widgets)


def run_file(request: dict[str, Any]) -> dict[str, object]:
    # Older queries mark a parameter as `{{name}}`, in quotes or not.
    text = re.sub(r"""(['"]?)\{\{\s*(\w+)\s*\}\}\1""", r":\2", request["text"])
    result = run_all(text, request["widgets"])
    if result is None:
        return {}
    found = [
        json.loads(json.dumps(row.asDict(recursive=True), default=str), parse_constant=str)
        for row in result.limit(MOST_ROWS + 1).collect()
    ]
    rows, size = [], 0
    for row in found[:MOST_ROWS]:
        size += len(json.dumps(row))
        if size > MOST_BYTES:
            break
        rows.append(row)
    print(*(json.dumps(row, ensure_ascii=False) for row in rows[:20]), f"({len(rows)} rows)", sep="\n")
    return {"rows": rows, "is_truncated": len(rows) < len(found)}


def run_query_probe(request: dict[str, Any]) -> dict[str, object]:
    row = statements.run(request["query"], request["widgets"]).first()
    return {"cell": None if row is None else bool(row[0])}


def run_partition_probe(request: dict[str, Any]) -> dict[str, object]:
    """A table that does not exist yet has no partitions yet."""
    if catalog.find(catalog.resolve(request["table"])) is None:
        return {"cell": False}
    frame = session.get().table(request["table"])
    for column, value in request["widgets"].items():
        frame = frame.where(frame[quoted(column)].cast("string") == value)
    return {"cell": bool(frame.take(1))}
