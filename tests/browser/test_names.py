"""Pages that show or accept the name of a renamed, retired or deleted item."""

from playwright.sync_api import expect

from archive.documents import collections
from archive.review import types


def test_batch_page_renames_batch(open_page, user, collection, batch):
    collections.ensure_batch(collection=collection, name="box 2")
    page = open_page(user, "batch", collection.uuid, batch.uuid)
    page.get_by_role("link", name="Rename").click()
    page.get_by_label("Name of the batch").fill("Box 2")
    page.keyboard.press("Enter")
    expect(page.get_by_text("“box 2” already")).to_be_visible()
    expect(page.get_by_label("Name of the batch")).to_have_value("Box 2")
    page.get_by_label("Name of the batch").fill("Deeds")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Batch “Deeds”")).to_be_visible()


def test_add_types_form_keeps_input_after_error(open_page, user, collection):
    type_names = "Map\n" + "x" * 201
    page = open_page(user, "collection", collection.uuid)
    page.get_by_label("Add document types").fill(type_names)
    page.get_by_role("button", name="Add types").click()
    expect(page.get_by_text("Shorten it")).to_be_visible()
    expect(page.get_by_label("Add document types")).to_have_value(type_names)


def test_type_filter_omits_deleted_type(open_page, user, collection, add_document):
    add_document("a.png")
    types.delete_type(doc_type=collection.types.get(normalized_name="minutes"))
    options = open_page(user, "documents", collection.uuid).locator("select[name=type] option")
    expect(options.filter(has_text="letter").first).to_be_attached()
    expect(options.filter(has_text="minutes")).to_have_count(0)


def test_type_picker_restores_retired_type(open_page, user, collection, add_document):
    add_document("a.png")
    types.retire_type(doc_type=collection.types.get(normalized_name="minutes"))
    page = open_page(user, "review", collection.uuid)
    page.locator("type-picker input").fill("minutes")
    with page.expect_response("**/decisions/") as response:
        page.get_by_role("button", name="Add the type").click()
    assert response.value.status == 201
    assert not collection.types.get(normalized_name="minutes").retired


def test_recipes_form_keeps_recipe_after_error(open_page, user, collection):
    page = open_page(user, "recipes", collection.uuid)
    page.get_by_role("radio", name="tiny").check()
    page.get_by_role("button", name="Train").click()
    expect(page.get_by_text("needs confirmed documents")).to_be_visible()
    expect(page.get_by_role("radio", name="tiny")).to_be_checked()
