"""What the benchmarks share: running askbook, and comparing it with a peer by turns."""

import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
ASKBOOK = os.environ.get("ASKBOOK", str(ROOT / "target/release/askbook"))
THREADS = os.cpu_count() or 1
ROUNDS = 5

Argument = str | int | Path


@dataclass
class Run:
    json: Any
    seconds: float
    megabytes: float
    processor_seconds: float


def run(*command: Argument) -> Run:
    """Run a program that prints JSON, with its wall time and its peak resident memory.

    GNU time does the measuring, since a child of this process would start with its peak.
    """
    with tempfile.NamedTemporaryFile("r") as peak:
        started = time.perf_counter()
        timed = ["time", "--format", "%M %U %S", "--output", peak.name, *map(str, command)]
        done = subprocess.run(timed, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - started
        if done.returncode:
            sys.exit(done.stderr)
        kibibytes, user, system = map(float, peak.read().split())
        return Run(json.loads(done.stdout), seconds, kibibytes * 1024 / 1e6, user + system)


def askbook(*arguments: Argument) -> Run:
    return run(ASKBOOK, *arguments, "--json")


@cache
def probe() -> str:
    """Build benches/probe.rs, unless PROBE names a built one."""
    if built := os.environ.get("PROBE"):
        return built
    build = [
        "cargo",
        "build",
        "--release",
        "--features",
        "probe",
        "--bench",
        "probe",
        "--message-format",
        "json",
    ]
    lines = subprocess.check_output(build, cwd=ROOT).splitlines()
    artefacts = [json.loads(line).get("executable") for line in lines]
    return next(str(path) for path in artefacts if path and "probe" in Path(path).name)


def questions_in(*files: Path) -> list[str]:
    rows = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    return [row.get("question") or row["text"] for row in rows]


def by_turns(measure: Callable[[], dict[str, float]], count: int = ROUNDS) -> dict[str, float]:
    """Print the median and range of each figure. `measure` runs both sides once."""
    rounds = [measure() for _ in range(count)]
    medians = {}
    for name in rounds[0]:
        values = [figures[name] for figures in rounds]
        medians[name] = median(values)
        print(f"  {name:44} {median(values):9.3f}  ({min(values):.3f} to {max(values):.3f})")
    return medians


@dataclass
class Server:
    address: str
    pid: int

    def post(self, route: str, body: dict[str, Any]) -> Any:
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(self.address + route, json.dumps(body).encode(), headers)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(request) as reply:
            return json.load(reply)


@contextmanager
def serving(*options: Argument) -> Iterator[Server]:
    command = [ASKBOOK, "serve", "--port", "0", *map(str, options)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        address = next(word for word in process.stdout.readline().split() if "://" in word)
        try:
            server = Server(address, process.pid)
            server.post("api/search", {"query": "ready"})
            yield server
        finally:
            process.terminate()


def seconds_of(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started
