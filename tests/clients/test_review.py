"""The keeper's review screen, in a real browser."""

import pytest
from driving import (
    DOCUMENTS,
    SECRET,
    TOKEN,
    ask,
    check_screen,
    enter,
    post,
    serving,
    write_documents,
)
from playwright.sync_api import expect

DOG, DOG_AGAIN = "Can I bring my dog to work?", "May I bring my dog to work?"
LUNCH, PAINTER, BOLD = "When is lunch?", "Who painted Guernica?", "Is <b>Saturn</b> a planet?"


def logging_options(folder):
    log = ["--log-unanswered", str(folder / "log.jsonl")]
    return [*write_documents(folder, DOCUMENTS), *log, "--no-judge"]


def card(page, question):
    return page.locator("article").filter(has_text=question)


def save(card):
    card.get_by_role("button", name="Save").click()


def test_the_keeper_reviews_each_way_and_staff_get_the_pinned_answers(page, tmp_path):
    with serving(*logging_options(tmp_path)) as address:
        for question in [PAINTER, DOG, DOG, DOG_AGAIN, BOLD]:
            assert not post(address, "ask", {"question": question})["answered"]
        post(address, "wrong", {"question": LUNCH, "answer": "3 May", "comment": "That is a date."})

        page.goto(f"{address}review#token={SECRET}")
        expect(page.locator("article h3").first).to_have_text(DOG)
        assert page.url == f"{address}review"
        expect(card(page, DOG)).to_contain_text("Not answered 3 times")
        expect(card(page, LUNCH)).to_contain_text("Answer given: 3 May")
        expect(card(page, LUNCH)).to_contain_text("Comment: That is a date.")
        check_screen(page, "review")

        dog = card(page, DOG)
        dog.get_by_role("checkbox", name=DOG_AGAIN).uncheck()
        dog.get_by_label("Write an answer").check()
        save(dog)
        expect(dog.get_by_role("alert")).to_have_text("Write the answer first.")
        dog.get_by_label("Your answer").fill("Dogs are welcome on Fridays.")
        expect(dog.get_by_role("alert")).to_have_count(0)
        dog.get_by_label("Key words").fill("Fridays")
        check_screen(page, "review-write")
        save(dog)
        expect(page.locator(".saved")).to_be_focused()
        expect(card(page, DOG_AGAIN).get_by_role("heading")).to_have_text(DOG_AGAIN)

        lunch = card(page, LUNCH)
        lunch.get_by_label("Pick from the handbook").check()
        lunch.get_by_role("searchbox").fill("soup")
        page.keyboard.press("Enter")
        lunch.get_by_label("Soup is at noon.").first.check()
        check_screen(page, "review-sentence")
        save(lunch)

        for question, outcome in [(PAINTER, "The handbook is silent"), (BOLD, "Dismiss")]:
            card(page, question).get_by_label(outcome).check()
            save(card(page, question))
        expect(page.locator(".saved")).to_have_count(4)
        check_screen(page, "review-saved")
        page.reload()
        expect(page.locator("article h3")).to_have_text([DOG_AGAIN])
        expect(page.get_by_text("1 question waiting")).to_contain_text("4 reviewed")

        enter(page, address)
        turn = ask(page, DOG)
        expect(turn.locator(".answer")).to_have_text("Dogs are welcome on Fridays.")
        expect(turn.locator("h3")).to_have_text("From the handbook’s keeper")
        expect(turn.get_by_role("link")).to_have_count(0)
        check_screen(page, "pinned")

        write_documents(tmp_path, {"leave.md": "# Leave\nSoup is at one.\n"})
        outdated = card(page, "Your answer was: Soup is at noon.")
        page.goto(f"{address}review")
        # The edit is indexed in the background.
        for _ in range(100):
            expect(page.get_by_role("heading", name="Questions to review")).to_be_visible()
            if outdated.count():
                break
            page.wait_for_timeout(300)
            page.reload()
        outdated.get_by_label("Pick from the handbook").check()
        outdated.get_by_role("searchbox").fill("soup")
        page.keyboard.press("Enter")
        outdated.get_by_label("Soup is at one.").first.check()
        check_screen(page, "review-outdated")
        save(outdated)
        expect(page.locator(".saved")).to_contain_text(LUNCH)
        assert post(address, "ask", {"question": LUNCH})["answer"] == "Soup is at one."


