"""The ways to ask against each other, and the server under more clients than it can take."""

import argparse
import json
import random
import re
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any
from urllib.error import HTTPError

from harness import ASKBOOK, Server, askbook, by_turns, questions_in, seconds_of, serving

CLIENTS = 32
SECONDS = 120
# The first so many questions of the set are used.
QUESTIONS = 16


def uncached(question: str) -> dict[str, str]:
    """The server keeps answers by the question as it was typed."""
    return {"question": question + "".join(random.choices(" \t", k=24))}


def overheads(options: list[str], questions: list[str], server: Server) -> None:
    command = [ASKBOOK, "ask", "--json", *options]
    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=quiet, text=True) as talk:

        def converse(question: str) -> Any:
            assert talk.stdin and talk.stdout
            print(question, "/new", sep="\n", file=talk.stdin, flush=True)
            return json.loads(talk.stdout.readline())

        # The costliest start is one that loads every model.
        worded = next(question for question in questions if converse(question)["model"])

        def measure() -> dict[str, float]:
            ratios = [
                seconds_of(server.post, "api/ask", uncached(question))
                / seconds_of(converse, question)
                for question in questions
            ]
            once = askbook("ask", worded, *options)
            return {
                "HTTP, ratio to the terminal": median(ratios),
                "one-shot ask, extra seconds": once.seconds - seconds_of(converse, worded),
                "one-shot ask, peak MB": once.megabytes,
            }

        by_turns(measure)


def crowd(questions: list[str], server: Server) -> None:
    def ask(question: str) -> Any:
        return server.post("api/ask", uncached(question)) | {"seconds": None, "question": None}

    alone, end = {question: ask(question) for question in questions}, time.monotonic() + SECONDS

    def client(seed: int) -> Counter[str]:
        choices, seen = random.Random(seed), Counter[str]()
        while time.monotonic() < end:
            question = choices.choice(questions)
            try:
                seen["same answer" if ask(question) == alone[question] else "other answer"] += 1
            except HTTPError as error:
                seen[str(error.code)] += 1
                time.sleep(float(error.headers.get("Retry-After", 0)))
        return seen

    with ThreadPoolExecutor(CLIENTS) as pool:
        outcomes, megabytes = pool.map(client, range(CLIENTS)), []
        while time.monotonic() < end:
            time.sleep(SECONDS / 6)
            status = Path(f"/proc/{server.pid}/status").read_text()
            megabytes.append(int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) * 1024 // 10**6)
    print(f"  {CLIENTS} clients: {dict(sum(outcomes, Counter[str]()))}; resident MB {megabytes}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to askbook.")
    parser.add_argument("questions", type=Path)
    parser.add_argument("--crowd", action="store_true")
    given, passed_on = parser.parse_known_args()
    asked = questions_in(given.questions)[:QUESTIONS]
    with serving(*passed_on) as running:
        if given.crowd:
            crowd(asked, running)
        else:
            overheads(passed_on, asked, running)
