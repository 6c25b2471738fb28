"""Binds `:name` and `IDENTIFIER(...)` here, since Sail does so only in a plain query. A value never becomes code."""

from __future__ import annotations

import re
from typing import Any

from pyspark.errors import AnalysisException

from .tokens import PART, Token, closing, literal, name_parts, quoted

# After one of these, a colon starts a marker even with no space before it. After a name, it is a JSON path or a type.
BEFORE_MARKER = tuple("(,=<>+-*/|![")


def bind(tokens: list[Token], values: dict[str, Any]) -> list[Token]:
    bound: list[Token] = []
    for token in tokens:
        is_marker = bound[-1:] == [":"] and not token.gap and token.is_name
        if is_marker and len(bound) > 1 and (bound[-1].gap or bound[-2].endswith(BEFORE_MARKER)):
            name = token.strip("`")
            if name not in values and values:
                raise AnalysisException(
                    f"[UNBOUND_SQL_PARAMETER] Nothing supplies `:{name}`; there are {sorted(values)}"
                )
            if name in values and isinstance(values[name], (str, int, float, type(None))):
                bound[-1] = Token(literal(values[name]))
                continue
        bound.append(token)
    return with_identifiers(bound)


def with_identifiers(tokens: list[Token]) -> list[Token]:
    for at in reversed(range(len(tokens) - 1)):
        if tokens[at].upper() == "IDENTIFIER" and tokens[at + 1] == "(":
            end = closing(tokens, at + 1)
            pieces = [it for it in tokens[at + 2 : end] if it.upper() not in ("||", "CONCAT", "(", ",", ")")]
            if all(piece.is_text for piece in pieces):
                name = "".join(piece.value for piece in pieces)
                if not re.fullmatch(rf"(?:{PART}|-)+(?:\.(?:{PART}|-)+)*".replace(r"\w+", r"\w"), name):
                    raise AnalysisException(f"[INVALID_IDENTIFIER] `{name}` is not a name")
                tokens[at : end + 1] = [Token(".".join(map(quoted, name_parts(name))))]
    return tokens
