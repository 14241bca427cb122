"""Drives askbook, with its default judge, from OpenAI's and MCP's own clients."""

import asyncio
import json
import os
from urllib.request import ProxyHandler, Request, build_opener

import openai
import pytest
from driving import ASKBOOK, DOCUMENTS, LEAVE, TOKEN, serving, write_documents
from mcp import ClientSession, StdioServerParameters, stdio_client


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    return write_documents(tmp_path_factory.mktemp("site"), DOCUMENTS)


@pytest.fixture(scope="module")
def address(options):
    with serving(*options) as address:
        yield address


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


def test_a_streamed_answer_follows_its_evidence(address):
    body = json.dumps({"question": f"{LEAVE} ", "stream": True}).encode()
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {TOKEN}"}
    with build_opener(ProxyHandler({})).open(Request(f"{address}api/ask", body, headers)) as reply:
        first, answer = map(json.loads, reply)
    assert "26 days" in first["evidence"]["text"]
    assert answer["citations"][0]["text"] in first["evidence"]["text"]
    assert answer["model"]


def test_the_mcp_client_gets_progress_and_a_cited_answer(options):
    steps = []

    async def note(progress, total, message):
        steps.append(message)

    async def talk():
        server = StdioServerParameters(
            command=ASKBOOK, args=["mcp", *options], env=dict(os.environ)
        )
        async with stdio_client(server) as streams, ClientSession(*streams) as session:
            await session.initialize()
            tools = await session.list_tools()
            await session.call_tool("ask", {"question": LEAVE}, progress_callback=note)
            calls = [("ask", {"question": LEAVE}), ("search", {"query": "soup"}), ("ask", {})]
            results = [await session.call_tool(*call) for call in calls]
            return tools, [result.model_dump(by_alias=True) for result in results]

    tools, (asked, searched, bad) = asyncio.run(talk())
    assert {tool.name for tool in tools.tools} == {"ask", "search"}
    assert "26" in asked["structuredContent"]["answer"]
    assert asked["structuredContent"]["citations"][0]["path"] == "leave.md"
    assert searched["structuredContent"]["hits"][0]["text"] == "Soup is at noon."
    assert bad["isError"]
    assert steps[0].startswith("Reading") and "leave.md" in steps[0]


def test_the_mcp_client_is_told_when_it_has_only_the_sample():
    async def instructions():
        server = StdioServerParameters(
            command=ASKBOOK, args=["mcp", "--no-judge"], env=dict(os.environ)
        )
        async with stdio_client(server) as streams, ClientSession(*streams) as session:
            return (await session.initialize()).instructions

    assert "sample handbook" in asyncio.run(instructions())
