"""The names that Databricks defines before any code runs."""

from __future__ import annotations

import sys
from types import ModuleType

from .dbutils import dbutils

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class NoSpark:
    def __getattr__(self, name: str) -> Any:
        raise NotImplementedError("Spark is not available in local runs; `--skip TASK` runs the rest of the job")


def display(value: Any, *_: Any, **__: Any) -> None:
    print(value)


PREDEFINED: dict[str, Any] = {
    "dbutils": dbutils,
    "spark": NoSpark(),
    "display": display,
    "displayHTML": print,
    "getArgument": dbutils.widgets.getArgument,
}


def new_module(name: str, path: str | None) -> dict[str, Any]:
    """A real module, so that what it defines can be pickled."""
    module = sys.modules[name] = ModuleType(name)
    vars(module).update(PREDEFINED, __file__=path)
    return vars(module)
