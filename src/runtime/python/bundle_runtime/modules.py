"""Serves the modules that exist only on Databricks.

Off Databricks the real `databricks.sdk.runtime` looks for credentials on import and drops task values, so ours comes
first. The rest of the SDK, if installed, is left alone.
"""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType, SimpleNamespace

from . import namespace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any


def sdk_runtime() -> dict[str, Any]:
    return {**namespace.PREDEFINED, "__all__": list(namespace.PREDEFINED)}


def dbruntime() -> dict[str, Any]:
    """`WorkspaceClient().dbutils` looks here."""
    initializer = SimpleNamespace(get_namespace_globals=lambda: namespace.PREDEFINED)
    return {"UserNamespaceInitializer": SimpleNamespace(getOrCreate=lambda: initializer)}


SERVED: dict[str, Callable[[], dict[str, Any]]] = {"databricks.sdk.runtime": sdk_runtime, "dbruntime": dbruntime}
PARENTS = ("databricks", "databricks.sdk")


class Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name in SERVED or (name in PARENTS and PathFinder.find_spec(name, path) is None):
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(SERVED.get(module.__name__, dict)())


def install() -> None:
    sys.meta_path.insert(0, Finder())
