"""Restrictions and exports when several files arrive under one path."""

import csv
import io
import zipfile

import pytest
from django.urls import reverse

from archive.classification.tasks import segment
from archive.documents import collections
from archive.exports import lifecycle, tasks
from archive.exports.context import ExportContext
from archive.exports.registry import FORMATS
from archive.maintenance import trash
from archive.models import Export, Job, User
from archive.models.accounts import Role
from archive.search.filters import DocumentQuery
from tests.support.ingest import NEW, OLD, OTHER, post_resolution, restrict_document
from tests.support.scans import build_zip


def trash_scan(scan):
    trash.trash_scans(collection=scan.batch.collection, scans=scan.batch.scans.filter(pk=scan.pk))


def get_export_state(export):
    return Export.objects.get(pk=export.pk).state


def read_bag_rights(content):
    """Return the `dc.rights` of each file in the bag, in the order of `metadata.csv`."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        name = next(name for name in archive.namelist() if name.endswith("/metadata.csv"))
        return [
            row["dc.rights"] for row in csv.DictReader(io.StringIO(archive.read(name).decode()))
        ]


def test_restricting_rescan_hides_superseded_images(collection, upload_file, client):
    page = upload_file("a.png", OLD).pages.get()
    reader = User.objects.create_user("reader")
    collection.members.create(user=reader, role=Role.READER)
    client.force_login(reader)
    url = reverse("image", args=[collection.uuid, page.uuid, "thumbnail"])
    assert client.get(url).status_code == 200
    restrict_document(upload_file("a.png", NEW).documents.get())
    assert client.get(url).status_code == 404


def test_restricting_rescan_withdraws_export_of_superseded_file(
    collection, upload_file, user, run_jobs
):
    upload_file("a.png", OLD)
    export = lifecycle.request_export(collection=collection, format="jsonl", by=user)
    run_jobs()
    rescan = upload_file("a.png", NEW)
    other_batch = collections.ensure_batch(collection=collection, name="box 2")
    restrict_document(upload_file("a.png", OTHER, batch=other_batch).documents.get())
    assert get_export_state(export) == "done"
    restrict_document(rescan.documents.get())
    assert get_export_state(export) == "withdrawn"


@pytest.mark.parametrize("is_restricted", [True, False])
def test_rescan_inherits_restriction_from_trashed_file(upload_file, is_restricted):
    old = upload_file("a.png", OLD)
    if is_restricted:
        restrict_document(old.documents.get())
    trash_scan(old)
    assert upload_file("a.png", NEW).documents.get().restricted == is_restricted


def test_use_inherits_restriction_from_trashed_rescan(batch, upload_file, api_client):
    old, new = upload_file("a.png", OLD), upload_file("a.png", NEW)
    restrict_document(new.documents.get())
    trash_scan(new)
    post_resolution(api_client, old, "use")
    assert batch.documents.get().restricted


def test_bag_marks_damaged_rescan_of_restricted_file(upload_file, export_collection):
    restrict_document(upload_file("a.png", OLD).documents.get())
    upload_file("a.png", NEW[:200])
    upload_file("b.png", OTHER[:200])
    assert read_bag_rights(export_collection("bag")) == ["Restricted", "Restricted", ""]


def test_bag_marks_zip_with_restricted_member(
    batch, upload_file, export_collection, user, run_jobs
):
    container = upload_file("box.zip", build_zip({"a.png": OLD, "b.png": OTHER}))
    batch.scans.filter(pk=container.pk).update(
        error_code="zip_member_failed", error_message="has a member that cannot be unpacked."
    )
    unmarked = lifecycle.request_export(collection=batch.collection, format="bag", by=user)
    run_jobs()
    restrict_document(batch.documents.get(scan__path="box.zip/a.png"))
    assert read_bag_rights(export_collection("bag")) == ["Restricted", "Restricted", ""]
    assert get_export_state(unmarked) == "withdrawn"
    marked = lifecycle.request_export(collection=batch.collection, format="bag", by=user)
    run_jobs()
    restrict_document(upload_file("c.png", NEW).documents.get())
    assert get_export_state(marked) == "done"


def test_export_includes_file_rescanned_meanwhile(
    collection, upload_file, user, run_jobs, monkeypatch
):
    upload_file("a.png", OLD)
    write_file = tasks.write_file

    def rescan_and_write_file(context, file):
        upload_file("a.png", NEW)
        write_file(context, file)

    monkeypatch.setattr(tasks, "write_file", rescan_and_write_file)
    export = lifecycle.request_export(collection=collection, format="csv", by=user)
    run_jobs()
    Job.objects.update(error="")
    run_jobs()
    export.refresh_from_db()
    assert export.state == "done"
    assert b"a.png" in export.file.read()


def test_streamed_export_includes_file_rescanned_meanwhile(collection, upload_file):
    upload_file("a.png", OLD)
    context = ExportContext(
        DocumentQuery(collection, {}),
        FORMATS["csv"],
        on_progress=lambda *_: upload_file("a.png", NEW),
    )
    assert [document.scan.open().read() for document in context] == [NEW]


def test_splitting_locks_collection_before_batch(batch, add_document, monkeypatch):
    add_document("a.png")
    locked = []
    monkeypatch.setattr(segment, "lock_collection", locked.append)
    monkeypatch.setattr(segment, "lock_batch", locked.append)
    segment.propose_boundaries(
        Job.objects.create(kind=Job.Kind.SEGMENT, collection=batch.collection, batch=batch)
    )
    assert locked[:2] == [batch.collection, batch]
