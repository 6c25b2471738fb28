"""Spark tasks, with their environments cached, beside plain PySpark."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from measure import Figure, shown, side_by_side

from engine import chain, write_bundle

LAKEHOUSE = Path(__file__).resolve().parent.parent / "fixtures/lakehouse"
PLAIN = """\
from pyspark.sql import SparkSession
SparkSession.builder.master("local[*]").config("spark.ui.enabled", "false").getOrCreate().sql("SELECT 1").collect()
"""
FRESH = """\
import os, sys
from pyspark.sql import SparkSession
SparkSession.builder.remote(sys.argv[1]).getOrCreate().sql("SELECT 1").collect()
os._exit(0)
"""
SERVER = """\
import sys
from pysail.spark import SparkConnectServer
server = SparkConnectServer("127.0.0.1", 0)
server.start()
print(server.listening_address[1], flush=True)
sys.stdin.read()
"""
FURTHER_TASKS = 20


def whole_job(scratch: Path) -> Figure:
    folder = Path(shutil.copytree(LAKEHOUSE, scratch / "lakehouse"))
    (folder / "plain.py").write_text(PLAIN)
    job = ["bundle", "run", "everything", "--only", "+each_customer,export"]
    ours, peer = side_by_side(folder, 3, job, [sys.executable, "plain.py"])
    detail = f"{shown(ours)}; local `pyspark` answering `SELECT 1` {shown(peer)}"
    name = "A pipeline and five Spark tasks"
    return Figure(name, detail, ours.seconds / peer.seconds, " times as long", at_most=0.5)


def further_task(scratch: Path) -> Figure:
    task = {"notebook_task": {"notebook_path": "query.py"}}
    folder = write_bundle(scratch / "further", {"one": chain(1, task), "many": chain(1 + FURTHER_TASKS, task)})
    (folder / "query.py").write_text('# Databricks notebook source\nspark.sql("SELECT 1").collect()\n')
    (folder / "fresh.py").write_text(FRESH)
    (folder / "server.py").write_text(SERVER)
    sail = str(Path(sys.prefix, "sail/bin/python"))
    with subprocess.Popen(
        [sail, "server.py"], cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as server:
        assert server.stdout
        fresh = [sail, "fresh.py", f"sc://127.0.0.1:{json.loads(server.stdout.readline())}"]
        many, one, peer = side_by_side(folder, 5, ["bundle", "run", "many"], ["bundle", "run", "one"], fresh)
        server.kill()
    each = (many.seconds - one.seconds) / FURTHER_TASKS
    detail = f"{each * 1000:.3g} ms; a fresh Python making the same query {shown(peer)}"
    return Figure("Each further Spark task", detail, each / peer.seconds, " times as long", at_most=0.25)


def figures(scratch: Path) -> Iterator[Figure]:
    yield whole_job(scratch)
    yield further_task(scratch)
