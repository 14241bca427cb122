"""The wait for an answer, and what each sentence of it leads to, with a scripted judge."""

import threading

import openai
import pytest
from driving import (
    LEAVE,
    TOKEN,
    TWO_SENTENCES,
    check_screen,
    enter,
    scripted_judge,
    serving,
    write_documents,
)
from openai.types.chat import ChatCompletionUserMessageParam
from playwright.sync_api import expect

PAGES = {"leave.md": "# Leave\n" + TWO_SENTENCES.replace(". ", ".\n\nEnjoy them.\n\n")}
FIRST = "Staff get 26 days of leave."


@pytest.fixture
def may_finish():
    return threading.Event()


@pytest.fixture
def address(tmp_path, may_finish):
    with (
        scripted_judge(TWO_SENTENCES, may_finish) as judge,
        serving(*write_documents(tmp_path, PAGES), *judge) as address,
    ):
        yield address
        may_finish.set()


def send(page, question):
    page.get_by_placeholder("Ask a question").fill(question)
    page.keyboard.press("Enter")
    return page.locator("article").last


def test_the_wait_shows_the_queue_and_each_checked_sentence_and_can_be_stopped(
    page, address, may_finish
):
    enter(page, address)
    turn = send(page, LEAVE)
    expect(turn.locator(".waiting .answer")).to_have_text(FIRST)
    expect(turn.get_by_role("link", name="leave.md")).to_be_visible()
    expect(page.locator("[aria-live]:not(:empty)")).to_have_count(0)
    check_screen(page, "waiting")

    colleague = page.context.new_page()
    enter(colleague, address)
    behind = send(colleague, "How much leave is there?")
    expect(behind).to_contain_text("1 question ahead of yours")
    behind.get_by_role("button", name="Stop").press("Enter")
    expect(behind).to_contain_text("You stopped this.")
    expect(behind.locator("h2")).to_be_focused()

    page.set_viewport_size({"width": 360, "height": 260})
    page.evaluate("scrollTo(0, 0)")
    may_finish.set()
    expect(turn.locator(".generated .answer")).to_have_text(TWO_SENTENCES)
    expect(page.locator("[aria-live]:not(:empty)")).to_have_text([TWO_SENTENCES])
    assert page.evaluate("scrollY") == 0


@pytest.mark.parametrize("page", ["desktop"], indirect=True)
def test_a_sentence_opens_its_own_words_beside_the_conversation(page, address, may_finish):
    may_finish.set()
    page.set_viewport_size({"width": 1400, "height": 800})
    enter(page, address)
    turn = send(page, LEAVE)
    for sentence in (FIRST, "To book leave, check the calendar."):
        turn.get_by_role("link", name=sentence).press("Enter")
        expect(page.locator(".sheet mark")).to_have_text(sentence)
        expect(turn).to_be_in_viewport()
    check_screen(page, "beside")
    page.get_by_role("link", name="Close").click()
    expect(page.locator("#library")).to_be_hidden()


def test_the_openai_route_streams_a_sentence_before_the_next_is_written(address, may_finish):
    client = openai.OpenAI(base_url=f"{address}v1", api_key=TOKEN, timeout=60)
    messages: list[ChatCompletionUserMessageParam] = [{"role": "user", "content": LEAVE}]
    text = ""
    for chunk in client.chat.completions.create(model="askbook", messages=messages, stream=True):
        text += chunk.choices[0].delta.content or ""
        if text == FIRST:
            may_finish.set()
    whole = client.chat.completions.create(model="askbook", messages=messages)
    assert text.startswith(TWO_SENTENCES) and text == whole.choices[0].message.content
