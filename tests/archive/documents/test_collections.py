"""Creating collections and batches under existing names, and renaming them."""

import io

import pytest
from django.core.management import call_command

from archive.documents import collections
from archive.errors import InvalidRequestError
from archive.exports import lifecycle
from archive.maintenance import trash
from archive.models import Batch, Collection, Job
from tests.support.jobs import claim_job


@pytest.fixture
def collection_url(collection):
    return f"/api/collections/{collection.uuid}/"


def test_create_collection_keeps_existing_settings(api_client, collection):
    settings = {"tolerance": 1, "ocr": "paper"}
    existing = api_client.post("/api/collections/", {"name": "TOWN_archive", **settings})
    created = api_client.post("/api/collections/", {"name": "Estate", **settings})
    assert list(Collection.objects.values_list("name", "tolerance", "ocr")) == [
        ("Estate", 1, "paper"),
        ("Town archive", 5, "standard"),
    ]
    assert (existing.status_code, existing.json()["id"]) == (201, str(collection.uuid))
    assert (existing.json()["new"], created.json()["new"]) == (False, True)


def test_create_batch_without_split_returns_existing_batch(api_client, collection):
    batch = collections.ensure_batch(collection=collection, name="loose", split="pages")
    url = f"/api/collections/{collection.uuid}/batches/"
    assert api_client.post(url, {"name": "Loose"}).json().get("id") == str(batch.uuid)
    assert api_client.post(url, {"name": "Loose", "split": "files"}).status_code == 400


def test_rename_collection_refuses_taken_name(api_client, collection, collection_url):
    collections.ensure_collection(name="Estate")
    assert api_client.patch(collection_url, {"name": "ESTATE", "tolerance": 1}).status_code == 400
    renamed = api_client.patch(collection_url, {"name": "Town Archive"}).json()
    assert (renamed["name"], renamed["tolerance"]) == ("Town Archive", 5)


def test_rename_batch_refuses_taken_name(batch):
    collections.ensure_batch(collection=batch.collection, name="box 2")
    with pytest.raises(InvalidRequestError, match="box 2"):
        collections.rename_batch(batch=batch, name="Box_2")


def test_rename_batch_updates_exports_and_trash(collection, batch, add_document, export_collection):
    add_document("a.png", page_text="harbour")
    trashed_scans = batch.scans.filter(pk=add_document("b.png").scan_id)
    trash.trash_scans(collection=collection, scans=trashed_scans)
    collections.rename_batch(batch=batch, name="Deeds")
    assert b"Deeds,a.png" in export_collection("csv", q="harbour")
    assert trash.get_trash_items(collection).get().name == "Deeds"


def test_rename_restarts_running_export(collection, batch, user):
    lifecycle.request_export(collection=collection, format="csv", by=user)
    claim_job(Job.objects.get(kind=Job.Kind.EXPORT))
    collections.rename_batch(batch=batch, name="Deeds")
    assert Job.objects.get(kind=Job.Kind.EXPORT).claimed is None


def test_watch_resumes_renamed_batch(collection, batch, tmp_path, monkeypatch):
    def raise_interrupt(*args):
        raise KeyboardInterrupt

    monkeypatch.setattr(
        "archive.workers.waiting.CommandSupervisor.ensure_workers_for", raise_interrupt
    )
    for name in ("Parish", "Borough"):
        collections.rename_collection(collection=collection, name=name)
    collections.rename_batch(batch=batch, name="Deeds")
    output = io.StringIO()
    call_command("watch", tmp_path, collection="Town archive", batch="box 1", stdout=output)
    assert "“Deeds”" in output.getvalue()
    assert (Collection.objects.count(), Batch.objects.count()) == (1, 1)


def test_former_collection_name_can_be_reused(api_client, collection):
    collections.rename_collection(collection=collection, name="Parish")
    assert collections.find_collection(name="Town archive") == collection
    assert api_client.post("/api/collections/", {"name": "Town archive"}).json()["new"]
    assert collections.find_collection(name="Town archive") != collection


def test_purge_removes_renamed_collection(collection, batch, run_jobs):
    collections.rename_batch(batch=batch, name="Deeds")
    collections.rename_collection(collection=collection, name="Parish")
    trash.trash_collection(collection=collection)
    trash.purge_collection(collection=collection)
    run_jobs()
    assert not Collection.all_objects.exists()


def test_former_batch_name_can_be_reused(api_client, batch, collection_url):
    renamed = api_client.patch(f"{collection_url}batches/{batch.uuid}/", {"name": "Deeds"})
    assert renamed.json().get("name") == "Deeds"
    assert api_client.post(f"{collection_url}batches/", {"name": "box 1"}).json()["name"] == "box 1"


def test_sample_does_not_reuse_renamed_collection(api_client, collection):
    for name in ("Sample", "Parish"):
        collections.rename_collection(collection=collection, name=name)
    assert api_client.post("/api/collections/sample/").json()["name"] == "Sample"
    assert not collection.batches.exists()
