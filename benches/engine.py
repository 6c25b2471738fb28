"""The engine, with all of its state durable, beside `make` and Dagster."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from measure import Figure, cpu_share, shown, side_by_side

TRUE = {"command_task": {"command": ["true"]}}
DAGSTER = """\
from dagster import In, Nothing, job, op

def make(number):
    return op(name=f"step_{number}", ins={"after": In(Nothing)})(lambda: None)

@job
def chain():
    last = make(0)()
    for number in range(1, 50):
        last = make(number)(last)

assert chain.execute_in_process().success
"""


def write_bundle(folder: Path, jobs: dict[str, list[dict[str, Any]]]) -> Path:
    folder.mkdir()
    resources = {"jobs": {key: {"tasks": tasks} for key, tasks in jobs.items()}}
    (folder / "databricks.yml").write_text(json.dumps({"bundle": {"name": "bench"}, "resources": resources}, indent=1))
    return folder


def chain(length: int, body: dict[str, Any]) -> list[dict[str, Any]]:
    return [{"task_key": f"t{n}", "depends_on": [{"task_key": f"t{n - 1}"}][:n], **body} for n in range(length)]


def commands(scratch: Path) -> Figure:
    folder = write_bundle(scratch / "commands", {"chain": chain(1000, TRUE)})
    rules = [f"t{n}: {f't{n - 1}' if n else ''}\n\ttrue\n" for n in reversed(range(1000))]
    (folder / "Makefile").write_text("".join(rules))
    ours, peer = side_by_side(folder, 7, ["bundle", "run", "chain"], ["make"])
    detail = f"{shown(ours)}; `make` {shown(peer)}"
    return Figure("A chain of 1,000 `true` commands", detail, ours.seconds / peer.seconds, " times as long", at_most=2)


def notebooks(scratch: Path) -> Figure:
    folder = write_bundle(scratch / "notebooks", {"chain": chain(50, {"notebook_task": {"notebook_path": "empty.py"}})})
    (folder / "empty.py").write_text("# Databricks notebook source\n")
    (folder / "peer.py").write_text(DAGSTER)
    ours, peer = side_by_side(folder, 7, ["bundle", "run", "chain"], ["python", "peer.py"])
    detail = f"{shown(ours)}; Dagster in process {shown(peer)}"
    return Figure("A chain of 50 empty notebooks", detail, peer.seconds / ours.seconds, " times faster", at_least=8)


def for_each(scratch: Path) -> Figure:
    def job(size: int) -> list[dict[str, Any]]:
        """Typed inputs hold only 5,000 characters, so the items come from a task value, as they would in earnest."""
        loop = {"inputs": "{{tasks.list.values.items}}", "concurrency": 8, "task": {"task_key": "item", **TRUE}}
        return [
            {"task_key": "list", "notebook_task": {"notebook_path": "list.py", "base_parameters": {"size": str(size)}}},
            {"task_key": "each", "depends_on": [{"task_key": "list"}], "for_each_task": loop},
        ]

    folder = write_bundle(scratch / "for_each", {"small": job(1000), "large": job(10_000)})
    code = "dbutils.jobs.taskValues.set('items', [0] * int(dbutils.widgets.get('size')))"
    (folder / "list.py").write_text(f"# Databricks notebook source\n{code}\n")
    large, small = side_by_side(folder, 3, ["bundle", "run", "large"], ["bundle", "run", "small"])
    detail = f"{shown(large)}; 1,000 items {shown(small)}"
    return Figure("A for-each over 10,000 items", detail, large.seconds / small.seconds, " times as long", at_most=12)


def sensors(scratch: Path) -> Iterator[Figure]:
    """A job holds 1,000 tasks, so one run starts ten such jobs. Reads `/proc`, so it needs Linux."""
    sensor = {"file": {"path": "never.csv"}, "mode": "reschedule", "poke_interval": 60}
    jobs = {f"j{job}": [{"task_key": f"s{n}", "sensor_task": sensor} for n in range(1000)] for job in range(10)}
    folder = write_bundle(
        scratch / "sensors",
        {**jobs, "all": [{"task_key": key, "run_job_task": {"trigger_dag_id": key}} for key in jobs]},
    )
    with subprocess.Popen(
        ["bundle", "run", "all"], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as process:
        assert process.stderr
        waiting = (line for line in process.stderr if b"next check in" in line)
        for _ in range(10_000):
            next(waiting)

        busy = cpu_share(process.pid, 10)
        peak = int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
        process.terminate()
        process.communicate()
    yield Figure("10,000 waiting sensors", "peak memory", peak, " MB", at_most=100)
    yield Figure("10,000 waiting sensors", "CPU between checks", busy * 100, "%", at_most=1)


def figures(scratch: Path) -> Iterator[Figure]:
    yield commands(scratch)
    yield notebooks(scratch)
    yield for_each(scratch)
    yield from sensors(scratch)
