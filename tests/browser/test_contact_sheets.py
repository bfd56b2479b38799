"""Confirming many documents at a time."""

from playwright.sync_api import expect

from archive.documents import collections
from tests.support.labels import get_labels


def test_contact_sheet_saves_verdicts_and_undoes_them(
    open_page, user, trained_collection, add_document, train_model
):
    for index in range(4):
        add_document(f"letters/{index}.png")
    train_model()
    collections.add_types(collection=trained_collection, names=["Deed"])
    initial_labels = get_labels(trained_collection)
    page = open_page(user, "sheets", trained_collection.uuid)
    idle_sheet = page.locator("contact-sheets[aria-busy=false]")
    tiles = page.locator("[data-document]")
    idle_sheet.wait_for()
    expect(tiles).to_have_count(5)
    sheet_type = page.locator(".contact").get_attribute("data-name")
    paths = [tile.get_attribute("data-path") for tile in tiles.all()]

    tiles.nth(0).locator(".tile").click()
    tiles.nth(1).locator(".tile").click(modifiers=["Shift"])
    page.keyboard.press("d")
    tiles.nth(2).locator(".tile").click()
    page.keyboard.press("Enter")

    expect(page.get_by_text("1 left for Review")).to_be_visible()
    new_labels = dict.fromkeys(paths[:2], "Deed") | dict.fromkeys(paths[3:], sheet_type)
    assert get_labels(trained_collection) == initial_labels | new_labels
    expect(tiles.first).not_to_have_attribute("data-path", paths[0])

    idle_sheet.wait_for()
    page.keyboard.press("Backspace")
    expect(tiles.first).to_have_attribute("data-path", paths[0])
    assert get_labels(trained_collection) == initial_labels
