"""How indexing grows, what an edit or a look for one costs, and what kills do."""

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

from harness import ASKBOOK, askbook, serving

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


def table(rows: range) -> str:
    lines = (f"Room {row},Floor {row % 9},Booked by team {row * 7 % 101}\n" for row in rows)
    return "Room,Floor,Use\n" + "".join(lines)


def large_file(_: Path, folder: Path) -> None:
    """One large table: a row is added at its top, and a run is killed three quarters through."""
    docs = folder / "docs"
    docs.mkdir()
    options = ["index", "--docs", str(docs), "--index"]
    (docs / "rooms.csv").write_text(table(range(1, 2001)))
    askbook(*options, folder / "edited.db")
    (docs / "rooms.csv").write_text(table(range(2001)))
    embedded = askbook(*options, folder / "edited.db").json["embedded"]
    print(f"a row above 2,000 others: {embedded} passages embedded")

    (docs / "rooms.csv").write_text(table(range(50_000)))
    clean = askbook(*options, folder / "clean.db")
    with contextlib.suppress(subprocess.TimeoutExpired):
        command = [ASKBOOK, *options, str(folder / "killed.db")]
        subprocess.run(command, timeout=0.75 * clean.seconds, capture_output=True, check=True)
    left = askbook(*options, folder / "killed.db").json["embedded"] / clean.json["embedded"]
    print(f"killed at 75% of {clean.seconds:.0f} s: the rerun embeds {left:.1%} of the passages")


def edits(_: Path, folder: Path) -> None:
    """How long `serve` takes to answer from a small edit while it indexes a large file."""
    docs, index = folder / "docs", folder / "served.db"
    docs.mkdir()
    (docs / "desks.md").write_text("The desk budget is 100 euros.")
    question = {"question": "What is the desk budget?"}
    with serving("--docs", docs, "--index", index) as server:
        server.post("api/ask", question)
        (docs / "rooms.csv").write_text(table(range(100_000)))
        waits = []
        for budget in range(200, 900, 100):
            time.sleep(1.3)
            (docs / "desks.md").write_text(f"The desk budget is {budget} euros.")
            edited = time.perf_counter()
            while str(budget) not in server.post("api/ask", question)["answer"]:
                time.sleep(0.05)
            waits.append(time.perf_counter() - edited)
        hits = server.post("api/search", {"query": "room"})["hits"]
        assert all("rooms" not in hit["path"] for hit in hits), "the large file was done too soon"
    print(f"an edit is answered in {median(waits):.1f} s, at most {max(waits):.1f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (growth, freshness, kills, large_file, edits)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("docs", type=Path, nargs="?", help="for growth")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        parts[given.part](given.docs, Path(scratch))
