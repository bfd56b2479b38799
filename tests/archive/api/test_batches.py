"""The endpoints under `batches/`."""

import hashlib

from django.core.files.uploadedfile import SimpleUploadedFile

from archive.models import Batch, Scan
from tests.support.scans import draw_page, encode_pages

LETTER_PNG = encode_pages(draw_page("letter").resize((300, 400)))
INVOICE_PNG = encode_pages(draw_page("invoice").resize((300, 400)))


def upload_scan(client, batch, path, content):
    """Post `content` as one file, and return the response."""
    file = SimpleUploadedFile("scan", content)
    return client.post_multipart(f"batches/{batch.uuid}/scans/", file=file, path=path)


def test_batch_is_created_once_renamed_and_deleted(collection_api):
    batch = collection_api.post("batches/", name="Deeds", split="pages").json()
    assert (batch["name"], batch["split"], batch["progress"]["files"]) == ("Deeds", "pages", 0)
    assert collection_api.post("batches/", name="deeds").json()["id"] == batch["id"]
    path = f"batches/{batch['id']}/"
    assert collection_api.patch(path, name="Wills").json()["name"] == "Wills"
    assert collection_api.list_values("batches/", "name") == ["Wills"]
    collection_api.delete(path)
    assert collection_api.list_values("batches/", "name") == []


def test_uploaded_scan_is_listed_and_downloadable(collection_api, batch):
    first_response = upload_scan(collection_api, batch, "a.png", LETTER_PNG)
    second_response = upload_scan(collection_api, batch, "a.png", LETTER_PNG)
    assert (first_response.status_code, second_response.status_code) == (201, 200)
    scan = first_response.json()
    assert scan["sha256"] == hashlib.sha256(LETTER_PNG).hexdigest()
    path = f"batches/{batch.uuid}/scans/"
    assert collection_api.list_values(path, "id", state="waiting") == [scan["id"]]
    assert collection_api.list_values(path, "id", state="read") == []
    assert collection_api.get(f"{path}{scan['id']}/original/").getvalue() == LETTER_PNG


def test_plan_reports_progress_of_resumable_upload(collection_api, batch):
    descriptor = {"path": "a.png", "size": len(LETTER_PNG), "modified": 1}

    def upload_part(start, stop):
        file = SimpleUploadedFile("part", LETTER_PNG[start:stop])
        path = f"batches/{batch.uuid}/parts/"
        return collection_api.post_multipart(path, file=file, offset=start, **descriptor).json()

    def get_plan_step():
        [step] = collection_api.post("batches/plan/", batch=batch.name, files=[descriptor]).json()
        return step["known"], step["received"]

    assert upload_part(0, 100) == {"received": 100, "scan": None, "new": False}
    assert get_plan_step() == (False, 100)
    receipt = upload_part(100, None)
    assert (receipt["received"], receipt["new"]) == (len(LETTER_PNG), True)
    assert receipt["scan"]["path"] == "a.png"
    assert get_plan_step() == (True, 0)


def test_retry_queues_failed_scans(collection_api, collection, batch):
    upload_scan(collection_api, batch, "a.png", LETTER_PNG)
    collection.jobs.all().delete()
    Scan.objects.update(
        state=Scan.State.REFUSED, error_code="unreadable", error_message="could not be opened."
    )
    path = f"batches/{batch.uuid}/"
    assert collection_api.get(path).json()["progress"]["problems"] == 1
    progress = collection_api.post(f"{path}retry/").json()["progress"]
    assert (progress["problems"], progress["finished"]) == (0, False)


def test_resolve_paths_keeps_both_scans(collection_api, batch, run_jobs, stub_encoder):
    first_scan = upload_scan(collection_api, batch, "a.png", LETTER_PNG).json()
    run_jobs()
    upload_scan(collection_api, batch, "a.png", INVOICE_PNG)
    run_jobs()
    assert collection_api.list_values("documents/", "path") == ["a.png"]
    collection_api.post(
        f"batches/{batch.uuid}/resolve-paths/", scans=[first_scan["id"]], resolution="keep-both"
    )
    assert set(collection_api.list_values("documents/", "path")) == {"a.png", "a (2).png"}


def test_allow_accepting_enables_auto_accept(collection_api, batch):
    Batch.objects.update(auto_accept_enabled=False)
    assert collection_api.post(f"batches/{batch.uuid}/allow-accepting/").json()["name"] == "box 1"
    assert Batch.objects.get().auto_accept_enabled


def test_arrangement_counts_documents_by_directory(collection_api, batch, add_document):
    for path in ("deeds/a.png", "deeds/b.png", "wills/c.png"):
        add_document(path)
    units = collection_api.get(f"batches/{batch.uuid}/arrangement/").json()["results"]
    document_counts = {unit["path"]: unit["documents"] for unit in units}
    assert (document_counts["deeds"], document_counts["wills"]) == (2, 1)
