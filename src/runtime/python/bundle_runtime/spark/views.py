"""Temporary views that follow their tables. The engine fixes a view's rows as it is made, so it is made again."""

from __future__ import annotations

import contextlib
import itertools
import re
import threading
from collections.abc import Callable
from typing import Any

from pyspark.errors import PySparkException
from pyspark.sql.connect.plan import CreateView

from . import session
from .sql.tokens import quoted

# For each name or path that the engine was given: a call that brings it up to date there, and returns its version.
sources: dict[str, Callable[[], object]] = {}
current: dict[str, View] = {}
turn = threading.RLock()
_order = itertools.count()


class View:
    def __init__(self, name: str, command: Any) -> None:
        self.name, self.command, self.order = name, command, next(_order)
        plan = command.create_dataframe_view.input.SerializeToString()
        self.inner = mentioned(plan)
        self.versions: dict[str, object] = versions_in(plan)
        for it in self.inner:
            self.versions.update(it.versions)
        # A view that SQL made looks up its inner views by name each time. A DataFrame keeps the ones it was made of.
        self.remake: Callable[[], None] | None = None
        self.is_read = False

    def with_inner(self) -> set[View]:
        found, waiting = set(), [self]
        while waiting:
            view = waiting.pop()
            if view not in found:
                found.add(view)
                waiting += view.inner
        return found


def engine_name(name: str) -> str:
    """Always quoted, so that it can be found in a plan."""
    return "global_temp." + quoted(name[12:]) if name.startswith("global_temp.") else quoted(name)


def mentioned(plan: bytes) -> list[View]:
    def is_named(name: bytes) -> bool:
        # After a process id and a dot, it is a table's name.
        return name in plan and bool(re.search(rb"(?<!\d\.)" + re.escape(name), plan))

    return [view for name, view in list(current.items()) if is_named(engine_name(name).encode())]


def versions_in(plan: bytes) -> dict[str, object]:
    return {marker: version() for marker, version in list(sources.items()) if marker.encode() in plan}


def create(frame: Any, name: str, is_global: bool, replaces: bool) -> None:
    client = session.get().client
    command = CreateView(frame._plan, name, is_global, replaces).command(client)
    with turn:
        for inner in mentioned(command.SerializeToString()):
            refresh(inner.name)
        view = View("global_temp." * is_global + name.strip("`").lower(), command)
        client.execute_command(command)
        command.create_dataframe_view.replace = True
        current[view.name] = view


def for_engine(name: str) -> str:
    with turn:
        refresh(name)
        current[name].is_read = True
    return engine_name(name)


def refresh(name: str) -> None:
    view = current[name]
    if view.remake:
        for inner in view.inner:
            if inner.name in current:
                refresh(inner.name)
        if any(current.get(it.name) is not it for it in view.inner):
            return view.remake()
    versions = {marker: sources[marker]() for marker in view.versions}
    if versions != view.versions:
        replay(view)
        view.versions = versions


def replay(view: View) -> None:
    """An inner view may have been replaced or dropped since. Going in the first order leaves each name as it was."""
    needed = view.with_inner()
    while later := {current[it.name] for it in needed if it.name in current} - needed:
        needed.update(*(it.with_inner() for it in later))
    client = session.get().client
    if not session.server()["is_sail"]:
        # Apache Spark would reuse the list of files from the first time that it saw the plan.
        session.configure(session.get(), {"spark.connect.session.planCache.enabled": "false"})
    try:
        for it in sorted(needed, key=lambda it: it.order):
            client.execute_command(it.command)
    except PySparkException:
        # The engine may now hold an older view under some name, which must not be read.
        for it in needed:
            it.versions = dict.fromkeys(it.versions)
        raise


def after_write() -> None:
    """A DataFrame that was made from a view earlier does not ask for it again."""
    with turn:
        for name in [name for name, it in current.items() if it.is_read and not name.startswith("_bundle_")]:
            # The write has succeeded. A view that it broke fails when it is next named.
            with contextlib.suppress(Exception):
                refresh(name)
