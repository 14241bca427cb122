"""Reading the handbook in the page, while it changes."""

import shutil

import pytest
from driving import LEAVE, ask, check_screen, clipboard, enter, serving, write_documents
from playwright.sync_api import expect

KIT = [
    f"The {size} {colour} bag for the long summer trip"
    for size in ("small", "large")
    for colour in (
        "red",
        "tan",
        "blue",
        "green",
        "grey",
        "black",
        "white",
        "pink",
        "gold",
        "teal",
        "plum",
        "lime",
        "rust",
        "navy",
        "sand",
    )
]
VANS = "".join(
    f"| Van{at} | {at if at % 2 else ''} | {'' if at % 2 else at} |\n" for at in range(150)
)
PAGES = {
    "leave.md": "# Leave\n## Allowance\nStaff get 26 days of leave. See [rooms](rooms#room-70).\n",
    "rooms.md": "# Rooms\n"
    + "".join(f"## Room {at}\nIt is shut.\n" for at in range(90))
    + "## Size > 9\nAsk.\n",
    "kit.md": "# Kit\nThese are the bags to pack:\n" + "".join(f"- {item}\n" for item in KIT),
    "vans.md": f"# Vans\n| Van | May | June |\n|---|---|---|\n{VANS}",
    "broken.docx": "x",
}


@pytest.fixture(scope="module")
def docs(tmp_path_factory):
    return tmp_path_factory.mktemp("site") / "docs"


@pytest.fixture(scope="module")
def address(docs):
    options = write_documents(docs.parent, PAGES)
    shutil.copy("tests/fixtures/scans/partly.pdf", docs)
    with serving(*options, "--no-judge", "--allow-originals") as address:
        yield address


def test_a_first_visit_offers_a_question_to_try(page, address):
    enter(page, address)
    page.locator("#examples").get_by_role("button", name="Allowance").click()
    expect(page.locator("article h2")).to_have_text("Allowance")


def test_links_and_contents_lead_to_their_headings_and_the_place_is_kept(page, address):
    enter(page, address)
    page.locator("#topics").get_by_role("link", name="Leave").click()
    page.locator(".sheet").get_by_role("link", name="rooms").click()
    expect(page.get_by_role("heading", name="Room 70")).to_be_in_viewport()
    page.get_by_text("Contents").click()
    check_screen(page, "contents")
    page.get_by_role("link", name="Size › 9").click()
    expect(page.get_by_role("heading", name="Size › 9")).to_be_in_viewport()

    place = page.get_by_role("heading", name="Room 40")
    place.click()
    page.reload()
    expect(place).to_be_in_viewport()
    page.get_by_role("link", name="Documents").click()
    page.go_back()
    expect(place).to_be_in_viewport()


def test_a_hit_deep_in_a_table_with_gaps_shows_under_its_column_names(page, address):
    enter(page, address)
    page.goto(f"{address}#document=vans.md&text=Van:+Van120+|+June:+120")
    cells = page.get_by_role("row", name="Van120").get_by_role("cell")
    expect(cells).to_have_count(3)
    # No row fills both months, so the index does not know which of the two columns comes first.
    names = page.get_by_role("columnheader").all_text_contents()
    row = dict(zip(names, cells.all_text_contents(), strict=True))
    assert row == {"Van": "Van120", "May": "", "June": "120"}
    expect(page.locator("mark").first).to_be_in_viewport()
    expect(page.get_by_role("columnheader", name="June")).to_be_in_viewport()
    check_screen(page, "long-table")


def test_a_list_that_is_cut_short_can_be_opened(page, address):
    enter(page, address)
    turn = ask(page, "List the bags to pack")
    turn.get_by_role("button", name="more: show them").click()
    expect(turn.locator(".answer li")).to_have_text(KIT)


def test_what_could_not_be_read_is_named_in_the_reader_and_the_original_opens(page, address):
    enter(page, address)
    page.goto(f"{address}#document=broken.docx")
    expect(page.get_by_role("alert")).to_contain_text("damaged")
    page.goto(f"{address}#document=partly.pdf")
    expect(page.locator("#library .notice")).to_contain_text("page 2 is only an image")
    check_screen(page, "partly-read")
    with page.expect_response("**/api/original") as reply:
        page.get_by_role("button", name="Open the original page").click()
    assert reply.value.ok and reply.value.headers["content-type"] == "application/pdf"


@pytest.mark.parametrize("page", ["desktop"], indirect=True)
def test_every_view_follows_an_edit_and_an_old_answer_says_so(page, address, docs):
    enter(page, address)
    turn = ask(page, LEAVE)
    reader, results = page.context.new_page(), page.context.new_page()
    for tab, view in ((reader, "document=leave.md"), (results, "documents=days")):
        enter(tab, address)
        tab.goto(f"{address}#{view}")
        expect(tab.locator("#library")).to_contain_text("26 days")
    (docs / "leave.md").write_text(PAGES["leave.md"].replace("26", "31"))
    for tab in (reader, results):
        expect(tab.locator("#library")).to_contain_text("31 days")
    expect(turn).to_contain_text("source of this answer has changed")
    check_screen(page, "changed")
    turn.get_by_role("button", name="Copy answer").click()
    expect(turn.get_by_role("status")).to_contain_text("Copied")
    assert "has changed" in clipboard(page)
    turn.get_by_role("button", name="Ask again").click()
    expect(turn.locator(".quoted .answer")).to_contain_text("31 days")
