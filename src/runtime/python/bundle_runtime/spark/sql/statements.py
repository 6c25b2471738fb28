"""Runs one statement: here if it is about the catalog, and else on the engine."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from .. import cache, catalog, limits, session
from . import changes, definitions, listings, missing, names, parameters
from .tokens import Token, clauses, join, name_parts, tokenise, words

Handler = Callable[[list[Token]], Any]

HOUSEKEEPING = (
    r"(OPTIMIZE|VACUUM|GRANT|REVOKE|DENY|ANALYZE|COMMENT ON|CACHE|UNCACHE|CLEAR CACHE|MSCK|FSCK|REORG|REFRESH TABLE) .*"
    r"|ALTER (CATALOG|SCHEMA|DATABASE|VOLUME) .*|(SET|UNSET) TAG ON .*"
    r"|ALTER (TABLE|VIEW) \S+ (((UN)?SET )(TBLPROPERTIES|TAGS|OWNER)|OWNER TO|CLUSTER BY|DROP CONSTRAINT) .*"
    r"|ALTER TABLE \S+ ((ALTER|CHANGE) (COLUMN )?\S+ (COMMENT|(UN)?SET TAGS)|ADD CONSTRAINT \S+ (PRIMARY|FOREIGN)) .*"
)


def use(tokens: list[Token]) -> None:
    if words(tokens[1:], 1) == "CATALOG":
        catalog.current.update(catalog=name_parts(tokens[-1].value)[0], schema="default")
    else:
        catalog.current.update(zip(("catalog", "schema"), catalog.resolve_schema(tokens[-1].value)))


def set_setting(tokens: list[Token]) -> None:
    value = tokens[tokens.index(Token("=")) + 1 :]
    session.configure(session.get(), {tokens[1].value: value[0].value if len(value) == 1 else join(value)})


def reset(tokens: list[Token]) -> None:
    session.get().conf.unset(tokens[1].value)


def cache_table(tokens: list[Token]) -> None:
    parts = clauses(clauses(tokens, ("TABLE",), last="TABLE")["TABLE"], ("OPTIONS", "AS"), last="AS")
    if "AS" in parts:
        definitions.query(parts["AS"]).createOrReplaceTempView(parts[""][0])
    cache.hold_view(parts[""][0])


HANDLERS: list[tuple[str, Handler]] = [
    (r"CACHE (LAZY )?TABLE .*", cache_table),
    (HOUSEKEEPING, lambda tokens: session.not_run(join(tokens)[:100])),
    (r"(USE|SET CATALOG) .*", use),
    (r"SET \S+ = .*", set_setting),
    (r"RESET \S+", reset),
    (r"CREATE (CATALOG|SCHEMA|DATABASE|(EXTERNAL )?VOLUME) .*", definitions.create_container),
    (r"DROP (CATALOG|SCHEMA|DATABASE|VOLUME) .*", definitions.drop_container),
    (r"CREATE (OR REPLACE )?(GLOBAL )?TEMP(ORARY)? VIEW .*", definitions.create_temporary_view),
    (r"CREATE (OR REPLACE )?VIEW .*", definitions.create_view),
    (r"(CREATE (OR RE(PLACE|FRESH) )?(EXTERNAL )?|REPLACE )(TABLE|MATERIALIZED VIEW) .*", definitions.create_table),
    (r"DROP (TABLE|(MATERIALIZED )?VIEW) .*", definitions.drop_table),
    (r"TRUNCATE TABLE \S+", definitions.truncate),
    (r"ALTER (TABLE|VIEW) \S+ RENAME TO \S+", definitions.rename),
    (r"ALTER TABLE \S+ ADD COLUMNS? .*", definitions.add_columns),
    (r"SHOW (CATALOGS|SCHEMAS|DATABASES|TABLES|VIEWS|TABLE EXTENDED|COLUMNS)\b.*", listings.show),
    (r"RESTORE .*", changes.restore),
    (r"DESC(RIBE)? DETAIL \S+", listings.detail),
    (r"DESC(RIBE)? HISTORY .*", listings.history),
    (r"DESC(RIBE)? (TABLE )?(EXTENDED |FORMATTED )?\S+", listings.describe),
]


def run(text: str, values: Any = None, frames: dict[str, Any] | None = None) -> Any:
    # PySpark fills in `{name}` from keywords: a value as a literal, and a DataFrame as a view.
    if frames:
        from pyspark.sql.connect.sql_formatter import SQLStringFormatter

        formatter = SQLStringFormatter(session.get())
        text = formatter.format(text, **frames)
        for frame, view in formatter._temp_views:
            frame.createOrReplaceTempView(view)
    tokens = parameters.bind(tokenise(text), values if isinstance(values, dict) else {})
    while tokens[-1:] == [";"]:
        tokens.pop()
    shape = " ".join("_" if " " in token else token.upper() for token in tokens[:12])
    missing.check(shape)
    for pattern, handler in HANDLERS:
        if re.fullmatch(pattern, shape, re.DOTALL):
            result = handler(tokens)
            return session.nothing() if result is None else result
    unbound = values if isinstance(values, list) or ":" in tokens else None
    start = changes.verb_at(tokens)
    if start is not None:
        return changes.run(tokens, start, unbound)
    statement = join(names.rewrite(tokens))
    if not re.search(r"\b(VERSION|TIMESTAMP) AS OF\b|@", " ".join(it.upper() for it in tokens if not it.is_text)):
        return session.run(statement, unbound)
    if not session.server()["is_sail"]:
        limits.refuse("time travel", limits.USE_SAIL)
    with limits.only_on_sail("time travel"):
        return session.run(statement, unbound)
