"""The hidden `_metadata` column, which Sail lacks. A frame that is asked for it reads its files again, one by one."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from ..sql.tokens import quoted

MENTION = re.compile(r"\b_metadata\b")
PROJECTIONS = ("select", "selectExpr")
METHODS = (*PROJECTIONS, "withColumn", "withColumns", "withColumnRenamed", "filter", "where")


def offering(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
    def call(frame: Any, *arguments: Any, **keywords: Any) -> Any:
        source = vars(frame).get("_with_metadata")
        if source is None:
            return method(frame, *arguments, **keywords)
        made = new_columns(name, arguments)
        is_asked = bool(MENTION.search(repr((list(made.values()) or arguments, keywords))))
        # The files may have a real column of that name.
        if ("_metadata" in made and not is_asked) or (is_asked and "_metadata" in frame.columns):
            return method(frame, *arguments, **keywords)
        if "_metadata" in made:
            return method(source(), *arguments, **keywords)
        if name in PROJECTIONS:
            if not is_asked:
                return method(frame, *arguments, **keywords)
            given = arguments[0] if isinstance(arguments[0], list) else arguments
            columns = [map(quoted, frame.columns) if is_star(it) else [it] for it in given]
            return method(source(), *(it for some in columns for it in some))

        def with_metadata() -> Any:
            return method(source(), *arguments, **keywords)

        result = with_metadata().drop("_metadata") if is_asked else method(frame, *arguments, **keywords)
        result._with_metadata = with_metadata
        return result

    return call


def new_columns(name: str, arguments: tuple[Any, ...]) -> dict[str, Any]:
    if name == "withColumn" and len(arguments) == 2:
        return {arguments[0]: arguments[1]}
    return dict(arguments[0]) if name == "withColumns" and arguments else {}


def is_star(column: Any) -> bool:
    return repr(column) in ("'*'", "Column<'*'>", "Column<'unresolvedstar()'>")
