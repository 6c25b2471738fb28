"""Points PySpark's own classes at the task's session, at local paths and at lasting tables."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from pyspark import cloudpickle
from pyspark.sql import SparkSession as ClassicSession
from pyspark.sql.catalog import CatalogMetadata, Database, Table
from pyspark.sql.connect import plan
from pyspark.sql.connect.catalog import Catalog
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.readwriter import DataFrameReader, DataFrameWriter, DataFrameWriterV2
from pyspark.sql.connect.session import SparkSession

from .. import namespace, storage
from . import catalog, paths, session, streams, tables
from .sql import statements
from .sql.tokens import quoted

NOT_FILES = ("jdbc", "noop", "console", "kafka", "rate", "memory")


def around(owner: Any, name: str) -> Callable[[Callable[..., Any]], None]:
    """Replaces a method with a function that gets the original as its first argument."""
    original = getattr(owner, name)
    return lambda function: setattr(owner, name, lambda *args, **kwargs: function(original, *args, **kwargs))


def install() -> None:
    # PySpark's functions pick their Connect forms by this.
    os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
    adapt_sessions()
    adapt_reading()
    adapt_writing()
    adapt_catalog()
    DataFrame.display = namespace.display

    @around(cloudpickle.CloudPickler, "dump")
    def dump(original: Any, *arguments: Any) -> Any:
        """A UDF runs in the server, which cannot import the user's modules, so they travel with it."""
        for module in storage.own_modules():
            cloudpickle.register_pickle_by_value(module)
        return original(*arguments)


def adapt_sessions() -> None:
    def own_session(builder: Any) -> SparkSession:
        session.configure(
            session.get(), {key: value for key, value in builder._options.items() if key != "spark.remote"}
        )
        return session.get()

    for kind in (ClassicSession, SparkSession):
        kind.Builder.getOrCreate = kind.Builder.create = own_session
        kind.Builder.master = kind.Builder.enableHiveSupport = lambda builder, *_: builder
    ClassicSession.getActiveSession = ClassicSession.active = staticmethod(session.get)
    SparkSession.sql = lambda _, sqlQuery, args=None, **frames: statements.run(sqlQuery, args, frames)
    # The session ends with the task.
    SparkSession.stop = lambda _: None
    SparkSession.readStream = property(streams.reader)
    DataFrame.writeStream = property(streams.writer)

    @around(plan.CreateView, "__init__")
    def create_view(original: Any, view: Any, *arguments: Any, **keywords: Any) -> None:
        original(view, *arguments, **keywords)
        catalog.temporary_views.add(view._name.strip("`").lower())


def stored_format(form: str | None) -> str | None:
    """On an engine with no Delta, Parquet stands in for it."""
    return str(session.server()["format"]) if form in (None, "delta") else form


def adapt_reading() -> None:
    @around(DataFrameReader, "table")
    def table(original: Any, reader: Any, tableName: str) -> Any:
        if tableName.lower().startswith("delta.`"):
            return reader.format("delta").load(tableName[7:-1])
        return original(reader, catalog.for_engine(streams.without_live(tableName)))

    @around(DataFrameReader, "load")
    def load(
        original: Any, reader: Any, path: Any = None, format: str | None = None, *rest: Any, **options: Any
    ) -> Any:
        form = stored_format(format or reader._format)
        if form in NOT_FILES:
            return original(reader, path, form, *rest, **options)
        given = path or options.pop("path", None) or reader._options.pop("path", None) or []
        places = [paths.for_engine(str(it)) for it in (given if isinstance(given, list) else [given])]
        return original(reader, places, form, *rest, **options)


