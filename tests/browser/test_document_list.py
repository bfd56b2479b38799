"""Searching the document list, and changing several documents at once."""

from playwright.sync_api import expect

from archive.models import PageContent
from classifier.reading.words import Word
from tests.support.browser import click_button, open_tab
from tests.support.labels import get_labels


def test_search_highlights_matching_word(open_page, user, collection, add_document):
    add_document("a.png", page_text="the harbour master")
    add_document("b.png", page_text="the town clerk")
    page = open_page(user, "documents", collection.uuid, q="harbour")
    expect(page.get_by_role("heading", name="1 document")).to_be_visible()
    expect(page.locator("mark")).to_have_text("harbour")


def test_bulk_confirmation_is_undone_and_listed_in_history(
    open_page, user, collection, add_document
):
    add_document("letter.png", confirmed=True)
    for index in range(3):
        add_document(f"{index}.png", "minutes", page_text="The committee met on 3 March 1921.")
    PageContent.objects.update(words=[Word("committee", 0, 95, 0.1, 0.1, 0.3, 0.05)])
    page = open_page(user, "documents", collection.uuid)
    page.get_by_label("Words").fill("committee")
    page.keyboard.press("Enter")
    expect(page.locator("mark")).to_have_count(3)

    page.locator(".pick").first.click()
    page.locator(".pick").last.click(modifiers=["Shift"])
    page.get_by_label("Type to confirm").select_option("minutes")
    page.get_by_role("button", name="Confirm").click()
    expect(page.get_by_text("3 confirmed.")).to_be_visible()
    click_button(page, "Undo")
    expect(page.get_by_text("3 confirmed.")).to_be_hidden()
    assert get_labels(collection) == {"letter.png": "letter"}

    page.locator(".sheet a").first.click()
    expect(page.locator(".marks rect").first).to_be_visible()
    expect(page.get_by_text("archivist undid a decision").first).to_be_visible()


def test_late_list_reload_does_not_replace_next_page(open_page, user, trained_collection):
    page = open_page(user, "documents", trained_collection.uuid)
    list_url = page.url
    page.get_by_label("Select this page").check()
    blocked_routes = []
    page.route(list_url, lambda route: blocked_routes.append(route), times=1)
    with page.expect_request(list_url):
        page.get_by_role("button", name="Confirm").click()
    open_tab(page, "Model")
    expect(page.get_by_role("heading", name="Model", exact=True)).to_be_visible()

    with page.expect_request_finished(lambda request: request.url == list_url):
        blocked_routes[0].continue_()
    # A wrong swap would follow the response by a few milliseconds.
    page.wait_for_timeout(200)
    expect(page.get_by_role("heading", name="Confusion matrix")).to_be_visible()
