"""The few shapes that the schema is made of, and the notation for them in types/*.toml."""

from collections.abc import Iterable, Iterator
from typing import Any

Schema = dict[str, Any]

REF_PREFIX = "#/$defs/"
SCALARS = ("string", "boolean", "integer", "number")

# Consumers rely on this subset, so a keyword outside it is refused.
ANNOTATIONS = {"description", "deprecated", "x-embedded-only"}
CONSTRAINTS: dict[str | None, set[str]] = {
    "string": {"enum", "minLength", "maxLength"},
    "integer": {"minimum", "maximum"},
    "number": {"minimum", "maximum"},
    "array": {"minItems", "maxItems"},
    "object": {"maxProperties"},
}


class DefinitionError(Exception):
    """The data files disagree with each other or with the SDK."""


def reference(name: str) -> Schema:
    return {"$ref": REF_PREFIX + name}


def array(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def mapping(values: Schema) -> Schema:
    return {"type": "object", "additionalProperties": values}


def struct(properties: dict[str, Schema], required: Iterable[str]) -> Schema:
    schema: Schema = {"type": "object", "properties": dict(sorted(properties.items()))}
    if names := sorted(set(required)):
        schema["required"] = names
    return schema | {"additionalProperties": False}


def parse(notation: str) -> Schema:
    """Read a scalar, `any`, `[T]` (a list), `{T}` (a map) or the name of a definition."""
    if notation in SCALARS:
        return {"type": notation}
    if notation == "any":
        return {}
    if notation.startswith("[") and notation.endswith("]"):
        return array(parse(notation[1:-1]))
    if notation.startswith("{") and notation.endswith("}"):
        return mapping(parse(notation[1:-1]))
    return reference(notation)


def constrain(schema: Schema, keywords: Schema, where: str) -> Schema:
    allowed = ANNOTATIONS | CONSTRAINTS.get(schema.get("type"), set())
    if misfits := sorted(keywords.keys() - allowed):
        raise DefinitionError(f"{where} cannot take {', '.join(misfits)}")
    return schema | keywords


def references(schema: Schema) -> Iterator[str]:
    """The names of the definitions that a schema uses directly."""
    if "$ref" in schema:
        yield schema["$ref"].removeprefix(REF_PREFIX)
    for child in (*schema.get("properties", {}).values(), schema.get("items"), schema.get("additionalProperties")):
        if isinstance(child, dict):
            yield from references(child)
