"""Runs one task in this process, and tells the engine how it went."""

from __future__ import annotations

import atexit
import contextlib
import gc
import io
import os
import sys

from . import engine, modules, notebook, programs
from .dbutils import NotebookExit

RUNNERS = {
    "notebook": notebook.run,
    "script": programs.run_script,
    "wheel": programs.run_wheel,
    "probe": programs.run_probe,
}

modules.install()


def run(channel: int) -> None:
    engine.connect(channel)
    request = engine.request
    os.environ.update(request["variables"])
    os.chdir(request["folder"])
    result: dict[str, object]
    try:
        result = RUNNERS[request["kind"]](request) or {}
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
    own = (os.path.dirname(__file__), "<frozen ")
    link: traceback.TracebackException | None = report
    while link:
        link.stack[:] = [frame for frame in link.stack if not frame.filename.startswith(own)]
        link = link.__cause__ or link.__context__
    trace = "".join(report.format()).replace("bundle_runtime.engine.", "")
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
    unflushed = [it for it in gc.get_objects() if issubclass(type(it), io.IOBase)]
    for file in [*reversed(unflushed), sys.stdout, sys.stderr]:
        with contextlib.suppress(Exception):
            file.flush()
