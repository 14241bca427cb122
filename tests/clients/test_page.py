"""The staff page, in a real browser."""

import json
import re

import pytest
from driving import (
    DOCUMENTS,
    HOST,
    HOSTILE,
    LEAVE,
    TOKEN,
    ask,
    check_screen,
    clipboard,
    enter,
    serving,
    write_documents,
)
from playwright.sync_api import expect

desktop_only = pytest.mark.parametrize("page", ["desktop"], indirect=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("site")


@pytest.fixture(scope="module")
def address(folder):
    rooms = [f"Room {number} is shut. Go on." for number in range(450)]
    rooms[300] = "The piano is in the attic. Go up."
    notes = {f"note-{number:03}.md": f"# Note {number}\nHello." for number in range(100)}
    options = write_documents(folder, {**DOCUMENTS, **notes, "rooms.txt": "\n\n".join(rooms)})
    log = ["--log-unanswered", str(folder / "log.jsonl")]
    with serving(*options, *log, "--no-judge", "--allow-host", HOST) as address:
        yield address


def change_reply(page, route, **fields):
    """Sets these fields in the server's replies, for states that take long to bring about."""

    def reply(intercepted):
        intercepted.fulfill(json={**intercepted.fetch().json(), **fields})

    page.route(f"**/api/{route}", reply)


def test_a_wrong_token_is_cleared_and_a_right_one_can_be_remembered(page, address):
    page.goto(address)
    token = page.get_by_label("Token", exact=True)
    token.fill("other")
    token.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("not accepted")
    expect(token).to_have_value("")
    check_screen(page, "token")
    page.keyboard.press("Escape")
    page.get_by_label("Remember it").check()
    token.fill(TOKEN)
    token.press("Enter")
    expect(page.locator("#topics")).to_contain_text("Leave")
    check_screen(page, "welcome")

    tab = page.context.new_page()
    tab.goto(address)
    expect(tab.locator("#topics")).to_contain_text("Leave")


@desktop_only
def test_a_token_link_works_on_the_token_screen_and_a_pasted_token_may_have_spaces(page, address):
    page.goto(address)
    page.get_by_label("Remember it").check()
    page.get_by_label("Token", exact=True).fill(f"\u00a0{TOKEN}\u200b ")
    page.keyboard.press("Enter")
    expect(page.locator("#topics")).to_contain_text("Leave")
    enter(page, address)
    assert TOKEN in page.evaluate("JSON.stringify(localStorage)")

    page.evaluate("localStorage.clear(); sessionStorage.clear()")
    page.reload()
    expect(page.get_by_role("dialog")).to_be_visible()
    enter(page, address)


def test_a_source_opens_its_document_and_the_conversation_stays(page, address):
    enter(page, address)
    assert page.url == address
    refusal = ask(page, "Who painted Guernica?")
    expect(refusal.locator(".answer")).to_have_text("I don't know. Please ask the front desk.")
    turn = ask(page, LEAVE)
    expect(turn.locator(".answer")).to_have_text("Staff get 26 days of leave.")
    assert turn.inner_text().count("26 days") == 1
    check_screen(page, "conversation")

    source = turn.get_by_role("link", name="leave.md:2")
    source.press("Enter")
    mark = page.locator(".sheet mark")
    expect(mark).to_have_text("Staff get 26 days of leave.")
    expect(mark).to_be_focused()
    expect(page.locator(".sheet h3")).to_have_text(["Booking", "Soup"])
    expect(page.locator(".sheet ol > li > ul > li")).to_have_text("Mind the busy weeks.")
    expect(page.get_by_role("link", name="https://example.org/calendar")).to_be_visible()
    expect(page.get_by_text("End of the document")).to_be_visible()
    check_screen(page, "document")

    page.go_back()
    expect(source).to_be_focused()
    questions = page.locator("article h2")
    page.reload()
    expect(questions).to_have_text(["Who painted Guernica?", LEAVE])
    page.goto(f"{address}health")
    page.go_back()
    expect(turn.locator(".answer")).to_contain_text("26 days")

    page.get_by_role("button", name="new topic").click()
    page.get_by_role("button", name="Undo").click()
    expect(questions).to_have_count(2)
    page.get_by_role("button", name="new topic").click()
    page.reload()
    expect(page.get_by_role("heading", name="Ask the handbook")).to_be_visible()
    expect(questions).to_have_count(0)


def test_a_long_document_opens_at_the_place_and_says_that_it_goes_on(page, address):
    enter(page, address)
    ask(page, "Where is the piano?").get_by_role("link", name="rooms.txt").first.click()
    expect(page.locator(".sheet mark")).to_have_text("The piano is in the attic.")
    expect(page.locator(".sheet mark")).to_be_in_viewport()
    page.get_by_role("link", name="The document goes on: part 3 of 3").click()
    expect(page.locator(".sheet p").first).to_have_text("Room 400 is shut. Go on.")
    check_screen(page, "long-document")
    page.get_by_role("link", name="Earlier text: part 2 of 3").click()
    expect(page.locator(".sheet p").last).to_have_text("Room 399 is shut. Go on.")

    page.goto(f"{address}#document=leave.md&id=gone&text=Staff+get+20+days.")
    expect(page.get_by_text("This document has changed")).to_be_visible()
    page.goto(f"{address}#document=gone.md")
    expect(page.get_by_role("alert")).to_contain_text("no such document")


def test_documents_can_be_browsed_and_searched(page, address):
    enter(page, address)
    page.locator("#topics").get_by_role("link", name="Closures").click()
    expect(page.get_by_role("columnheader")).to_have_text(["Closure", "Date"])
    expect(page.get_by_role("cell")).to_have_text(["Spring", "3 May", "Harvest", "2 October"])
    check_screen(page, "table")

    page.get_by_role("link", name="Documents").click()
    page.get_by_text("1 file could not be read").click()
    expect(page.locator(".unread")).to_contain_text(re.compile("ask the front desk.*old.doc"))
    check_screen(page, "documents")
    page.get_by_role("button", name="Show more (5 left)").click()
    last = page.get_by_role("link", name="rooms.txt")
    last.click()
    expect(page.get_by_text("Room 0 is shut.")).to_be_visible()
    page.go_back()
    expect(last).to_be_in_viewport()

    page.get_by_role("searchbox").fill("leave")
    page.keyboard.press("Enter")
    expect(page.get_by_text("1 document by that name")).to_be_visible()
    check_screen(page, "search")
    page.get_by_role("link", name="Leave › Booking").click()
    expect(page.locator(".sheet mark").last).to_have_text("Tell your lead.")


def test_an_answer_is_copied_with_its_source_and_a_colleague_opens_its_link(page, address):
    enter(page, address)
    turn = ask(page, LEAVE)
    turn.get_by_role("button", name="Copy link").click()
    expect(turn.get_by_role("status")).to_contain_text("Link copied")
    link = clipboard(page)
    assert link == f"{address}#ask=How+many+days+of+leave+do+staff+get%3F"
    turn.get_by_role("button", name="Copy answer").click()
    expect(turn.get_by_role("status")).to_contain_text("with its source")
    copied = clipboard(page)
    assert copied.startswith(f"{LEAVE}\nStaff get 26 days of leave.\n")
    assert copied.endswith(f"\nSource: Leave · leave.md:2\n{link}")

    colleague = page.context.new_page()
    colleague.goto(link)
    colleague.get_by_label("Token", exact=True).fill(TOKEN)
    colleague.keyboard.press("Enter")
    expect(colleague.locator(".answer")).to_contain_text("26 days")
    colleague.reload()
    expect(colleague.locator("article")).to_have_count(1)


@desktop_only
def test_copying_works_without_tls(page, address):
    plain = address.replace("127.0.0.1", HOST)
    enter(page, plain)
    assert page.evaluate("navigator.clipboard") is None
    ask(page, LEAVE).get_by_role("button", name="Copy link").click()
    expect(page.get_by_text("Link copied")).to_be_visible()
    page.get_by_placeholder("Ask a question").press("ControlOrMeta+v")
    expect(page.get_by_placeholder("Ask a question")).to_have_value(re.compile(f"^{plain}#ask=How"))


def test_a_failed_or_interrupted_question_is_kept_and_tried_again(page, address):
    enter(page, address)
    page.route("**/api/ask", lambda route: route.abort(), times=1)
    turn = ask(page, LEAVE)
    expect(turn.get_by_role("alert")).to_contain_text(re.compile("cannot be reached.*front desk"))
    check_screen(page, "failure")
    page.reload()
    expect(turn).to_contain_text(LEAVE)
    turn.get_by_role("button", name="Try again").click()
    expect(turn.locator(".answer")).to_contain_text("26 days")
    expect(page.locator(".card")).to_have_count(1)


def test_staff_are_told_what_is_kept_and_can_mark_an_answer_wrong(page, address, folder):
    enter(page, address)
    expect(page.get_by_text("Who asked is not kept")).to_be_visible()
    turn = ask(page, "When is soup?")
    turn.get_by_role("button", name="Mark as wrong").click()
    comment = f"It is at one, seen at {page.viewport_size['width']}."
    page.keyboard.type(comment)
    check_screen(page, "mark-wrong")

    full = json.dumps({"error": {"message": "the disk is full"}})
    page.route("**/api/wrong", lambda route: route.fulfill(status=507, body=full), times=1)
    send = turn.get_by_role("button", name="Send to the keeper")
    send.click()
    expect(turn.get_by_role("alert")).to_contain_text("could not do that")
    send.click()
    expect(turn).to_contain_text("Thank you")
    assert comment.encode() in b"".join(file.read_bytes() for file in folder.glob("log.jsonl.db*"))
    page.reload()
    expect(turn).to_contain_text("Thank you")
    expect(turn.get_by_role("button", name="Mark as wrong")).to_have_count(0)


def test_a_server_that_is_behind_says_so_and_one_without_a_log_offers_no_marking(page, address):
    change_reply(page, "status", stale="The drive is gone.", pending=3, logs_unanswered=False)
    enter(page, address)
    expect(page.get_by_text("Still reading 3 files")).to_be_visible()
    expect(page.get_by_text("older version of the documents")).to_be_visible()
    expect(page.get_by_text("The drive is gone.")).to_be_hidden()
    check_screen(page, "behind")
    expect(page.get_by_text("Who asked is not kept")).to_be_hidden()
    expect(ask(page, LEAVE).get_by_role("button")).to_have_text(["Copy answer", "Copy link"])
    page.unroute_all(behavior="ignoreErrors")


@desktop_only
def test_a_paragraph_is_shown_once_however_it_is_cited(page, address):
    def cited(before, text, after):
        place = {"id": "1", "path": "deck.pptx", "heading": "Fees", "page": 4, "links": []}
        return {**place, "before": before, "text": text, "after": after}

    bus, tram = cited("", "Bus: 2.", " Walk. Tram: 3."), cited("Bus: 2. Walk. ", "Tram: 3.", "")
    enter(page, address)
    change_reply(page, "ask", origin="generated", citations=[bus])
    expect(ask(page, LEAVE).locator(".passage")).to_have_text("Bus: 2. Walk. Tram: 3.")
    change_reply(page, "ask", origin="generated", citations=[bus, tram])
    turn = ask(page, LEAVE)
    expect(turn.locator(".passage")).to_have_text(["Bus: 2.", "Tram: 3."])
    expect(turn.locator(".source")).to_have_text("Fees deck.pptx, slide 4")


@desktop_only
def test_markup_and_control_characters_stay_text(page, address):
    enter(page, address)
    turn = ask(page, "What is the parking fee?")
    expect(turn).to_contain_text("12 euros")
    turn.get_by_role("link", name=r"par\nking\u{202e}.txt").click()
    expect(page.locator(".sheet mark")).to_contain_text("12 euros")
    assert "\u202e" not in page.content()
    page.go_back()

    turn = ask(page, "What is the door code?")
    expect(turn.locator(".answer")).to_contain_text(HOSTILE)
    turn.get_by_role("link", name="door.txt").click()
    expect(page.locator(".sheet")).to_contain_text(HOSTILE)
    assert page.locator("main script, main img").count() == 0


@desktop_only
def test_the_model_can_be_asked_without_the_documents_too(page, tmp_path):
    model = ["--model", "HuggingFaceTB/SmolLM2-135M-Instruct", "--max-tokens", "12"]
    with serving(*write_documents(tmp_path, DOCUMENTS), *model) as address:
        enter(page, address)
        turn = ask(page, "What are the closures?")
        expect(turn.get_by_role("cell")).to_have_text(["Spring", "3 May", "Harvest", "2 October"])
        page.get_by_role("checkbox").check()
        turn = ask(page, LEAVE)
        expect(turn.locator(".answer").first).to_contain_text("26 days of leave")
        expect(turn.locator(".unchecked .answer")).not_to_be_empty()
        check_screen(page, "compare")


@desktop_only
def test_a_stream_that_is_cut_or_a_server_that_is_silent_ends_with_try_again(page, address):
    page.clock.install()
    change_reply(page, "status", pending=55)
    enter(page, address)
    expect(page.get_by_text("Still reading 55 files")).to_be_visible()
    page.route("**/api/ask", lambda route: route.fulfill(body='{"sentence":"Half."}\n'), times=1)
    turn = ask(page, LEAVE)
    expect(turn.get_by_role("alert")).to_be_visible()
    page.reload()
    turn.get_by_role("button", name="Try again").click()
    expect(turn).to_contain_text("26 days")

    page.route("**/api/*", lambda route: None)
    page.get_by_role("link", name="Documents").click()
    expect(page.get_by_text("Opening…")).to_be_visible()
    page.clock.run_for(45_000)
    expect(page.locator("#library").get_by_role("button", name="Try again")).to_be_visible()
    expect(page.get_by_text("Still reading")).to_be_hidden()
    expect(page.locator("#unreachable")).to_contain_text("cannot be reached")
    page.unroute_all(behavior="ignoreErrors")


@desktop_only
def test_a_long_question_is_not_cut_and_arabic_runs_from_the_right(page, address):
    enter(page, address)
    box = page.get_by_placeholder("Ask a question")
    box.fill("a" * 2003)
    box.press("Enter")
    expect(page.get_by_text("3 characters too long")).to_be_visible()
    expect(box).to_have_value("a" * 2003)
    expect(ask(page, "كم يوم إجازة؟").locator("h2")).to_have_css("direction", "rtl")


@desktop_only
def test_both_questions_of_a_message_are_shared_and_an_answers_links_are_copied(page, address):
    enter(page, address)
    turn = ask(page, "How do I book leave? When is soup?")
    turn.get_by_role("button", name="Copy answer").click()
    expect(turn.get_by_role("status")).to_contain_text("Copied")
    assert "calendar: https://example.org/calendar" in clipboard(page)
    assert clipboard(page).endswith("#ask=How+do+I+book+leave%3F+When+is+soup%3F")


def test_search_marks_its_matches_apart_from_near_misses_and_gives_more(page, address):
    enter(page, address)
    page.goto(f"{address}#documents=xyzzyq")
    expect(page.get_by_text("No passage has these words")).to_be_visible()
    expect(page.get_by_text("Closest in meaning")).to_be_visible()
    page.goto(f"{address}#documents=piano")
    expect(page.locator(".passage mark").first).to_have_text("piano")
    check_screen(page, "search-marked")
    page.goto(f"{address}#documents=hello")
    expect(page.locator(".passage mark")).to_have_count(10)
    page.get_by_role("button", name="Show more").first.click()
    expect(page.locator(".passage mark")).to_have_count(20)
