"""Delta's schema enforcement. Sail would cast whatever it is given."""

from __future__ import annotations

from typing import Any

from pyspark.errors import AnalysisException
from pyspark.sql import types

from .sql.tokens import quoted

WIDENINGS = (("byte", "short", "integer", "long"), ("byte", "short", "integer", "double"), ("float", "double"))


def fits(given: Any, wanted: Any) -> bool:
    """Whether every value is kept as it is."""
    if isinstance(given, types.StructType) and isinstance(wanted, types.StructType):
        known = {it.name.lower(): it.dataType for it in wanted}
        return all(fits(it.dataType, known.get(it.name.lower(), it.dataType)) for it in given)
    if isinstance(given, types.ArrayType) and isinstance(wanted, types.ArrayType):
        return fits(given.elementType, wanted.elementType)
    if isinstance(given, types.MapType) and isinstance(wanted, types.MapType):
        return fits(given.keyType, wanted.keyType) and fits(given.valueType, wanted.valueType)
    if isinstance(given, types.DecimalType) and isinstance(wanted, types.DecimalType):
        return bool(given.scale <= wanted.scale and given.precision - given.scale <= wanted.precision - wanted.scale)
    source, target = (
        it.typeName().replace("varchar", "string").replace("char", "string").removesuffix("_ntz")
        for it in (given, wanted)
    )
    return source in (target, "void") or any(source in it and target in it[it.index(source) :] for it in WIDENINGS)


def enforce(frame: Any, schema: Any) -> Any:
    """Returns the frame with its columns spelt as the table spells them."""
    known = {it.name.lower(): it for it in schema}
    for given in frame.schema:
        wanted = known.get(given.name.lower(), given)
        if not fits(given.dataType, wanted.dataType):
            raise AnalysisException(
                f"[DELTA_FAILED_TO_MERGE_FIELDS] The column `{wanted.name}` is {wanted.dataType.simpleString()} in the "
                f"table and {given.dataType.simpleString()} in the data. Cast it, or overwrite with `overwriteSchema`."
            )
    names = [known[it.lower()].name if it.lower() in known else it for it in frame.columns]
    return frame if names == frame.columns else frame.toDF(*names)


def cast(frame: Any, schema: Any, only_numbers: bool = False) -> Any:
    """By name, as `INSERT` does."""
    known = {it.name.lower(): it.dataType for it in schema}
    changed = {
        it.name: frame[quoted(it.name)].cast(wanted)
        for it in frame.schema
        if (wanted := known.get(it.name.lower(), it.dataType)) != it.dataType
        and (not only_numbers or all(isinstance(kind, types.NumericType) for kind in (it.dataType, wanted)))
    }
    return frame.withColumns(changed) if changed else frame
