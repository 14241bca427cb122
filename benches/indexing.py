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
KILLS = 1000
TINY_EMBEDDER = Path(__file__).parent.parent / "tests/fixtures/tiny-labse"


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


def kills(_: Path, folder: Path) -> None:
    """An update with an edit, a deletion, a rename and a large new file, killed at any moment."""
    docs, index = folder / "docs", folder / "killed.db"
    docs.mkdir()
    options = ["--docs", str(docs), "--index", str(index), "--embedder", str(TINY_EMBEDDER)]
    options += ["--threads", "1"]
    for name in ["edited", "deleted", "renamed", "kept"]:
        (docs / f"{name}.md").write_text(f"# Rooms\nThe {name} room has a desk.")
    askbook("index", *options)
    before = index.read_bytes()
    (docs / "edited.md").write_text("# Rooms\nThe room has two desks.")
    (docs / "deleted.md").unlink()
    (docs / "renamed.md").rename(docs / "moved.md")
    (docs / "large.md").write_text("".join(f"# Room {at}\nIt has a desk.\n" for at in range(130)))
    seconds = askbook("index", *options).seconds
    index.unlink()
    askbook("index", *options)
    clean = contents(index)

    moments, killed, same, partial = random.Random(1), 0, 0, 0
    while killed < KILLS:
        index.write_bytes(before)
        try:
            moment = moments.uniform(0, seconds)
            command = [ASKBOOK, "index", *options]
            subprocess.run(command, timeout=moment, capture_output=True, check=True)
        except subprocess.TimeoutExpired:
            killed += 1
            partial += index.read_bytes() != before
            askbook("index", *options)
            same += contents(index) == clean
    print(f"{same} of {KILLS} killed runs ended as a clean one; {partial} had begun to write")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (growth, freshness, kills)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("docs", type=Path, nargs="?", help="for growth")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        parts[given.part](given.docs, Path(scratch))
