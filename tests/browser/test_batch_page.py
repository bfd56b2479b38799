"""Editing a batch's document boundaries, and deleting its files."""

from playwright.sync_api import expect

from tests.support.browser import wait_for_empty_outbox


def test_page_strip_joins_and_undoes_by_keyboard(open_page, user, batch, add_document):
    for index in range(4):
        add_document(f"{index}.png")
    page = open_page(user, "batch", batch.collection.uuid, batch.uuid)
    page.get_by_role("link", name="Split and join").click()
    first_pages = page.locator("[data-page][aria-pressed=true]")
    expect(first_pages).to_have_count(4)
    # The first page's boundary is fixed, so this joins two pages and undoes the second join.
    for key in ("ArrowRight", "Space", "ArrowRight", "Space", "ArrowRight", "Space", "Backspace"):
        page.keyboard.press(key)
    wait_for_empty_outbox(page)
    page.reload()
    expect(first_pages).to_have_count(3)


def test_batch_page_moves_one_file_to_trash(open_page, user, batch, add_document):
    for path in ("a.png", "b.png"):
        add_document(path)
    page = open_page(user, "batch", batch.collection.uuid, batch.uuid)
    buttons = page.get_by_role("table").get_by_role("button", name="Move to the bin")
    expect(buttons).to_have_count(2)
    buttons.last.click()
    expect(buttons).to_have_count(1)
    assert batch.scans.get().path == "a.png"
