"""`dbutils.fs`, over local folders."""

from __future__ import annotations

import os
from collections import namedtuple

from ..paths import is_under
from ..storage import local
from ..working_tree import set_aside
from .help import WithHelp


class FileInfo(namedtuple("FileInfo", ["path", "name", "size", "modificationTime"])):
    def isDir(self) -> bool:
        return bool(self.name.endswith("/"))

    def isFile(self) -> bool:
        return not self.isDir()


def existing(path: str) -> str:
    place = local(path)
    if not os.path.exists(place):
        # Code that probes for a path looks for the Java name in the message.
        raise FileNotFoundError(f"java.io.FileNotFoundException: No such file or directory {path}")
    return place


def writable(path: str) -> str:
    place = local(path)
    os.makedirs(os.path.dirname(place), exist_ok=True)
    return place


def replaceable(place: str) -> str:
    if os.path.isfile(place):
        set_aside(place)
    return place


def copy_file(source: str, target: str) -> None:
    import shutil

    if os.path.isdir(target):
        target = os.path.join(target, os.path.basename(source))
    if os.path.exists(target) and os.path.samefile(source, target):
        raise OSError(f"cannot copy {source} onto itself")
    shutil.copy(source, replaceable(target))


def as_url(path: str) -> str:
    has_scheme = ":" in path.split("/")[0]
    return path if has_scheme else "dbfs:/" + path.lstrip("/")


def file_info(place: str, url: str) -> FileInfo:
    status = os.stat(place)
    name = os.path.basename(place)
    milliseconds = int(status.st_mtime * 1000)
    if os.path.isdir(place):
        return FileInfo(path=url + "/", name=name + "/", size=0, modificationTime=milliseconds)
    return FileInfo(path=url, name=name, size=status.st_size, modificationTime=milliseconds)


class FileSystem(WithHelp):
    def ls(self, path: str) -> list[FileInfo]:
        place = existing(path)
        url = as_url(path).rstrip("/")
        if os.path.isfile(place):
            return [file_info(place, url)]
        return [file_info(os.path.join(place, name), f"{url}/{name}") for name in sorted(os.listdir(place))]

    def head(self, file: str, max_bytes: int = 65536, maxBytes: int | None = None) -> str:
        with open(existing(file), "rb") as opened:
            return opened.read(maxBytes or max_bytes).decode(errors="replace")

    def put(self, file: str, contents: str, overwrite: bool = False) -> bool:
        if os.path.exists(local(file)) and not overwrite:
            raise FileExistsError(f"{file} already exists; pass overwrite=True to replace it")
        with open(replaceable(writable(file)), "wb") as opened:
            opened.write(contents.encode())
        return True

    def mkdirs(self, dir: str) -> bool:
        os.makedirs(local(dir), exist_ok=True)
        return True

    def cp(self, source: str, dest: str, recurse: bool = False) -> bool:
        import shutil

        place = existing(source)
        if not os.path.isdir(place):
            if dest.endswith("/"):
                dest += os.path.basename(place)
            copy_file(place, writable(dest))
            return True
        if not recurse:
            raise IsADirectoryError(f"{source} is a folder; pass recurse=True")
        if is_under(local(dest), place):
            raise OSError(f"cannot copy {source} into itself")
        shutil.copytree(place, writable(dest), dirs_exist_ok=True, copy_function=copy_file)
        return True

    def mv(self, source: str, dest: str, recurse: bool = False) -> bool:
        self.cp(source, dest, recurse)
        return self.rm(source, recurse)

    def rm(self, dir: str, recurse: bool = False) -> bool:
        import shutil

        place = local(dir)
        if not os.path.lexists(place):
            return False
        is_folder = os.path.isdir(place) and not os.path.islink(place)
        if is_folder and os.listdir(place) and not recurse:
            raise OSError(f"{dir} is not empty; pass recurse=True")
        if set_aside(place):
            return True
        if is_folder:
            shutil.rmtree(place)
        else:
            os.remove(place)
        return True

    def mount(self, *_: object, **__: object) -> bool:
        raise NotImplementedError("`dbutils.fs.mount` cannot run locally; give the mount's folder under `[samples]`")

    def refreshMounts(self) -> bool:
        return True

    def mounts(self) -> list[object]:
        return []
