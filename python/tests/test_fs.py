import os

import pytest

from bundle_runtime.dbutils.fs import FileSystem


@pytest.fixture
def fs(data):
    fs = FileSystem()
    fs.put("/in/a.txt", "hello")
    return fs


def test_head_reads_the_first_bytes(fs):
    assert fs.head("dbfs:/in/a.txt", 4) == "hell"


def test_put_replaces_only_when_told_to(fs):
    with pytest.raises(FileExistsError, match="pass overwrite=True"):
        fs.put("/in/a.txt", "new")
    fs.put("/in/a.txt", "new", overwrite=True)
    assert fs.head("/in/a.txt") == "new"


def test_ls_gives_urls_and_marks_folders(fs):
    fs.mkdirs("/in/b")
    assert [info[:3] for info in fs.ls("/in/")] == [("dbfs:/in/a.txt", "a.txt", 5), ("dbfs:/in/b/", "b/", 0)]


def test_ls_of_a_file_is_that_file(fs):
    [info] = fs.ls("/in/a.txt")
    assert info.isFile()


def test_a_missing_path_has_javas_name_in_its_error(fs):
    with pytest.raises(FileNotFoundError, match="java.io.FileNotFoundException"):
        fs.ls("/nowhere")


def test_cp_into_a_folder_keeps_the_name(fs):
    fs.cp("/in/a.txt", "/out/")
    assert fs.head("/out/a.txt") == "hello"


def test_cp_of_a_folder_needs_recurse(fs):
    with pytest.raises(IsADirectoryError, match="pass recurse=True"):
        fs.cp("/in", "/out")


def test_a_folder_is_not_copied_into_itself(fs):
    with pytest.raises(OSError, match="cannot copy /in into itself"):
        fs.cp("/in", "/in/again", recurse=True)


def test_mv_leaves_no_source(fs):
    assert fs.mv("/in", "/out", recurse=True)
    assert [info.name for info in fs.ls("/")] == ["out/"]


def test_rm_of_a_full_folder_needs_recurse(fs):
    with pytest.raises(OSError, match="/in is not empty"):
        fs.rm("/in")


def test_rm_of_nothing_is_false(fs):
    assert fs.rm("/nowhere") is False


@pytest.mark.parametrize("call", ["rm('{own}')", "mv('{own}', '/out')", "put('{own}', '', True)", "cp('/a', '{own}')"])
def test_a_file_of_the_bundle_is_kept(engine, root, call):
    engine.write("own.csv", "uncommitted")
    task = engine.notebook("dbutils.fs.put('/a', '')", "dbutils.fs." + call.format(own=f"file:{root}/own.csv"))
    assert "own.csv was in the bundle" in task.log
    assert [kept.read_text() for kept in root.glob(".databricks/removed/*/own.csv")] == ["uncommitted"]


@pytest.mark.parametrize(
    "call",
    [
        "os.remove(own)",
        "pathlib.Path(own).write_text('')",
        "open(file=own, mode='wb').close()",
        "os.close(os.open(own, os.O_WRONLY | os.O_TRUNC))",
        "os.replace(own, '/Workspace/Shared/own.csv')",
        "shutil.copy('/dbfs/a', own)",
        "shutil.rmtree(os.path.dirname(own))",
        "for entry in os.scandir(os.path.dirname(own)): os.remove(entry)",
        "os.chdir(os.path.dirname(own)); os.remove('own.csv')",
        "open(own.removeprefix('/Workspace'), 'w').close()",
        "for _ in range(3): open(own, 'w').close()",
    ],
)
def test_a_file_that_python_loses_through_the_workspace_is_kept(engine, root, call):
    (root / "data files").mkdir()
    engine.write("data files/own.csv", "uncommitted")
    os.utime(root / "data files/own.csv", (0, 0))
    start = f"import os, pathlib, shutil\nown = '/Workspace{root}/data files/own.csv'\ndbutils.fs.put('/a', '')"
    assert "was in the bundle" in engine.notebook(start, call).log
    assert [kept.read_text() for kept in root.glob(".databricks/removed/**/own.csv")] == ["uncommitted"]


def test_a_tasks_own_scratch_file_is_not_kept(engine, root):
    task = engine.notebook("import os\nopen('scratch', 'w').close()\nos.remove('scratch')")
    assert task.log == ""


def test_the_bundles_folder_is_not_removed(engine, root):
    assert "is the bundle's own folder" in engine.notebook(f"dbutils.fs.rm('file:{root}/', True)").error
