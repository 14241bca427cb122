"""A running `askbook serve`, and what every browser test does with its pages.

`.ci/run` installs what these tests need and runs them. ASKBOOK names the binary, CHROMIUM the
browser and NGINX the proxy. If SCREENSHOTS names a folder, every screen is saved there.
"""

import json
import os
import subprocess
import threading
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from playwright.sync_api import Locator, Page, expect

ASKBOOK = os.environ.get("ASKBOOK", "target/release/askbook")
AXE = Path("target/npm/node_modules/axe-core/axe.min.js")
TOKEN = "sesame"
SECRET = "keeper's+own&secret"
# The browser takes this name for loopback, though not for a secure origin.
HOST = "handbook.test"
LEAVE = "How many days of leave do staff get?"
TWO_SENTENCES = "Staff get 26 days of leave. To book leave, check the calendar."
HOSTILE = "<script>document.title='run'</script><img src=x onerror=alert(1)>"
# For a server's start. A first run also downloads the models.
START_SECONDS = 300

DOCUMENTS = {
    "leave.md": (
        "# Leave\nPlan ahead. Staff get 26 days of leave.\n## Booking\nTo book leave:\n"
        "1. Check the [calendar](https://example.org/calendar).\n   - Mind the busy weeks.\n"
        "2. Tell your lead.\n## Soup\nSoup is at noon.\n"
    ),
    "door.txt": f"The door code is {HOSTILE} 4417.\n",
    "par\nking\u202e.txt": "The parking fee is \u202e12 euros.\n",
    "old.doc": "x",
    "closures.md": (
        "# Closures\n| Closure | Date |\n|---|---|\n| Spring | 3 May |\n| Harvest | 2 October |\n"
    ),
}


def write_documents(folder: Path, documents: dict[str, str]) -> list[str]:
    """Gives the options that name them and their index."""
    (folder / "docs").mkdir(exist_ok=True)
    for name, text in documents.items():
        (folder / "docs" / name).write_text(text, "utf-8")
    return ["--docs", str(folder / "docs"), "--index", str(folder / "index.db")]


@contextmanager
def serving(*options: str, port: int = 0) -> Iterator[str]:
    """Gives the server's address once it answers."""
    command = [ASKBOOK, "serve", "--port", str(port), "--contact", "the front desk", *options]
    environment = {**os.environ, "ASKBOOK_TOKEN": TOKEN, "ASKBOOK_REVIEW_TOKEN": SECRET}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        deadline = threading.Timer(START_SECONDS, server.kill)
        deadline.start()
        try:
            assert server.stdout
            address = next(word for word in server.stdout.readline().split() if "://" in word)
            # This waits in the queue until the index is built.
            post(address, "documents", {})
            deadline.cancel()
            yield address
        finally:
            deadline.cancel()
            server.terminate()
            try:
                server.wait(20)
            finally:
                server.kill()
    assert server.returncode == 0


@contextmanager
def scripted_judge(reply: str, may_finish: threading.Event) -> Iterator[list[str]]:
    """Gives the options for a judge that agrees with every excerpt and writes `reply`.

    It holds back its last word until `may_finish` is set.
    """

    class Judge(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            *start, last = ["Yes."] if request.get("logprobs") else reply.split(" ")
            with suppress(ConnectionError):
                for word in start:
                    self.send({"delta": {"content": f"{word} "}})
                if start:
                    may_finish.wait(START_SECONDS)
                self.send({"delta": {"content": last}, "finish_reason": "stop"})
                self.wfile.write(b"data: [DONE]\n\n")

        def send(self, choice: dict[str, Any]) -> None:
            self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Judge) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield ["--judge-url", f"http://127.0.0.1:{server.server_port}/v1", "--judge", "script"]
        finally:
            may_finish.set()
            server.shutdown()


def post(address: str, route: str, body: dict[str, Any]) -> Any:
    headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
    request = urllib.request.Request(f"{address}api/{route}", json.dumps(body).encode(), headers)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(request, timeout=START_SECONDS) as reply:
        return json.load(reply)


def enter(page: Page, address: str) -> None:
    page.goto(f"{address}#token={TOKEN}")
    expect(page.get_by_placeholder("Ask a question")).to_be_visible()


def ask(page: Page, question: str) -> Locator:
    """Gives the question's turn, once it has an answer or an error."""
    turn = page.locator("article").nth(page.locator("article").count())
    page.get_by_placeholder("Ask a question").fill(question)
    page.keyboard.press("Enter")
    expect(turn.locator(".card:not(.waiting)").first).to_be_visible()
    return turn


def clipboard(page: Page) -> str:
    return str(page.evaluate("navigator.clipboard.readText()"))


def check_screen(page: Page, name: str) -> None:
    """Nothing scrolls sideways, and axe-core finds nothing serious, in the dark or the light."""
    assert page.viewport_size
    width = page.viewport_size["width"]
    assert page.evaluate("document.documentElement.scrollWidth") <= width, name
    if page.evaluate("typeof axe") == "undefined":
        page.evaluate(AXE.read_text("utf-8"))
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name}-{width}-{scheme}.png"))
        found = page.evaluate("axe.run({preload: false, resultTypes: ['violations']})")
        serious = [
            (violation["id"], [node["html"] for node in violation["nodes"]])
            for violation in found["violations"]
            if violation["impact"] in ("serious", "critical")
        ]
        assert found["passes"] and not serious, (name, scheme, serious)
