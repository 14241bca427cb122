"""Drives askbook with a real browser and with OpenAI's and MCP's own clients.

`.ci/run` installs what this needs and runs it. ASKBOOK names the binary, and CHROMIUM the browser.
"""

import asyncio
import os
import subprocess
from pathlib import Path

import openai
import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client
from playwright.sync_api import expect, sync_playwright

ASKBOOK = os.environ.get("ASKBOOK", "target/release/askbook")
TOKEN = "sesame"
LEAVE = "How many days of leave do staff get?"
HOSTILE = "<script>document.title='run'</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    folder: Path = tmp_path_factory.mktemp("site")
    docs = folder / "docs"
    docs.mkdir()
    (docs / "leave.md").write_text(
        "# Leave\nPlan ahead. Staff get 26 days of leave.\n## Soup\nSoup is at noon.\n"
    )
    (docs / "door.txt").write_text(f"The door code is {HOSTILE} 4417.\n")
    (docs / "par\nking\u202e.txt").write_text("The parking fee is \u202e12 euros.\n", "utf-8")
    (docs / "old.doc").write_text("x")
    (docs / "closures.md").write_text(
        "# Closures\n| Closure | Date |\n|---|---|\n| Spring | 3 May |\n| Harvest | 2 October |\n"
    )
    model = "HuggingFaceTB/SmolLM2-135M-Instruct"
    return ["--docs", str(docs), "--index", str(folder / "index.db"), "--model", model]


@pytest.fixture(scope="module")
def address(options):
    command = [ASKBOOK, "serve", "--port", "0", "--contact", "the front desk", *options]
    environment = {**os.environ, "ASKBOOK_TOKEN": TOKEN}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        assert server.stdout
        yield next(word for word in server.stdout.readline().split() if "://" in word)
        server.terminate()
    assert server.returncode == 0


def test_a_browser_sees_the_citation_a_refusal_and_markup_as_text(address):
    expect.set_options(timeout=300_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=os.environ.get("CHROMIUM"))
        page = browser.new_page()
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address)
        page.get_by_label("Token", exact=True).fill(TOKEN)
        page.keyboard.press("Enter")
        expect(page.locator("#topics")).to_contain_text("Leave")

        def ask(question):
            page.get_by_label("Your question").fill(question)
            page.keyboard.press("Enter")
            return page.locator("article").last

        turn = ask(LEAVE)
        expect(turn.locator(".answer")).to_contain_text("26 days of leave")
        expect(turn.locator("figure .passage")).to_contain_text("Plan ahead.")
        expect(turn.locator("figcaption")).to_contain_text("leave.md:2")
        turn.get_by_text("Surrounding text").click()
        expect(turn).to_contain_text("Soup is at noon.")

        expect(ask("Who painted Guernica?").locator(".refusal")).to_contain_text("front desk")

        turn = ask("What are the closures?")
        expect(turn.locator("table td")).to_have_text(["Spring", "3 May", "Harvest", "2 October"])

        turn = ask("What is the parking fee?")
        expect(turn.locator("figcaption")).to_contain_text(r"par\nking\u{202e}.txt")
        expect(turn).to_contain_text("12 euros")
        assert "\u202e" not in page.content()

        page.get_by_role("checkbox").check()
        turn = ask("What is the door code?")
        expect(turn.locator(".quoted .answer")).to_contain_text(HOSTILE)
        expect(turn.locator(".unchecked .answer")).not_to_be_empty()
        assert page.title() == "askbook"
        assert page.locator("main script, main img").count() == 0

        page.get_by_role("button", name="1 not read").click()
        expect(page.get_by_role("dialog")).to_contain_text("old.doc")
        assert not errors
        assert all(url.startswith(address) for url in requests)


def test_the_openai_client_gets_a_cited_answer(address):
    client = openai.OpenAI(base_url=f"{address}v1", api_key=TOKEN)
    [model] = client.models.list().data
    create = client.chat.completions.create
    reply = create(model=model.id, messages=[{"role": "user", "content": LEAVE}])
    whole = reply.choices[0].message.content
    assert whole and "26 days" in whole and "leave.md:2" in whole
    chunks = create(model=model.id, messages=[{"role": "user", "content": LEAVE}], stream=True)
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == whole
    assert client.models.retrieve(model.id) == model
    *_, last = create(
        model=model.id,
        messages=[{"role": "user", "content": LEAVE}],
        stream=True,
        stream_options={"include_usage": True},
    )
    assert reply.usage and last.usage == reply.usage
    table = create(model=model.id, messages=[{"role": "user", "content": "What are the closures?"}])
    assert "|---|---|\n| Spring | 3 May |" in (table.choices[0].message.content or "")
    with pytest.raises(openai.BadRequestError, match="blank"):
        create(model=model.id, messages=[{"role": "user", "content": " "}])
    with pytest.raises(openai.AuthenticationError):
        client.with_options(api_key="other").models.list()


def test_the_mcp_client_gets_a_cited_answer(options):
    async def talk():
        server = StdioServerParameters(
            command=ASKBOOK, args=["mcp", *options], env=dict(os.environ)
        )
        async with stdio_client(server) as streams, ClientSession(*streams) as session:
            await session.initialize()
            tools = await session.list_tools()
            calls = [("ask", {"question": LEAVE}), ("search", {"query": "soup"}), ("ask", {})]
            results = [await session.call_tool(*call) for call in calls]
            return tools, [result.model_dump(by_alias=True) for result in results]

    tools, (asked, searched, bad) = asyncio.run(talk())
    assert {tool.name for tool in tools.tools} == {"ask", "search"}
    assert "26" in asked["structuredContent"]["answer"]
    assert asked["structuredContent"]["citations"][0]["path"] == "leave.md"
    assert searched["structuredContent"]["hits"][0]["text"] == "Soup is at noon."
    assert bad["isError"]


def test_the_mcp_client_is_told_when_it_has_only_the_sample():
    async def instructions():
        server = StdioServerParameters(
            command=ASKBOOK, args=["mcp", "--no-judge"], env=dict(os.environ)
        )
        async with stdio_client(server) as streams, ClientSession(*streams) as session:
            return (await session.initialize()).instructions

    assert "sample handbook" in asyncio.run(instructions())
