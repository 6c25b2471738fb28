"""`delta.tables.DeltaTable`, as SQL, since the real one needs a JVM."""

from __future__ import annotations

import itertools
import os
from types import SimpleNamespace
from typing import Any

from pyspark.errors import AnalysisException
from pyspark.sql.connect import expressions

from . import catalog, paths
from .sql import statements
from .sql.tokens import literal, quoted

__all__ = ["DeltaTable", "configure_spark_with_delta_pip"]

INFIX = ("==", "=", "!=", "<=>", "<", "<=", ">", ">=", "+", "-", "*", "/", "%", "and", "or")
_sources = itertools.count()


def configure_spark_with_delta_pip(builder: Any, *_: Any) -> Any:
    return builder


def as_sql(value: Any) -> str:
    """Text is SQL already. A column is printed as SQL."""
    node = getattr(value, "_expr", value)
    if isinstance(node, str):
        return node
    if isinstance(node, expressions.SQLExpression):
        return f"({node._expr})"
    if isinstance(node, expressions.ColumnReference):
        return str(node._unparsed_identifier)
    if isinstance(node, expressions.LiteralExpression):
        kind = node._dataType.simpleString()
        special = {"date": "date_from_unix_date", "timestamp": "timestamp_micros"}.get(kind)
        plain = literal(node._value if isinstance(node._value, (str, int, float, type(None))) else str(node._value))
        return f"{special}({plain})" if special else f"CAST({plain} AS {kind})" if "decimal" in kind else plain
    if isinstance(node, expressions.CastExpression):
        kind = node._data_type if isinstance(node._data_type, str) else node._data_type.simpleString()
        return f"CAST({as_sql(node._expr)} AS {kind})"
    if isinstance(node, expressions.CaseWhen):
        branches = " ".join(f"WHEN {as_sql(test)} THEN {as_sql(result)}" for test, result in node._branches)
        return f"CASE {branches} ELSE {'NULL' if node._else_value is None else as_sql(node._else_value)} END"
    if isinstance(node, expressions.UnresolvedFunction):
        arguments = [as_sql(argument) for argument in node._args]
        if node._name == "in":
            return f"({arguments[0]} IN ({', '.join(arguments[1:])}))"
        return (
            f"({f' {node._name} '.join(arguments)})" if node._name in INFIX else f"{node._name}({', '.join(arguments)})"
        )
    raise NotImplementedError(f"`{value}` cannot be used in a local DeltaTable call; write it as SQL text")


def assignments(values: dict[str, Any]) -> str:
    return ", ".join(f"{column} = {as_sql(value)}" for column, value in values.items())


def only_if(keyword: str, condition: Any) -> str:
    return "" if condition is None else f" {keyword} {as_sql(condition)}"


class DeltaTable:
    def __init__(self, name: str, alias: str = "") -> None:
        self._name, self._alias = name, alias

    @classmethod
    def forName(cls, sparkSession: Any, tableOrViewName: str) -> DeltaTable:
        catalog.require(catalog.resolve(tableOrViewName))
        return cls(catalog.resolve(tableOrViewName).sql)

    @classmethod
    def forPath(cls, sparkSession: Any, path: str) -> DeltaTable:
        if not cls.isDeltaTable(sparkSession, path):
            raise AnalysisException(f"[DELTA_MISSING_DELTA_TABLE] `{path}` is not a Delta table")
        return cls(f"delta.{quoted(path)}")

    @classmethod
    def isDeltaTable(cls, sparkSession: Any, identifier: str) -> bool:
        return os.path.isdir(os.path.join(paths.local(identifier), "_delta_log"))

    def alias(self, aliasName: str) -> DeltaTable:
        return DeltaTable(self._name, aliasName)

    def toDF(self) -> Any:
        frame = statements.run(f"SELECT * FROM {self._name}")
        return frame.alias(self._alias) if self._alias else frame

    def delete(self, condition: Any = None) -> None:
        statements.run(f"DELETE FROM {self._name} {self._alias}{only_if('WHERE', condition)}")

    def update(self, condition: Any = None, set: dict[str, Any] | None = None) -> None:
        statements.run(f"UPDATE {self._name} {self._alias} SET {assignments(set or {})}{only_if('WHERE', condition)}")

    def merge(self, source: Any, condition: Any) -> Merge:
        view = f"_bundle_source_{next(_sources)}"
        source.createOrReplaceTempView(view)
        alias = getattr(source._plan, "_alias", "")
        return Merge(f"MERGE INTO {self._name} {self._alias} USING {view} {alias} ON {as_sql(condition)}")

    def history(self, limit: int | None = None) -> Any:
        return statements.run(f"DESCRIBE HISTORY {self._name}" + (f" LIMIT {limit}" if limit else ""))

    def detail(self) -> Any:
        return statements.run(f"DESCRIBE DETAIL {self._name}")

    def restoreToVersion(self, version: int) -> Any:
        return statements.run(f"RESTORE {self._name} TO VERSION AS OF {version:d}")

    def vacuum(self, retentionHours: float | None = None) -> Any:
        return statements.run(f"VACUUM {self._name}")

    def optimize(self) -> Any:
        def execute(*_: Any) -> Any:
            return statements.run(f"OPTIMIZE {self._name}")

        return SimpleNamespace(executeCompaction=execute, executeZOrderBy=execute, where=lambda _: self.optimize())


class Merge:
    def __init__(self, head: str) -> None:
        self._head = head
        # SQL wants the three kinds of clause in this order; the builder takes them in any.
        self._clauses: dict[str, list[str]] = {"MATCHED": [], "NOT MATCHED": [], "NOT MATCHED BY SOURCE": []}

    def _when(self, kind: str, condition: Any, action: str) -> Merge:
        self._clauses[kind].append(f"WHEN {kind}{only_if('AND', condition)} THEN {action}")
        return self

    def whenMatchedUpdate(self, condition: Any = None, set: dict[str, Any] | None = None) -> Merge:
        return self._when("MATCHED", condition, f"UPDATE SET {assignments(set or {})}")

    def whenMatchedUpdateAll(self, condition: Any = None) -> Merge:
        return self._when("MATCHED", condition, "UPDATE SET *")

    def whenMatchedDelete(self, condition: Any = None) -> Merge:
        return self._when("MATCHED", condition, "DELETE")

    def whenNotMatchedInsert(self, condition: Any = None, values: dict[str, Any] | None = None) -> Merge:
        columns, given = ", ".join(values or {}), ", ".join(map(as_sql, (values or {}).values()))
        return self._when("NOT MATCHED", condition, f"INSERT ({columns}) VALUES ({given})")

    def whenNotMatchedInsertAll(self, condition: Any = None) -> Merge:
        return self._when("NOT MATCHED", condition, "INSERT *")

    def whenNotMatchedBySourceUpdate(self, condition: Any = None, set: dict[str, Any] | None = None) -> Merge:
        return self._when("NOT MATCHED BY SOURCE", condition, f"UPDATE SET {assignments(set or {})}")

    def whenNotMatchedBySourceDelete(self, condition: Any = None) -> Merge:
        return self._when("NOT MATCHED BY SOURCE", condition, "DELETE")

    def withSchemaEvolution(self) -> Merge:
        self._head = self._head.replace("MERGE INTO", "MERGE WITH SCHEMA EVOLUTION INTO", 1)
        return self

    def execute(self) -> Any:
        return statements.run(" ".join([self._head, *itertools.chain(*self._clauses.values())]))
