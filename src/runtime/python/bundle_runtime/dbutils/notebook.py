"""`dbutils.notebook`."""

from __future__ import annotations


class NotebookExit(Exception):
    """As on Databricks, a broad `except` swallows it."""

    def __init__(self, value: str) -> None:
        super().__init__(value)
        self.value = value


class Notebook:
    def exit(self, value: object = "") -> None:
        raise NotebookExit(str(value))
