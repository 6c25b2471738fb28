"""Times whole processes, and holds a figure against its target."""

import os
import socket
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Timing:
    seconds: float
    megabytes: float


@dataclass
class Figure:
    name: str
    detail: str
    value: float
    unit: str
    at_least: float = 0
    at_most: float = float("inf")

    @property
    def is_met(self) -> bool:
        return self.at_least <= self.value <= self.at_most

    def __str__(self) -> str:
        target = f"at least {self.at_least:g}" if self.at_least else f"at most {self.at_most:g}"
        verdict = "met" if self.is_met else "MISSED"
        return f"| {self.name} | {self.detail} | {self.value:.3g}{self.unit} | {target}{self.unit}: {verdict} |"


def once(command: list[str], folder: Path) -> Timing:
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    process.returncode = status
    if status:
        raise RuntimeError(f"`{' '.join(command[:4])}` failed in {folder}")
    return Timing(seconds, usage.ru_maxrss / 1024)


def side_by_side(folder: Path, rounds: int, *commands: list[str]) -> list[Timing]:
    """The median of each command, after one run to warm caches. They take turns, so that noise falls on all alike."""
    samples = [[once(command, folder) for command in commands] for _ in range(rounds + 1)][1:]
    return [
        Timing(statistics.median(it.seconds for it in column), max(it.megabytes for it in column))
        for column in zip(*samples)
    ]


def shown(timing: Timing) -> str:
    return f"{timing.seconds * 1000:.3g} ms" if timing.seconds < 1 else f"{timing.seconds:.3g} s"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def listening(command: list[str], folder: Path, port: int) -> Iterator[int]:
    """Starts a server, and yields its process id once it takes connections."""
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.02)
            yield server.pid
        finally:
            server.kill()


def cpu_share(pid: int, seconds: float) -> float:
    """How much of one core a process uses over the coming seconds. Reads `/proc`, so it needs Linux."""

    def used() -> float:
        return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")

    before = used()
    time.sleep(seconds)
    return (used() - before) / seconds
