"""An undo restores the earlier state exactly, or is rejected after a colleague's change."""

import pytest
from playwright.sync_api import expect

from archive.documents import boundaries, flags
from archive.models import User
from tests.support.audits import confirm_type


@pytest.fixture
def colleague(db):
    return User.objects.create_user("colleague")


@pytest.fixture
def two_page_document(add_document):
    add_document("1.png")
    return boundaries.join_to_previous(document=add_document("2.png"))


def press_and_expect_status(page, key, message):
    """Press `key`, and wait until the status line contains `message`."""
    page.keyboard.press(key)
    expect(page.locator(".last")).to_contain_text(message)


def open_in_review(open_page, user, document):
    """Open the review page at `document`, and wait for the first cards."""
    page = open_page(user, "review", document.collection.uuid, document=document.uuid)
    expect(page.locator(".footer .left")).to_contain_text("to review")
    return page


def flag_current_document(page, note):
    """Flag the document on screen with `note`, and wait for the response."""
    page.keyboard.press("!")
    with page.expect_response(lambda response: response.request.method == "PATCH"):
        page.keyboard.type(f"{note}\n")


def test_flag_undo_restores_the_earlier_flag(open_page, user, colleague, add_document):
    document = add_document("a.png")
    page = open_in_review(open_page, user, document)
    flags.set_flag(document=document, note="Torn", by=colleague)
    flag_current_document(page, "Faded")
    page.keyboard.press("Backspace")
    expect(page.locator(".suggestions")).to_contain_text("Torn")
    document.refresh_from_db()
    assert (document.note, document.flagged_by) == ("Torn", colleague)

    flag_current_document(page, "Faded")
    flags.set_flag(document=document, note="Mouldy", by=colleague)
    press_and_expect_status(page, "Backspace", "has been flagged again")
    expect(page.locator(".suggestions")).to_contain_text("Mouldy")


def test_split_undo_in_review_is_exact_or_rejected(
    open_page, user, colleague, two_page_document, batch
):
    page = open_in_review(open_page, user, two_page_document)
    page.keyboard.press("ArrowDown")
    press_and_expect_status(page, ">", "Split in two.")
    press_and_expect_status(page, "Backspace", "Undone: joined again.")
    assert batch.documents.get() == two_page_document

    page.keyboard.press("ArrowDown")
    press_and_expect_status(page, ">", "Split in two.")
    confirm_type(batch.documents.get(scan__path="2.png"), "invoice", colleague)
    press_and_expect_status(page, "Backspace", "colleague has since confirmed 2.png")
    assert batch.documents.count() == 2


def test_join_undo_in_review_is_exact_or_rejected(open_page, user, colleague, add_document, batch):
    first, second = add_document("1.png", confirmed=True), add_document("2.png")
    batch.split = batch.Split.PAGES
    batch.save()
    page = open_in_review(open_page, user, second)
    press_and_expect_status(page, "<", "Joined to the document before.")
    press_and_expect_status(page, "Backspace", "Undone: split again.")
    assert list(batch.documents.confirmed()) == [first]
    expect(page.locator(".suggestions h2")).to_have_text("2.png")

    press_and_expect_status(page, "<", "Joined to the document before.")
    confirm_type(batch.documents.get(), "invoice", colleague)
    press_and_expect_status(page, "Backspace", "colleague has since confirmed 1.png")
    assert batch.documents.count() == 1


def test_page_strip_undo_is_exact_or_rejected(open_page, user, colleague, two_page_document, batch):
    page = open_page(user, "boundaries", batch.collection.uuid, batch.uuid)
    second_page = page.locator("[data-page]").last
    for action in (second_page.click, lambda: page.keyboard.press("Backspace")):
        with page.expect_response("**/boundary/"):
            action()
    assert batch.documents.get() == two_page_document

    with page.expect_response("**/boundary/"):
        second_page.click()
    confirm_type(batch.documents.get(scan__path="2.png"), "invoice", colleague)
    press_and_expect_status(page, "Backspace", "colleague has since confirmed 2.png")
    expect(second_page).to_have_attribute("aria-pressed", "true")
    assert batch.documents.count() == 2
