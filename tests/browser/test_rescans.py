"""What the upload form and the batch page say about a rescan."""

from playwright.sync_api import expect

from tests.support.ingest import NEW, OLD, get_states


def choose_file(page, name, content):
    """Select an in-memory PNG file in the upload form."""
    file = {"name": name, "mimeType": "image/png", "buffer": content}
    page.locator("input[name=files]").set_input_files(file)


def test_upload_form_announces_supersession(open_page, user, batch, add_document):
    add_document("a.png")
    page = open_page(user, "collection", batch.collection.uuid)
    choose_file(page, "a.png", NEW)
    notice = page.locator("upload-form .found")
    expect(notice).to_have_text("1 file to upload.")
    page.get_by_label("Batch name").fill(batch.name)
    expect(notice).to_contain_text("1 file will supersede")
    page.get_by_role("button", name="Upload", exact=True).click()
    expect(page.locator("upload-tray")).to_contain_text("1 file uploaded.")


def test_upload_form_stops_for_unannounced_supersession(open_page, user, batch, add_document):
    page = open_page(user, "collection", batch.collection.uuid)
    choose_file(page, "a.png", NEW)
    with page.expect_response(lambda response: batch.name in (response.request.post_data or "")):
        page.get_by_label("Batch name").fill(batch.name)
    add_document("a.png")
    page.get_by_role("button", name="Upload", exact=True).click()
    expect(page.locator("upload-form .found")).to_contain_text("Press Upload again")
    assert batch.scans.count() == 1
    page.get_by_role("button", name="Upload", exact=True).click()
    expect(page.locator("upload-tray")).to_contain_text("1 file uploaded.")


def test_batch_page_reverts_supersession(open_page, user, batch, ingest_file):
    for path in ("a.png", "b.png"):
        ingest_file(path, OLD)
        ingest_file(path, NEW)
    page = open_page(user, "batch", batch.collection.uuid, batch.uuid)
    expect(page.locator("#rescans")).to_contain_text("2 files have been superseded")
    page.get_by_role("button", name="Use this file a.png").click()
    expect(page.get_by_text("The chosen file is now in use as a.png.")).to_be_visible()
    assert get_states(batch)[:2] == [("a.png", "read"), ("a.png", "superseded")]
    page.get_by_role("link", name="List superseded files").click()
    page.get_by_role("button", name="Keep both, for all").click()
    expect(page.get_by_text("2 later files have paths of their own")).to_be_visible()
    paths = ["a.png", "a (2).png", "b.png", "b (2).png"]
    assert get_states(batch) == [(path, "read") for path in paths]
