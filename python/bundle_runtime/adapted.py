"""What is changed in other people's modules, as each is imported."""

from __future__ import annotations

import os
import sys
from importlib import import_module
from types import ModuleType, SimpleNamespace

from . import engine, file_calls, preinstalled, search_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class Adapter:
    def __init__(self, after: Callable[[ModuleType], None], before: Callable[[], None] | None = None) -> None:
        self.after = after
        self.before = before


def mlflow_store() -> Any:
    return import_module(".mlflow_store", __package__)


def adapt_pyspark(_: ModuleType) -> None:
    import_module(".spark.adapt", __package__).install()


def redirect_paths(*functions: str, path_count: int = 2) -> Adapter:
    """For a library that opens files from C. Among the first arguments of each function, any text is a path."""

    def adapt(module: ModuleType) -> None:
        for name in functions:
            if hasattr(module, name):
                setattr(module, name, file_calls.Redirected(getattr(module, name), module.__name__, path_count))

    return Adapter(adapt)


def native_files(module: ModuleType) -> None:
    """That file has a function for each library, under the library's name."""
    getattr(import_module(".native_files", __package__), module.__name__)(module)


def adapt_joblib(_: ModuleType) -> None:
    """With `n_jobs`, it starts new interpreters, which must import it before they are told the task's `sys.path`."""
    folders = [os.environ.get("PYTHONPATH", ""), *filter(search_path.has_tasks_packages, sys.path)]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, folders))


def adapt_ipython(module: Any) -> None:
    """Code finds `dbutils` in `get_ipython().user_ns`. A library would go on to use the shell, so it gets none."""

    def get_ipython() -> SimpleNamespace | None:
        if not preinstalled.is_asked_by_user():
            return None
        from .namespace import PREDEFINED

        return SimpleNamespace(user_ns={**PREDEFINED, **vars(sys.modules["__main__"])})

    module.get_ipython = get_ipython


def adapt_pdb(module: ModuleType) -> None:
    """A command has the terminal itself, and Spark's workers have no way to it."""
    if engine.is_task_process() and engine.request["kind"] != "command":
        import_module(".debugger", __package__).adapt_pdb(module)


def adapt_pyplot(module: ModuleType) -> None:
    if engine.is_task_process() and engine.request["kind"] == "notebook":
        import_module(".pictures", __package__).adapt_pyplot(module)


PYSPARK = Adapter(adapt_pyspark)
MLFLOW_FLAVOR = Adapter(lambda module: mlflow_store().save_as_on_databricks(module))
ADAPTERS = {
    **dict.fromkeys(("deltalake", "duckdb", "lightgbm", "polars", "xgboost"), Adapter(native_files)),
    **dict.fromkeys(("mlflow.lightgbm", "mlflow.pytorch"), MLFLOW_FLAVOR),
    "mlflow.sklearn": Adapter(MLFLOW_FLAVOR.after, before=lambda: preinstalled.provide("sklearn")),
    "mlflow.models.evaluation.evaluator_registry": Adapter(
        lambda _: None, before=lambda: preinstalled.provide("sklearn", "matplotlib")
    ),
    "IPython": Adapter(adapt_ipython),
    "joblib": Adapter(adapt_joblib),
    "matplotlib.pyplot": Adapter(adapt_pyplot),
    "pdb": Adapter(adapt_pdb),
    "mlflow": Adapter(lambda _: mlflow_store().after_import(), before=lambda: mlflow_store().before_import()),
    "pyarrow.csv": redirect_paths("read_csv", "open_csv", "write_csv"),
    "pyarrow.feather": redirect_paths("read_feather", "read_table", "write_feather"),
    # Parquet, ORC and datasets all go through this.
    "pyarrow.fs": redirect_paths("_resolve_filesystem_and_path", path_count=1),
    "pyarrow.json": redirect_paths("read_json", "open_json"),
    "shutil": Adapter(file_calls.adapt_shutil),
    "sqlite3": redirect_paths("connect", path_count=1),
}
