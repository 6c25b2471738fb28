"""`bundle serve` on loopback."""

import json
import os
import socket
import sqlite3
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from measure import Figure, cpu_share, free_port, listening, once

from engine import TRUE

TOKEN, RUNS, CLIENTS = "bench", 3000, 4


class Client:
    """Speaks HTTP itself, since `http.client` would take as much of the two cores as the server does."""

    def __init__(self, port: int) -> None:
        self.stream = socket.create_connection(("127.0.0.1", port)).makefile("rwb")

    def call(self, path: str, body: Any = None) -> bytes:
        method, content = ("POST", json.dumps(body)) if body else ("GET", "")
        headers = f"host: localhost\r\nauthorization: Bearer {TOKEN}\r\ncontent-length: {len(content)}"
        self.stream.write(f"{method} {path} HTTP/1.1\r\n{headers}\r\n\r\n{content}".encode())
        self.stream.flush()
        status, *lines = iter(self.stream.readline, b"\r\n")
        answer = self.stream.read(next(int(it.split()[1]) for it in lines if it.startswith(b"content-length")))
        assert b" 200 " in status, answer
        return answer

    def api(self, action: str, body: Any = None) -> Any:
        return json.loads(self.call(f"/api/2.2/jobs/{action}", body))

    def wait_for_runs(self) -> None:
        while self.api("runs/list?active_only=true&limit=1"):
            time.sleep(0.005)


@contextmanager
def serving(folder: Path, jobs: int, settings: dict[str, Any]) -> Iterator[tuple[int, int, int]]:
    """Yields the process id, the port and the id of one job."""
    folder.mkdir()
    job = {"tasks": [{"task_key": "t", **TRUE}], **settings}
    resources = {"jobs": {f"j{n}": {"name": f"j{n}", **job} for n in range(jobs)}}
    (folder / "databricks.yml").write_text(json.dumps({"bundle": {"name": "bench"}, "resources": resources}))
    once(["bundle", "deploy", "--local"], folder)
    os.environ["BUNDLE_SERVER_TOKEN"], port = TOKEN, free_port()
    with listening(["bundle", "serve", "--port", str(port)], folder, port) as pid:
        yield pid, port, Client(port).api("list?name=j0")["jobs"][0]["job_id"]


def throughput(folder: Path) -> Figure:
    def start_runs(client: Client) -> None:
        for _ in range(RUNS // CLIENTS):
            client.api("run-now", {"job_id": job})

    rates, floors = [], []
    with serving(folder, 1, {"max_concurrent_runs": 1000}) as (_, port, job), ThreadPoolExecutor(CLIENTS) as pool:
        for _ in range(3):
            start = time.perf_counter()
            list(pool.map(start_runs, [Client(port) for _ in range(CLIENTS)]))
            Client(port).wait_for_runs()
            rates.append(RUNS / (time.perf_counter() - start))
            floors.append(RUNS / once(["sh", "-c", f"for n in $(seq {RUNS}); do /bin/true; done"], folder).seconds)
    rate, floor = statistics.median(rates), statistics.median(floors)
    detail = f"{rate:.0f} a second; a shell loop spawns `true` {floor:.0f} times a second"
    return Figure("One-task runs, accepted and finished", detail, rate / floor, " of the rate", at_least=0.2)


def idle(folder: Path) -> Figure:
    schedule = {"quartz_cron_expression": "0 0 6 1 1 ?", "timezone_id": "UTC"}
    with serving(folder, 1000, {"schedule": schedule}) as (pid, port, _):
        Client(port).call("/")
        return Figure("1,000 scheduled jobs", "idle CPU", cpu_share(pid, 10) * 100, "%", at_most=1)


def copy_first_run(folder: Path, total: int) -> None:
    """Making them all through the API would take minutes."""
    ids = f"WITH n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < {total})"
    fields = (
        "target, job, name, logical_time + i, queue_time + i, parent_attempt, owner, is_queued, 0, outcome, end_time"
    )
    attempt = "i * 10000000 + 1, json_set(record, '$.id', i * 10000000 + 1)"
    with closing(sqlite3.connect(folder / ".databricks/local/state.db")) as database:
        database.executescript(f"""
            {ids} INSERT INTO runs SELECT i, {fields}, record FROM n, runs WHERE id = 1;
            {ids} INSERT INTO plans SELECT i, plan, original FROM n, plans WHERE run_id = 1;
            {ids} INSERT INTO attempts SELECT {attempt} FROM n, attempts WHERE id = 10000001;
        """)


def history(scratch: Path) -> Figure:
    with serving(scratch / "short", 50, {}) as short, serving(scratch / "long", 50, {}) as long:
        clients = []
        for name, (_, port, job), total in [("short", short, 1000), ("long", long, 100_000)]:
            clients.append((client := Client(port), job))
            client.api("run-now", {"job_id": job})
            client.wait_for_runs()
            copy_first_run(scratch / name, total)
        listing = "/api/2.2/jobs/runs/list"
        filters = ["", "?job_id={}", "?job_id={}&active_only=true", "?page_token=500", "?run_type=SUBMIT_RUN"]
        paths = ["/", "/runs", "/runs?only=failed", "/jobs/{}", "/runs/500", *(listing + it for it in filters)]

        def seconds(client: Client, path: str) -> float:
            start = time.perf_counter()
            client.call(path)
            return time.perf_counter() - start

        medians = {}
        for path in paths:
            samples = [[seconds(client, path.format(job)) for client, job in clients] for _ in range(51)]
            medians[path] = [statistics.median(column) for column in zip(*samples)]
    few, many = max(medians.values(), key=lambda pair: pair[1] / pair[0])
    detail = f"the worst of {len(paths)}: {many * 1000:.2g} ms; with 1,000 runs {few * 1000:.2g} ms"
    return Figure("Lists and pages with 100,000 runs", detail, many / few, " times as long", at_most=2)


def figures(scratch: Path) -> Iterator[Figure]:
    yield throughput(scratch / "throughput")
    yield idle(scratch / "idle")
    yield history(scratch)
