"""One browser for all of the tests, and a page of it on a desktop and on a phone."""

import os
import re
from collections.abc import Iterator
from typing import Any

import pytest
from driving import HOST
from playwright.sync_api import Browser, Error, Page, expect, sync_playwright

SCREENS: dict[str, dict[str, Any]] = {
    "desktop": {"viewport": {"width": 1100, "height": 800}},
    "phone": {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True},
}
WAIT_MILLISECONDS = 30_000


# For a module only: while Playwright runs, no other asyncio loop can, and MCP's client needs one.
@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    expect.set_options(timeout=WAIT_MILLISECONDS)
    flags = [f"--host-resolver-rules=MAP {HOST} 127.0.0.1", "--no-proxy-server"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=os.environ.get("CHROMIUM"), args=flags)


@pytest.fixture(params=SCREENS)
def page(browser: Browser, request: pytest.FixtureRequest) -> Iterator[Page]:
    """Its test fails if a script throws, or if the page asks anything of another host."""
    context = browser.new_context(
        **SCREENS[request.param],
        permissions=["clipboard-read", "clipboard-write"],
        ignore_https_errors=True,
    )
    context.set_default_timeout(WAIT_MILLISECONDS)
    errors: list[Error] = []
    hosts: set[str] = set()
    context.on("weberror", lambda thrown: errors.append(thrown.error))
    # The browser's PDF viewer has addresses of its own, which are not of the web.
    context.on("request", lambda sent: hosts.update(re.findall(r"^https?://([^/:]+)", sent.url)))
    yield context.new_page()
    context.close()
    assert not errors
    assert hosts <= {"127.0.0.1", HOST}
