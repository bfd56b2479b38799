"""Restoring and purging from a page that is out of date."""

from playwright.sync_api import expect

from archive.maintenance import trash
from archive.models import Collection, Scan


def purge_listed_items(page):
    """Confirm and submit the form that empties the trash."""
    page.get_by_label("I know that this cannot be undone").check()
    page.get_by_role("button", name="Remove for good").click()


def test_stale_trash_page_removes_only_listed_items(open_page, user, collection, add_document):
    for path in ("listed.png", "later.png"):
        add_document(path)
    trash.trash_scans(collection=collection, scans=Scan.objects.filter(path="listed.png"))
    page, stale_page = (open_page(user, "bin", collection.uuid) for _ in range(2))
    trash.trash_scans(collection=collection, scans=Scan.objects.filter(path="later.png"))
    purge_listed_items(page)
    expect(page.get_by_text("1 item was deleted since you opened the page")).to_be_visible()
    expect(page.get_by_role("rowheader")).to_have_text(["box 1: later.png"])
    stale_page.get_by_role("button", name="Bring back").click()
    expect(stale_page.get_by_text("no longer in the bin")).to_be_visible()


def test_undo_of_purged_item_reports_it(open_page, user, collection, add_document):
    for path in ("a.png", "b.png"):
        add_document(path)
    page = open_page(user, "documents", collection.uuid)
    page.locator(".pick").first.check()
    page.get_by_role("button", name="Move to the bin").click()
    expect(page.get_by_text("1 file is in the bin.")).to_be_visible()
    trash.empty_trash(collection=collection)
    with page.expect_response(page.url):
        page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)
    expect(page.get_by_text("no longer in the bin")).to_be_visible()


def test_stale_status_page_keeps_collection_trashed_again(open_page, user, collection):
    trash.trash_collection(collection=collection)
    page, stale_page = (open_page(user, "administration") for _ in range(2))
    trash.restore_collection(collection=collection)
    trash.trash_collection(collection=collection)
    for expected_message in ("deleted again", "is being removed for good"):
        page.get_by_label("Destroy its originals and decisions").check()
        page.get_by_role("button", name="Remove for good").click()
        expect(page.get_by_text(expected_message)).to_be_visible()
        assert Collection.all_objects.get().is_purging == (expected_message != "deleted again")
    stale_page.get_by_role("button", name="Bring back").click()
    expect(stale_page.get_by_text("no longer in the bin")).to_be_visible()
