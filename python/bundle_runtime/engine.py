"""The channel to the engine, which holds task values, secrets and everything else that outlives a task."""

from __future__ import annotations

import json
import os
import time
from _thread import allocate_lock

TYPE_CHECKING = False  # Importing `typing` would add a third to the interpreter's start.
if TYPE_CHECKING:
    from typing import Any

    from .protocol import Call, FoundValue, Included, Message, Outcome, Reply, Request, SparkAccess

READ_SIZE = 1 << 16
FILE_CLOCK_LAG = 0.01  # Files are stamped by a coarser clock.

request: Request = {}  # type: ignore[assignment]
"""What the engine asked this process to run. Empty in the fork server, and a `WorkerRequest` in Spark's workers."""

started = float("inf")
"""When the request came, as a file written at once would have it."""

_descriptor = -1
_owner = 0
_turn = allocate_lock()


class RefusedError(Exception):
    """The engine could not do what was asked; the message says why."""


def connect(descriptor: int) -> None:
    global _descriptor, _owner, request, started
    _descriptor = descriptor
    _owner = os.getpid()
    send(descriptor, {"call": "hello", "pid": _owner})
    request = _receive()
    started = time.time() - FILE_CLOCK_LAG


def finish(outcome: Outcome) -> None:
    send(_descriptor, {"call": "done", "result": outcome})


def is_task_process() -> bool:
    return os.getpid() == _owner


def task_file() -> str | None:
    """The file that the task runs, if it is of a kind that has one."""
    path = request.get("path")
    return path if isinstance(path, str) else None


def set_value(key: str, value: object) -> object:
    """Returns the value as it is stored."""
    return _ask({"call": "set_value", "key": key, "value": value})


def get_value(task: str, key: str, *, has_default: bool) -> FoundValue:
    found: FoundValue = _ask({"call": "get_value", "task": task, "key": key, "default": has_default})
    return found


def secret(scope: str, key: str) -> str:
    value: str = _ask({"call": "secret", "scope": scope, "key": key})
    return value


def secret_keys(scope: str) -> list[str]:
    keys: list[str] = _ask({"call": "secret_keys", "scope": scope})
    return keys


def spark_packages() -> str:
    """The folder that holds PySpark."""
    folder: str = _ask({"call": "spark_packages"})
    return folder


def spark_access() -> SparkAccess:
    access: SparkAccess = _ask({"call": "spark"})
    return access


def install(arguments: list[str], folder: str) -> str:
    """Returns a `site-packages` that has these libraries and the task's earlier ones."""
    packages: str = _ask({"call": "install", "arguments": arguments, "folder": folder})
    return packages


def preinstalled(module: str, present: dict[str, str]) -> str | None:
    """A folder that has the module, unless the task's runtime lacks it."""
    folder: str | None = _ask({"call": "preinstalled", "module": module, "present": present})
    return folder


def jobs(request: dict[str, object]) -> dict[str, Any]:
    """The body of the Jobs API's answer."""
    answer: dict[str, Any] = _ask({"call": "jobs", "request": request})
    return answer


def next_order(reply: Reply | None) -> Any:
    """`None` if there are no more."""
    return _ask({"call": "next_order", "reply": reply})


def prompt(text: str) -> str | None:
    """The line that the user types, or `None` at the end of the input."""
    typed: str | None = _ask({"call": "prompt", "text": text})
    return typed


def leave_prompt(text: str) -> None:
    _ask({"call": "leave_prompt", "text": text})


def keep_picture(png: str) -> None:
    _ask({"call": "picture", "png": png})


def include(caller: str, directive: str) -> Included:
    included: Included = _ask({"call": "include", "caller": caller, "directive": directive})
    return included


def run_notebook(caller: str, path: str, timeout: int, widgets: dict[str, str]) -> str | None:
    """Returns the notebook's exit value."""
    call: Call = {"call": "run_notebook", "caller": caller, "path": path, "timeout": timeout, "widgets": widgets}
    exit_value: str | None = _ask(call)
    return exit_value


def send(descriptor: int, message: Message) -> None:
    line = json.dumps(message, ensure_ascii=False, allow_nan=False)
    # A lone surrogate is not valid in the engine's strings, so it is replaced here.
    unsent = line.encode(errors="replace") + b"\n"
    while unsent:
        written = os.write(descriptor, unsent)
        unsent = unsent[written:]


def _ask(call: Call) -> Any:
    if not is_task_process():
        raise RefusedError("this works only in the task's own process, not in one that the task forked")
    with _turn:
        send(_descriptor, call)
        reply: Reply = _receive()
    if "error" in reply:
        raise RefusedError(reply["error"])
    return reply["value"]


def _receive() -> Any:
    line = bytearray()
    while not line.endswith(b"\n"):
        chunk = os.read(_descriptor, READ_SIZE)
        if not chunk:
            os._exit(1)  # The engine is gone.
        line += chunk
    return json.loads(line)
