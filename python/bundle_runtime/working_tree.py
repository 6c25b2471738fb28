"""Keeps what a task removes from the bundle: on Databricks a deployed copy, but here maybe the only one.

`WorkingTree.scala` does the same for Spark's writes.
"""

from __future__ import annotations

import os
import sys
import time

from . import engine
from .paths import is_under

OUR_FOLDER = ".databricks"

# What this process has changed, and so holds nothing of the user's any more.
changed_places: set[str] = set()


def tree_of(place: str) -> str | None:
    """The outermost of the bundle's folders that holds it. `None` for data, and for what is no file of the user's."""
    if is_under(place, engine.request["data"]) or OUR_FOLDER in place.split("/"):
        return None
    return min((folder for folder in engine.request["own_folders"] if is_under(place, folder)), key=len, default=None)


def set_aside(place: str) -> bool:
    """Returns whether it was the bundle's, and so has been moved out of the way."""
    place = os.path.normpath(place)
    tree = tree_of(place)
    if tree is None:
        return False
    import shutil

    changed_places.add(place)
    shutil.move(place, place_to_keep(place, tree))
    return True


def keep_copy(place: str) -> None:
    """Before a call that removes or overwrites it."""
    place = os.path.normpath(place)
    tree = tree_of(place)
    if tree is None or place in changed_places:
        return
    import shutil

    if os.path.isdir(place) and not os.path.islink(place):
        files = (os.path.join(folder, name) for folder, _, names in os.walk(place) for name in names)
        if any(map(was_there_before, files)):
            shutil.copytree(place, place_to_keep(place, tree), symlinks=True)
    elif was_there_before(place):
        shutil.copy2(place, place_to_keep(place, tree))
    changed_places.add(place)


def was_there_before(file: str) -> bool:
    """What the task has written itself is not worth keeping."""
    if not os.path.isfile(file):
        return False
    # The time of a file can be set back or ahead, as by an archive.
    return not engine.started <= os.path.getmtime(file) <= time.time()


def place_to_keep(place: str, tree: str) -> str:
    """A new one, of which the user is told."""
    if place == tree:
        raise PermissionError(f"{place} is the bundle's own folder, which a local run does not remove")
    import tempfile

    removed = os.path.join(tree, OUR_FOLDER, "removed")
    os.makedirs(removed, exist_ok=True)
    with open(os.path.join(removed, ".gitignore"), "w") as file:
        file.write("*\n")
    kept = os.path.join(tempfile.mkdtemp(prefix="", dir=removed), os.path.basename(place))
    print(f"{os.path.relpath(place, tree)} was in the bundle, and is kept at {kept}", file=sys.stderr)
    return kept
