"""Runs one task in this process, and tells the engine how it went."""

from __future__ import annotations

import atexit
import contextlib
import gc
import io
import os
import signal
import sys
from importlib import import_module

from . import engine, file_calls, modules, notebook, programs, storage
from .dbutils import NotebookExit

# Each kind of task, as a module and a function. Those that need Spark are imported only when they run.
RUNNERS = {
    "notebook": (notebook.__name__, "run"),
    "script": (programs.__name__, "run_script"),
    "wheel": (programs.__name__, "run_wheel"),
    "probe": (programs.__name__, "run_probe"),
    "sql": (".spark.script", "run_file"),
    "query_probe": (".spark.script", "run_query_probe"),
    "partition_probe": (".spark.script", "run_partition_probe"),
    "pipeline": (".pipelines.update", "run"),
    "dbt": (".dbt_task", "run"),
}
SAIL_LACKS = ("UnsupportedOperationException", "IllegalArgumentException", "ParseException")


def prepare(spark_packages: str | None) -> None:
    """What every fork shares. PySpark is imported but not connected, since a connection does not survive a fork."""
    sys.meta_path.insert(0, modules.finder)
    file_calls.install()
    if spark_packages:
        modules.finder.spark_packages = spark_packages
        import_module("pyspark")
        import_module(".spark.script", __package__)


def run(channel: int) -> None:
    engine.connect(channel)
    request = engine.request
    os.environ.update(request["variables"])
    os.chdir(request["folder"])
    sys.path[:0] = request["import_roots"]
    signal.alarm(request.get("timeout", 0))
    # A fork would otherwise repeat its parent's random numbers.
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed()
    result: dict[str, object]
    try:
        module, function = RUNNERS[request["kind"]]
        if module.startswith("."):
            import_module("pyspark")
        result = getattr(import_module(module, __package__), function)(request) or {}
    except NotebookExit as exited:
        result = {"result": exited.value}
    except SystemExit as exited:
        result = {} if exited.code in (None, 0) else {"error": f"SystemExit: {exited.code}"}
    except BaseException as error:
        result = describe(error)
    wind_up()
    if engine.is_task_process():
        engine.send("done", result=result)
    os._exit(int("error" in result))


def describe(error: BaseException) -> dict[str, object]:
    """The error as the user should see it, with none of this package's frames."""
    import traceback

    report = traceback.TracebackException.from_exception(error)
    own = (
        os.path.dirname(__file__),
        "<frozen ",
        *(os.path.dirname(it) for it in getattr(sys.modules.get("pyspark"), "__path__", [])),
    )
    link: traceback.TracebackException | None = report
    while link:
        link.stack[:] = [frame for frame in link.stack if not frame.filename.startswith(own)]
        link = link.__cause__ or link.__context__
    trace = "".join(report.format()).replace("bundle_runtime.engine.", "")
    spark = sys.modules.get(f"{__package__}.spark.session")
    if spark and type(error).__name__ in SAIL_LACKS and spark.server()["is_sail"]:
        trace += (
            'If this works on Databricks, Sail lacks it: try `engine = "spark"` under `[spark]` in `bundle.toml`.\n'
        )
    with contextlib.suppress(OSError):
        os.write(2, trace.encode(errors="replace"))
    summary = f"{type(error).__name__}: {error}" if str(error) else type(error).__name__
    return {"error": summary[:2000], "trace": trace[-50_000:]}


def wind_up() -> None:
    """What users rely on a normal exit for. The process then ends at once, since Spark can hang in a real one."""
    threading = sys.modules.get("threading")
    if threading:
        threading._shutdown()
    atexit._run_exitfuncs()
    # Dropping the user's globals closes their files, which a zip or a gzip needs in order to be whole.
    for module in [sys.modules["__main__"], *reversed(storage.own_modules())]:
        vars(module).clear()
    gc.collect()
    unflushed = [it for it in gc.get_objects() if issubclass(type(it), io.IOBase)]
    for file in [*reversed(unflushed), sys.stdout, sys.stderr]:
        with contextlib.suppress(Exception):
            file.flush()
