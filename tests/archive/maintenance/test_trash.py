"""Moving items to the trash, restoring them and selecting them for a purge."""

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from archive.documents import collections
from archive.errors import InvalidRequestError
from archive.maintenance import trash
from archive.models import Collection, PageContent, Prediction, Scan
from archive.review import audits, types
from archive.search.filters import DocumentQuery
from archive.storage import images
from tests.support.scans import draw_page, encode_pages

pytestmark = pytest.mark.usefixtures("stub_encoder", "stub_ocr")


@pytest.fixture
def root_url(collection):
    return f"/api/collections/{collection.uuid}/"


@pytest.fixture
def scans(add_document, disable_auto_retrain):
    scans = [add_document(path).scan for path in ("a.png", "b.png", "c.png")]
    Scan.objects.update(original="absent")
    return scans


@pytest.fixture
def trash_scan(api_client, root_url):
    def trash_scan(scan):
        [item] = api_client.post(
            f"{root_url}bin/add/", {"scans": [scan.uuid]}, format="json"
        ).json()
        return item["id"]

    return trash_scan


@pytest.fixture
def restore_items(api_client, root_url):
    return lambda *ids: api_client.post(f"{root_url}bin/restore/", {"items": ids}, format="json")


@pytest.fixture
def list_items(api_client, root_url):
    return lambda: api_client.get(f"{root_url}bin/").json()["results"]


@pytest.fixture
def empty_trash(api_client, root_url, run_jobs):
    def empty_trash(**body):
        response = api_client.post(f"{root_url}bin/empty/", body, format="json")
        run_jobs()
        return response.status_code

    return empty_trash


def get_paths_by_batch(collection):
    return {
        batch.name: [document.scan.path for document in batch.documents.in_original_order()]
        for batch in collection.batches.all()
    }


def test_empty_removes_only_listed_items(scans, trash_scan, list_items, empty_trash, restore_items):
    listed_id = trash_scan(scans[0])
    listed_items = list_items()
    later_id = trash_scan(scans[1])
    assert empty_trash(items=listed_items) == 204
    assert [scan.path for scan in Scan.objects.order_by("path")] == ["b.png", "c.png"]
    response = restore_items(listed_id, later_id)
    assert response.status_code == 409
    assert "no longer in the bin" in response.json()["detail"]
    assert restore_items(later_id).status_code == 200


def test_empty_without_list_removes_everything(scans, trash_scan, empty_trash):
    trash_scan(scans[0])
    assert (empty_trash(items=[]), empty_trash(item=[])) == (204, 400)
    assert Scan.objects.count() == 3
    assert empty_trash() == 204
    assert Scan.objects.count() == 2


def test_empty_keeps_batch_that_was_trashed_again(
    batch, scans, list_items, empty_trash, restore_items
):
    trash.trash_batch(batch=batch)
    stale_items = list_items()
    restore_items(batch.uuid)
    batch.refresh_from_db()
    trash.trash_batch(batch=batch)
    empty_trash(items=stale_items)
    assert Scan.objects.count() == 3
    empty_trash(items=list_items())
    assert Scan.objects.count() == 0


def test_empty_removes_images_of_superseded_pages(scans, trash_scan, empty_trash, collection):
    page = scans[0].pages.get()
    image_name = default_storage.save(
        images.get_image_name(collection, page.uuid, None, "thumbnail"), ContentFile(b"image")
    )
    scans[0].pages.update(superseded_at=page.created)
    trash_scan(scans[0])
    assert default_storage.exists(image_name)
    empty_trash()
    assert not default_storage.exists(image_name)


def test_purge_keeps_collection_that_was_trashed_again(collection, api_client, run_jobs):
    url = f"/api/deleted-collections/{collection.uuid}/"
    trash.trash_collection(collection=collection)
    stale_timestamp = api_client.get(url).json()["binned"]
    api_client.post(f"{url}restore/")
    trash.trash_collection(collection=collection)
    assert api_client.delete(url, query_params={"binned": stale_timestamp}).status_code == 409
    timestamp = api_client.get(url).json()["binned"]
    assert api_client.delete(url, query_params={"binned": timestamp}).status_code == 204
    run_jobs()
    assert not Collection.all_objects.exists()