@pytest.mark.parametrize("page", ["phone"], indirect=True)
def test_the_review_needs_its_own_secret_and_says_what_is_switched_off(page, tmp_path):
    with serving(*logging_options(tmp_path)) as address:
        page.goto(f"{address}review#token={TOKEN}")
        expect(page.get_by_role("dialog")).to_contain_text("not accepted")
        check_screen(page, "review-secret")
        page.get_by_label("Secret", exact=True).fill(SECRET)
        page.keyboard.press("Enter")
        expect(page.get_by_text("Nothing is waiting.")).to_be_visible()
        check_screen(page, "review-empty")

    with serving(*write_documents(tmp_path, DOCUMENTS), "--no-judge") as address:
        page.goto(f"{address}review")
        expect(page.get_by_text("start askbook with --log-unanswered")).to_be_visible()
        check_screen(page, "review-off")


def test_a_wrong_pin_is_traced_corrected_removed_and_put_back(page, tmp_path):
    pins = tmp_path / "pins.csv"
    pins.write_text(f"question,answer\n{DOG},Never.\n{LUNCH},At noon.\nA draft?,\n")
    with serving(*logging_options(tmp_path), "--pinned", str(pins)) as address:

        def staff_get():
            return post(address, "ask", {"question": DOG, "no_log": True})["answer"]

        enter(page, address)
        page.get_by_label("Don’t keep my questions").check()
        ask(page, BOLD)
        page.get_by_label("Don’t keep my questions").uncheck()
        ask(page, PAINTER)
        turn = ask(page, DOG)
        expect(turn).to_contain_text(f"The keeper wrote this for the question: {DOG}")
        turn.get_by_role("button", name="Mark as wrong").click()
        turn.get_by_role("button", name="Send to the keeper").click()
        expect(turn).to_contain_text("Marked as wrong")

        page.goto(f"{address}review#token={SECRET}")
        expect(page.get_by_text("Line 4 of pins.csv is not used")).to_be_visible()
        expect(page.locator("article")).to_have_count(2)
        expect(card(page, DOG)).to_contain_text(f"It came from your pin for: {DOG}")
        page.get_by_role("link", name="Correct the pin").click()
        expect(page.locator("article.pinned h3")).to_have_text([DOG])
        page.get_by_text("Edit or remove").click()
        card(page, DOG).get_by_label("Write an answer").check()
        expect(card(page, DOG).get_by_label("Your answer")).to_have_value("Never.")
        card(page, DOG).get_by_label("Your answer").fill("On Fridays.")
        check_screen(page, "review-pin")
        save(card(page, DOG))
        expect(page.locator(".saved")).to_be_focused()
        assert staff_get() == "On Fridays."

        page.get_by_role("link", name="Pins").click()
        expect(page.locator("article.pinned h3")).to_have_text([LUNCH, DOG])
        page.get_by_role("searchbox", name="Search this list").fill("fridays")
        page.keyboard.press("Enter")
        expect(page.locator("article h3")).to_have_text([DOG])
        page.get_by_text("Edit or remove").click()
        card(page, DOG).get_by_label("Remove the pin").check()
        save(card(page, DOG))
        expect(page.locator(".saved")).to_be_visible()
        assert staff_get() == "I don't know."
        page.get_by_role("button", name="Undo").click()
        expect(card(page, DOG)).to_be_visible()
        assert staff_get() == "On Fridays."

        for name, shown in [
            ("Gaps", PAINTER),
            ("Reviewed", "On Fridays."),
            ("Decisions", "Pinned, "),
        ]:
            page.get_by_role("link", name=name).click()
            expect(card(page, shown)).to_be_visible()
            check_screen(page, f"review-{name.lower()}")
        page.get_by_role("button", name="Undo").click()
        expect(page.get_by_text("There are none.")).to_be_visible()
        assert staff_get() == "Never."
