"""What the export page says about withdrawn exports and outdated filters."""

from uuid import uuid4

from playwright.sync_api import expect

from archive.documents import collections, metadata
from archive.exports import lifecycle
from archive.maintenance import trash
from archive.review import types


def test_export_page_explains_withdrawal(
    open_page, user, collection, batch, add_document, receive_scan, run_jobs, disable_auto_retrain
):
    document = add_document("a/1.png")
    for path in ("b/1.png", "c/1.png"):
        add_document(path)
    receive_scan("c/notes.txt", b"not a scan")
    run_jobs()
    for directory in "abc":
        lifecycle.request_export(
            collection=collection, format="csv", by=user, filters={"folder": directory}
        )
    run_jobs()
    metadata.update_metadata(document=document, restricted=True)
    stale_page = open_page(user, "export", collection.uuid)
    page = open_page(user, "batch", collection.uuid, batch.uuid)
    page.get_by_role("button", name="Move to the bin b/1.png").click()
    expect(page.get_by_text("1 export that held it was withdrawn.")).to_be_visible()

    rows = stale_page.locator("#exports tr")
    rows.nth(1).get_by_role("link", name="Download").click()
    expect(rows.nth(1)).to_contain_text("b/1.png was moved to the bin")
    expect(rows.nth(2)).to_contain_text("a/1.png was restricted")
    expect(rows.nth(0)).to_contain_text("Files left out as refused: 1 (box 1/c/notes.txt).")
    with stale_page.expect_download():
        stale_page.get_by_role("link", name="Download").click()


def test_export_page_names_merged_and_deleted_filters(open_page, user, collection, add_document):
    add_document("1.png", "letter", confirmed=True)
    source = collection.types.get(normalized_name="letter")
    target = collection.types.get(normalized_name="minutes")
    trashed_batch = collections.ensure_batch(collection=collection, name="box 2")
    for filters in ({"type": uuid4()}, {"batch": uuid4()}, {"batch": trashed_batch.uuid}):
        lifecycle.request_export(collection=collection, format="csv", by=user, filters=filters)
    types.merge_type(doc_type=source, into=target)
    trash.trash_batch(batch=trashed_batch)
    page = open_page(user, "export", collection.uuid, type=source.uuid)
    expect(page.get_by_text(f"Type: {source}, merged into {target}.")).to_be_visible()
    expect(page.locator(".figures dd").first).to_have_text("1")
    expect(page.locator("#exports th")).to_contain_text(
        ["Batch: box 2, in the bin", "Batch: deleted", "Type: deleted"]
    )