def adapt_writing() -> None:
    def frame_of(writer: Any) -> DataFrame:
        return DataFrame(writer._df, writer._spark)

    @around(DataFrameWriter, "save")
    def save(
        original: Any, writer: Any, path: Any = None, format: str | None = None, *rest: Any, **options: Any
    ) -> None:
        form = stored_format(format or writer._write.source)
        path = path or options.pop("path", None) or writer._write.options.pop("path", None)
        is_file = path and form not in NOT_FILES
        if form == "delta":
            writer._write._child = tables.nullable(frame_of(writer))._plan
        original(writer, paths.for_engine(str(path), is_written=True) if is_file else path, form, *rest, **options)

    def save_as_table(
        writer: Any, name: str, format: Any = None, mode: Any = None, partitionBy: Any = None, **options: Any
    ) -> None:
        write = (writer.partitionBy(partitionBy) if partitionBy else writer).mode(mode).options(**options)._write
        tables.save(
            frame_of(writer),
            catalog.resolve(name),
            (write.mode or "error").lower(),
            write.partitioning_cols,
            write.options,
        )

    def insert_into(writer: Any, tableName: str, overwrite: bool | None = None) -> None:
        """Columns go by position here, and by name in `saveAsTable`."""
        fields, frame = session.get().table(tableName).schema.fields, frame_of(writer)
        frame = frame.toDF(*(it.name for it in fields))
        frame = frame.select(*(frame[quoted(it.name)].cast(it.dataType).alias(it.name) for it in fields))
        mode = "overwrite" if overwrite or (overwrite is None and writer._write.mode == "overwrite") else "append"
        tables.save(frame, catalog.resolve(tableName), mode, options=writer._write.options)

    def write_to(mode: str, must_exist: bool) -> Callable[[Any], None]:
        def write(writer: Any) -> None:
            name = catalog.resolve(writer._table_name)
            if must_exist:
                catalog.require(name)
            partitions = [str(column._expr) for column in writer._write.partitioning_columns]
            tables.save(frame_of(writer), name, mode, partitions, writer._write.options)

        return write

    DataFrameWriter.saveAsTable, DataFrameWriter.insertInto = save_as_table, insert_into
    DataFrameWriterV2.create, DataFrameWriterV2.createOrReplace = write_to("error", False), write_to("replace", False)
    DataFrameWriterV2.append, DataFrameWriterV2.replace = write_to("append", True), write_to("replace", True)


def adapt_catalog() -> None:
    def table_exists(_: Any, tableName: str, dbName: str | None = None) -> bool:
        name = catalog.resolve(f"{dbName}.{tableName}" if dbName else tableName)
        return tableName.lower() in catalog.temporary_views or catalog.find(name) is not None

    def list_tables(_: Any, dbName: str | None = None) -> list[Table]:
        owner, schema = catalog.resolve_schema(dbName)
        return [Table(name, owner, [schema], None, "MANAGED", False) for name in catalog.names_in(owner, schema)]

    @around(Catalog, "listColumns")
    def list_columns(original: Any, own: Any, tableName: str, dbName: str | None = None) -> Any:
        return original(own, catalog.for_engine(f"{dbName}.{tableName}" if dbName else tableName))

    @around(Catalog, "dropTempView")
    def drop_temp_view(original: Any, own: Any, viewName: str) -> Any:
        catalog.temporary_views.discard(viewName.lower())
        return original(own, viewName)

    Catalog.tableExists, Catalog.listTables = table_exists, list_tables
    Catalog.currentCatalog, Catalog.currentDatabase = lambda _: catalog.context()[0], lambda _: catalog.context()[1]
    Catalog.setCurrentCatalog = lambda _, catalogName: statements.run(f"USE CATALOG {quoted(catalogName)}")
    Catalog.setCurrentDatabase = lambda _, dbName: statements.run(f"USE SCHEMA {dbName}")
    Catalog.databaseExists = lambda _, dbName: (
        catalog.resolve_schema(dbName)[1] in catalog.names_in(catalog.resolve_schema(dbName)[0])
    )
    Catalog.listCatalogs = lambda _: [CatalogMetadata(name, None) for name in catalog.names_in()]
    Catalog.listDatabases = lambda _: [
        Database(name, catalog.context()[0], None, "") for name in catalog.names_in(catalog.context()[0])
    ]
    Catalog.refreshTable = Catalog.cacheTable = Catalog.uncacheTable = Catalog.clearCache = lambda *_: None
