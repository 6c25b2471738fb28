"""`plan` and `deploy`, against the tests' workspace server and on the embedded engine."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch
from urllib.request import urlopen

from measure import Figure, free_port, listening, once, shown, side_by_side
from validate import ROOT, write_bundle

SERVER = Path(__file__).resolve().parent.parent / "tests/servers/workspace.py"
LATENCY = 0.05


def remote(folder: Path) -> Iterator[Figure]:
    port = free_port()
    credentials = {"DATABRICKS_HOST": f"http://127.0.0.1:{port}", "DATABRICKS_TOKEN": "good-token"}

    def requests() -> list[str]:
        controls = json.dumps({"latency": LATENCY, "clear_log": True}).encode()
        with urlopen(f"http://127.0.0.1:{port}/test", controls) as answer:
            return list(json.load(answer)["log"])

    write_bundle(folder, 200, 4)
    # Development mode would take no lock.
    (folder / "databricks.yml").write_text(ROOT.replace("    mode: development\n", ""))
    with listening([sys.executable, str(SERVER), str(port)], folder, port), patch.dict(os.environ, credentials):
        requests()
        first = once(["bundle", "deploy"], folder)
        count = len(requests())
        once(["bundle", "deploy"], folder)
        writes = [line for line in requests() if not line.startswith("GET")]
    detail = f"{shown(first)}; its {count} requests of 50 ms add up to {count * LATENCY:.3g} s"
    yield Figure("A first deploy of 200 jobs", detail, count * LATENCY / first.seconds, " times faster", at_least=8)
    yield Figure("A deploy with no change", "taking and releasing the lock", len(writes), " writes", at_most=2)


def local(folder: Path) -> Figure:
    write_bundle(folder, 1000, 20)
    subprocess.run(["bundle", "deploy", "--local", "--quiet"], cwd=folder, stdout=subprocess.DEVNULL, check=True)
    plan, check = side_by_side(folder, 5, ["bundle", "plan", "--local", "--exit-code"], ["bundle", "validate"])
    name, detail = "A local plan of 1,000 jobs with no change", f"{shown(plan)}; `validate` {shown(check)}"
    return Figure(name, detail, plan.seconds / check.seconds, " times as long", at_most=3)


def figures(scratch: Path) -> Iterator[Figure]:
    yield from remote(scratch / "remote")
    yield local(scratch / "local")
