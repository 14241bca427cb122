"""How indexing grows with a folder of Markdown, what a look for edits costs, and what kills do."""

import argparse
import contextlib
import random
import re
import sqlite3
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

from harness import ASKBOOK, askbook

COPIES = 10
FILES = 2500
KILLS = 50


def growth(docs: Path, folder: Path) -> None:
    """Each copy has its own title and headings, so that no passage finds an earlier vector."""
    for copy in range(COPIES):
        for page in docs.rglob("*.md"):
            target = folder / "copies" / str(copy) / page.relative_to(docs)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(re.sub(r"(?m)^(title: \"?|#+ )", rf"\g<1>{copy} ", page.read_text()))
    # One thread's processor time is hardly moved by whatever else the machine does.
    one, ten = (
        askbook("index", "--docs", folder / docs, "--index", folder / index, "--threads", 1)
        for docs, index in [("copies/0", "one.db"), ("copies", "ten.db")]
    )
    for name, done in [("one copy", one), (f"{COPIES} copies", ten)]:
        embedded = f"{done.json['embedded']} of {done.json['passages']} passages embedded"
        print(f"{name}: {embedded}, {done.processor_seconds:.1f} s, {done.megabytes:.0f} MB")


def freshness(_: Path, folder: Path) -> None:
    """A whole run of `index` with nothing to do, so starting the program counts too."""
    for number in range(FILES):
        page = folder / "many" / str(number % 100) / f"{number}.md"
        page.parent.mkdir(parents=True, exist_ok=True)
        page.write_text(f"Room {number} has a desk.")
    # Files changed in the last two seconds are read again, whatever their metadata says.
    time.sleep(3)
    runs = [
        askbook("index", "--docs", folder / "many", "--index", folder / "many.db")
        for _ in range(12)
    ]
    print(f"nothing changed in {FILES} files: {1000 * median(run.seconds for run in runs):.1f} ms")


def contents(index: Path) -> list[list[Any]]:
    queries = [
        (
            "SELECT path, p.id, first, last, p.digest, vector FROM passages p"
            " JOIN files ON files.id = file LEFT JOIN vectors USING (key)"
        ),
        "SELECT path, number, text FROM sentences JOIN files ON files.id = file",
        "SELECT * FROM words",
        "PRAGMA integrity_check",
    ]
    with contextlib.closing(sqlite3.connect(index)) as connection:
        return [sorted(connection.execute(query)) for query in queries]


def kills(docs: Path, folder: Path) -> None:
    clean = askbook("index", "--docs", docs, "--index", folder / "clean.db")
    moments, killed, same = random.Random(1), 0, 0
    while killed < KILLS:
        index = folder / "killed.db"
        command = [ASKBOOK, "index", "--docs", str(docs), "--index", str(index)]
        try:
            moment = moments.uniform(0, clean.seconds)
            subprocess.run(command, timeout=moment, capture_output=True, check=True)
        except subprocess.TimeoutExpired:
            askbook("index", "--docs", docs, "--index", index)
            killed += 1
            same += contents(index) == contents(folder / "clean.db")
        index.unlink()
    print(
        f"{same} of {KILLS} killed runs ended with the {clean.json['passages']} passages of a clean one"
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (growth, freshness, kills)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("docs", type=Path, nargs="?", help="for growth and kills")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        parts[given.part](given.docs, Path(scratch))
