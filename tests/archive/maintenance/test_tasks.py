"""The permanent deletion of trashed data."""

import pytest
from django.db import connection

from archive.maintenance import trash
from archive.models import Collection, Decision, Scan, SearchEntry
from archive.storage import fixity
from classifier.components.ridge.ngrams import HASHER
from classifier.serialization import deserialize_states
from tests.support.scans import build_zip, draw_page, encode_pages

LETTER, INVOICE, MINUTES = (
    encode_pages(draw_page(kind)) for kind in ("letter", "invoice", "minutes")
)


pytestmark = pytest.mark.usefixtures("stub_encoder")


def list_stored_files(collection, settings):
    return [
        path for path in (settings.FILES_DIR / str(collection.uuid)).rglob("*") if path.is_file()
    ]


def test_purge_removes_files_and_terms(collection, batch, receive_scan, run_jobs, settings):
    receive_scan("box.zip", build_zip({"m.png": MINUTES, "i.png": INVOICE}), label="invoice")
    for path in ("a.png", "copy.png"):
        receive_scan(path, LETTER, label="letter")
    run_jobs()

    def collect_model_terms():
        files = [
            path
            for path in list_stored_files(collection, settings)
            if path.suffix == ".safetensors"
        ]
        term_hashes = set()
        for path in files:
            with deserialize_states(path.read_bytes()) as (_, states):
                term_hashes |= set(states["neighbours"]["text.terms"].tolist())
        return term_hashes

    [term_hash] = HASHER.transform([[("carried", 1)]]).indices
    assert term_hash in collect_model_terms()
    trash.trash_scans(
        collection=collection, scans=batch.scans.filter(path__in=["box.zip/m.png", "copy.png"])
    )
    trash.empty_trash(collection=collection)
    run_jobs()
    collection.refresh_from_db()
    assert collection.active_version
    assert term_hash not in collect_model_terms()
    files = list_stored_files(collection, settings)
    assert {path.read_bytes() for path in files if "originals" in path.parts} == {LETTER, INVOICE}
    assert sum(path.suffix == ".webp" for path in files) == 4
    assert not SearchEntry.objects.filter(terms__contains="carried").exists()
    connection.check_constraints()


def test_collection_is_trashed_restored_and_purged(
    trained_collection, api_client, run_jobs, settings
):
    assert api_client.delete(f"/api/collections/{trained_collection.uuid}/").status_code == 204
    assert (
        api_client.get(f"/api/collections/{trained_collection.uuid}/documents/").status_code == 404
    )
    api_client.post(f"/api/deleted-collections/{trained_collection.uuid}/restore/")
    assert Collection.objects.get().documents.count() == 12
    trash.trash_batch(batch=trained_collection.batches.get())
    trash.trash_collection(collection=trained_collection)
    api_client.delete(f"/api/deleted-collections/{trained_collection.uuid}/")
    run_jobs()
    assert (Collection.all_objects.count(), Decision.objects.count()) == (0, 0)
    assert list_stored_files(trained_collection, settings) == []


def test_purge_keeps_zip_that_is_not_unpacked(batch, receive_scan, run_jobs, disable_auto_retrain):
    receive_scan("box.zip", build_zip({"a.png": LETTER}))
    run_jobs()
    pending_zip, _ = receive_scan("box.zip", build_zip({"b.png": INVOICE}))
    pending_zip.jobs.all().delete()
    trash.trash_scans(collection=batch.collection, scans=batch.scans.filter(path="box.zip/a.png"))
    trash.empty_trash(collection=batch.collection)
    run_jobs()
    assert list(batch.scans.all()) == [pending_zip]
    assert fixity.verify_scan(pending_zip) == ""


def test_purge_keeps_version_trained_after_deletion(
    trained_collection, batch, train_model, run_jobs
):
    earlier = trained_collection.active_version
    trash.trash_scans(collection=trained_collection, scans=batch.scans.filter(path="letter/0.png"))
    later = train_model()
    Scan.objects.update(original="none")
    trash.empty_trash(collection=trained_collection)
    run_jobs()
    assert dict(trained_collection.versions.values_list("pk", "state")) == {
        earlier.pk: "expired",
        later.pk: "done",
    }
