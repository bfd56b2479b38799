"""Back navigation, and the undo stack of the document list."""

import pytest
from playwright.sync_api import expect

from archive.documents import metadata
from archive.review import decisions


@pytest.fixture
def list_page(open_page, user, collection, add_document):
    for index in range(24):
        add_document(f"{index}.png")
    return open_page(user, "documents", collection.uuid)


def restrict_first_document(page):
    """Restrict the first listed document, and wait for the undo notice."""
    page.locator(".pick").first.check()
    page.get_by_role("button", name="Restrict", exact=True).click()
    expect(page.get_by_text("1 restricted.")).to_be_visible()


@pytest.mark.parametrize("dates", [[], ["01/02/1923", "1923"]], ids=["unsaved", "saved"])
def test_back_restores_list_scroll_position_and_undo(list_page, collection, dates):
    page = list_page
    list_url = page.url
    restrict_first_document(page)
    link = page.locator(".sheet a").last
    link.scroll_into_view_if_needed()
    scroll_y = page.evaluate("scrollY")
    assert scroll_y > 300
    link.click()
    expect(page.get_by_role("heading", name="Description")).to_be_visible()
    expect(page.get_by_role("button", name="Undo")).to_be_hidden()
    for date in dates:
        page.get_by_role("textbox", name="Date").fill(date)
        with page.expect_response(page.url):
            page.get_by_role("button", name="Save").click()
        expect(page.locator(".notice:visible")).to_have_count(1)
    if dates:
        expect(page.get_by_text("Saved.")).to_be_visible()

    page.go_back()

    assert page.url == list_url
    expect(page.get_by_role("heading", name="24 documents")).to_be_attached()
    assert page.evaluate("scrollY") == scroll_y
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".sheet .tag", has_text="restricted")).to_have_count(0)
    assert not collection.documents.filter(restricted=True).exists()


def test_rejected_undo_shows_reason_and_keeps_later_restriction(list_page, collection):
    page = list_page
    restrict_first_document(page)
    document = collection.documents.get(restricted=True)
    metadata.update_metadata(document=document, restricted=False)
    metadata.update_metadata(document=document, restricted=True)

    page.get_by_role("button", name="Undo").dblclick()

    expect(page.locator("decision-outbox li")).to_contain_text("since")
    expect(page.get_by_text("1 restricted.")).to_be_hidden()
    assert collection.documents.get(restricted=True) == document


def test_partial_undo_reports_skipped_documents(open_page, user, collection, add_document):
    documents = [add_document("a.png"), add_document("b.png")]
    page = open_page(user, "documents", collection.uuid)
    page.get_by_label("Select this page").check()
    page.get_by_label("Type to confirm").select_option(label="letter")
    page.get_by_role("button", name="Confirm").click()
    expect(page.get_by_text("2 confirmed.")).to_be_visible()
    documents[0].refresh_from_db()
    decisions.confirm_type(
        document=documents[0], doc_type=collection.types.get(name="minutes"), by=user
    )

    page.get_by_role("button", name="Undo").click()

    expect(page.locator("decision-outbox li")).to_contain_text("1 document has been changed since")
    assert collection.documents.get(decision=None) == documents[1]