@pytest.mark.parametrize("order", [(0, 1, 2), (0, 2, 1), (2, 1, 0)])
def test_restore_in_any_order_yields_the_original_batch(
    collection, batch, scans, trash_scan, restore_items, list_items, order
):
    item_ids = [trash_scan(scans[0]), trash_scan(scans[1]), batch.uuid]
    trash.trash_batch(batch=batch)
    expected_paths = []
    for index in order:
        assert restore_items(item_ids[index]).status_code == 200
        expected_paths.append(scans[index].path)
        assert get_paths_by_batch(collection) == {"box 1": sorted(expected_paths)}
    assert collection.batches.get() == batch
    assert list_items() == []


def test_restore_of_file_keeps_the_audit_of_its_trashed_batch(
    trained_collection, batch, trash_scan, restore_items
):
    item_id = trash_scan(batch.scans.get(path="letter/0.png"))
    Prediction.objects.update(accepted=True)
    audit = audits.start_audit(batch=batch)
    trash.trash_batch(batch=batch)
    restore_items(item_id)
    assert not batch.audits.exists()
    restore_items(batch.uuid)
    assert batch.audits.get(state="open") == audit


def test_restore_reunites_files_of_a_purged_batch(
    collection, batch, scans, trash_scan, restore_items, list_items, empty_trash
):
    item_ids = [trash_scan(scans[0]), trash_scan(scans[1])]
    trash.trash_batch(batch=batch)
    empty_trash(items=[item for item in list_items() if item["id"] not in item_ids])
    for item_id in reversed(item_ids):
        restore_items(item_id)
    assert get_paths_by_batch(collection) == {"box 1": ["a.png", "b.png"]}


def test_restore_of_reused_path_keeps_both_files(
    collection, batch, scans, trash_scan, restore_items, add_document
):
    item_id = trash_scan(scans[0])
    add_document("a.png")
    trash.trash_batch(batch=batch)
    restore_items(item_id)
    restore_items(batch.uuid)
    assert get_paths_by_batch(collection) == {
        "box 1": ["a.png", "b.png", "c.png"],
        "box 1 (2)": ["a.png"],
    }


def test_trashed_documents_are_hidden_and_restored_unchanged(
    trained_collection, batch, api_client, export_collection
):
    expected_export = export_collection("csv", status="confirmed")
    [item] = trash.trash_documents(
        collection=trained_collection,
        documents=DocumentQuery(trained_collection, {"q": "kindly"}).documents,
    )
    root_url = f"/api/collections/{trained_collection.uuid}"
    for path in (
        "documents/",
        "documents/?q=kindly",
        "pages/",
        f"batches/{batch.uuid}/scans/",
        "export/csv/",
    ):
        assert b"letter/0" not in api_client.get(f"{root_url}/{path}").getvalue(), path
    trash.trash_batch(batch=batch)
    assert not trained_collection.documents.exists()
    assert trash.restore_item(item=batch) == trash.restore_item(item=item)
    assert export_collection("csv", status="confirmed") == expected_export


def test_restore_applies_later_type_merges(trained_collection, batch):
    trash.trash_batch(batch=batch)
    types.merge_type(
        doc_type=trained_collection.types.get(normalized_name="letter"),
        into=trained_collection.types.get(normalized_name="minutes"),
    )
    collections.ensure_batch(collection=trained_collection, name="Box 1")
    assert trash.restore_item(item=batch).name == "box 1 (2)"
    assert (
        trained_collection.documents.filter(confirmed_type__normalized_name="minutes").count() == 6
    )


def test_trash_documents_rejects_part_of_a_scan(
    collection, receive_scan, run_jobs, disable_auto_retrain
):
    batch = collections.ensure_batch(collection=collection, name="pages", split="pages")
    receive_scan(
        "a.tif",
        encode_pages(draw_page("letter"), draw_page("minutes"), image_format="TIFF"),
        batch=batch,
    )
    run_jobs()
    with pytest.raises(InvalidRequestError, match="not selected"):
        trash.trash_documents(collection=collection, documents=batch.documents.filter(first_page=2))


def test_jobs_of_trashed_batch_resume_after_restore(
    batch, receive_scan, run_jobs, disable_auto_retrain
):
    receive_scan("a.png", encode_pages(draw_page("letter")))
    trash.trash_batch(batch=batch)
    run_jobs()
    assert not PageContent.objects.exists()
    trash.restore_item(item=batch)
    run_jobs()
    assert batch.documents.get().is_processed
