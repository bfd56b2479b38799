"""A new file under a path that its batch already has."""

import pytest
from django.core.management import call_command

from archive.documents import boundaries, collections, metadata
from archive.exports import lifecycle
from archive.ingest import uploads
from archive.maintenance import trash
from archive.models import Decision, Document, Job, Page, Prediction, SearchEntry
from archive.review import audits, decisions
from archive.search.counts import get_batch_progress
from archive.search.document_sets import DocumentSet
from archive.storage import fixity
from tests.support.ingest import (
    NEW,
    OLD,
    OTHER,
    TWO_PAGES,
    build_bag,
    encode_small_scan,
    get_states,
    post_resolution,
    restrict_document,
)
from tests.support.scans import build_zip

TWO_NEW_PAGES = encode_small_scan("invoice", "minutes", image_format="TIFF")


@pytest.fixture
def described_document(upload_file, collection, user):
    document = upload_file("a.png", OLD).documents.get()
    decisions.confirm_type(
        document=document, doc_type=collection.types.get(normalized_name="letter"), by=user
    )
    metadata.update_metadata(document=document, title="To the mayor", by=user)
    Document.objects.update(note="Torn", flagged_by=user)
    return document


def get_contents(batch):
    """Return the content of each page's file, grouped by document."""
    documents = batch.documents.in_original_order()
    return [[page.scan.open().read() for page in document.pages.all()] for document in documents]


def get_metadata(document):
    return (
        document.confirmed_type and document.confirmed_type.normalized_name,
        document.title,
        document.note,
    )


def test_rescan_clears_previous_error(batch, upload_file):
    assert upload_file("a.png", OLD[:200]).error_message
    upload_file("a.png", NEW)
    assert get_states(batch) == [("a.png", "superseded"), ("a.png", "read")]
    assert get_batch_progress(batch).problems == 0


def test_rescan_is_the_only_document_under_its_path(
    batch, upload_file, api_client, export_collection
):
    old, new = upload_file("a.png", OLD), upload_file("a.png", NEW)
    assert get_contents(batch) == [[NEW]]
    assert DocumentSet.for_collection(batch.collection).count() == 1
    assert [entry.page.scan for entry in SearchEntry.objects.all()] == [new]
    pages = api_client.get(f"/api/collections/{batch.collection.uuid}/pages/").json()["results"]
    assert [page["id"] for page in pages] == [str(new.pages.get().uuid)]
    assert new.sha256.encode() in export_collection("csv")
    assert old.sha256.encode() not in export_collection("csv")


def test_superseded_original_survives_purge(batch, upload_file, api_client, run_jobs):
    old, new = upload_file("a.png", OLD), upload_file("a.png", NEW)
    trash.trash_scans(collection=batch.collection, scans=batch.scans.filter(pk=new.pk))
    assert trash.get_trash_items(batch.collection).update(is_purging=True) == 1
    Job.objects.create(kind=Job.Kind.PURGE, collection=batch.collection)
    run_jobs()
    assert get_states(batch) == [("a.png", "superseded")]
    assert fixity.verify_scan(old) == ""
    url = f"/api/collections/{batch.collection.uuid}/batches/{batch.uuid}/scans/{old.uuid}/"
    assert api_client.get(url + "original/").getvalue() == OLD
    post_resolution(api_client, old, "use")
    assert get_contents(batch) == [[OLD]]


def test_rescan_returns_from_trash_into_its_batch(batch, upload_file):
    upload_file("a.png", OLD)
    scans = batch.scans.filter(pk=upload_file("a.png", NEW).pk)
    [item] = trash.trash_scans(collection=batch.collection, scans=scans)
    assert trash.restore_item(item=item) == batch


@pytest.mark.parametrize("content", [b"", NEW[:200], TWO_NEW_PAGES[:-500]], ids=len)
def test_unreadable_rescan_does_not_supersede(batch, upload_file, content):
    upload_file("a.png", OLD)
    assert upload_file("a.png", content).error_message
    assert get_states(batch) == [("a.png", "read"), ("a.png", "refused")]
    assert get_contents(batch) == [[OLD]]


def test_rescan_inherits_metadata(batch, upload_file, described_document, user):
    restrict_document(described_document)
    document = upload_file("a.png", NEW).documents.get()
    assert get_metadata(document) == ("letter", "To the mayor", "Torn")
    assert (document.restricted, document.is_processed, document.decision.by) == (True, True, user)
    assert Decision.objects.filter(document=described_document).count() == 1


def test_rescan_inherits_retired_type(upload_file, described_document, collection):
    collection.types.filter(normalized_name="letter").update(retired=True)
    assert upload_file("a.png", NEW).documents.get().confirmed_type.normalized_name == "letter"


def test_rescan_with_other_page_count_inherits_only_restriction(collection, upload_file):
    batch = collections.ensure_batch(collection=collection, name="pages", split="pages")
    restrict_document(
        upload_file("a.tif", TWO_PAGES, batch=batch, label="letter").documents.get(first_page=2)
    )
    upload_file("a.tif", NEW, batch=batch)
    assert list(batch.documents.values_list("restricted", "confirmed_type")) == [(True, None)]


def test_rescan_keeps_manual_split(batch, upload_file, collection, user):
    document = upload_file("a.tif", TWO_PAGES).documents.get()
    second = boundaries.split_document(document=document, before=2)[1]
    decisions.confirm_type(
        document=second, doc_type=collection.types.get(normalized_name="minutes"), by=user
    )
    upload_file("a.tif", TWO_NEW_PAGES)
    assert get_contents(batch) == [[TWO_NEW_PAGES], [TWO_NEW_PAGES]]
    assert batch.documents.confirmed().get().first_page == 2


def test_rescan_replaces_page_of_document_across_files(batch, upload_file, api_client):
    upload_file("1.png", OTHER)
    old = upload_file("2.png", OLD)
    document = boundaries.join_to_previous(document=old.documents.get())
    metadata.update_metadata(document=document, title="Joined")
    new = upload_file("2.png", NEW)
    assert get_contents(batch) == [[OTHER, NEW]]
    assert batch.documents.values_list("title", "is_processed", "page_count").get() == (
        "Joined",
        True,
        2,
    )
    post_resolution(api_client, old, "use")
    assert (batch.documents.get(), get_contents(batch)) == (document, [[OTHER, OLD]])
    post_resolution(api_client, new, "keep-both")
    assert sorted(get_contents(batch), key=len) == [[NEW], [OTHER, OLD]]


def test_rescan_withdraws_open_audit(trained_collection, batch, upload_file):
    document = upload_file("a.png", OLD).documents.get()
    assert Prediction.objects.filter(document=document).update(accepted=True)
    audit = audits.start_audit(batch=batch)
    upload_file("a.png", NEW)
    audit.refresh_from_db()
    assert audit.state == "withdrawn"


def test_rescan_cancels_reading_of_previous_file(batch, receive_scan, run_jobs, api_client):
    old, _ = receive_scan("a.png", OLD)
    receive_scan("a.png", NEW)
    run_jobs()
    assert get_contents(batch) == [[NEW]]
    post_resolution(api_client, old, "use")
    run_jobs()
    assert get_states(batch) == [("a.png", "read"), ("a.png", "superseded")]
    assert batch.documents.get().is_processed


def test_superseded_content_uploaded_again_changes_nothing(batch, upload_file):
    scans = [upload_file("a.png", content) for content in (OLD, NEW, OLD, NEW)]
    assert scans[:2] == scans[2:]
    assert get_contents(batch) == [[NEW]]


def test_changed_zip_supersedes_changed_members_only(batch, upload_file):
    upload_file("box.zip", build_zip({"1.png": OTHER, "2.png": OLD}))
    unchanged = batch.documents.get(scan__path="box.zip/1.png")
    upload_file("box.zip", build_zip({"1.png": OTHER, "2.png": NEW}))
    assert get_contents(batch) == [[OTHER], [NEW]]
    assert batch.documents.in_original_order().first() == unchanged
    superseded = [path for path, state in get_states(batch) if state == "superseded"]
    assert superseded == ["box.zip", "box.zip/2.png"]


@pytest.mark.parametrize(
    "first_bag",
    [
        build_bag({"a.png": OLD}),
        build_bag({"a.png": NEW}) | {"data/a.png": OLD},
        build_bag({"a.png": OLD}) | {"data/a.png": NEW},
    ],
    ids=["valid", "corrupt payload", "corrupt manifest"],
)
def test_repaired_bag_leaves_no_error(batch, upload_file, first_bag):
    for path, content in [*first_bag.items(), *build_bag({"a.png": NEW}).items()]:
        upload_file(path, content)
    assert get_contents(batch) == [[NEW]]
    assert get_batch_progress(batch).problems == 0


def test_use_restores_previous_document(batch, upload_file, described_document, api_client):
    upload_file("a.png", NEW)
    for _ in range(2):
        post_resolution(api_client, described_document.scan, "use")
    assert batch.documents.get() == described_document
    assert get_metadata(batch.documents.get()) == ("letter", "To the mayor", "Torn")
    assert SearchEntry.objects.get().page == Page.objects.get()
    assert get_states(batch) == [("a.png", "read"), ("a.png", "superseded")]


def test_use_keeps_later_restriction(batch, upload_file, api_client):
    old = upload_file("a.png", OLD)
    restrict_document(upload_file("a.png", NEW).documents.get())
    post_resolution(api_client, old, "use")
    assert batch.documents.values_list("scan", "restricted").get() == (old.pk, True)


def test_use_restores_partial_restriction(collection, upload_file, api_client):
    batch = collections.ensure_batch(collection=collection, name="pages", split="pages")
    old = upload_file("a.tif", TWO_PAGES, batch=batch)
    restrict_document(old.documents.get(first_page=2))
    upload_file("a.tif", TWO_NEW_PAGES, batch=batch)
    post_resolution(api_client, old, "use")
    assert [document.restricted for document in batch.documents.in_original_order()] == [
        False,
        True,
    ]


def test_keep_both_renames_later_file(batch, upload_file, described_document, api_client):
    upload_file("a.png", NEW, modified=1)
    for _ in range(2):
        post_resolution(api_client, described_document.scan, "keep-both")
    descriptor = uploads.FileDescriptor("a.png", len(NEW), 1)
    assert descriptor in uploads.get_known_files(batch, uses_directory_labels=False)
    upload_file("a.png", NEW)
    assert {document.scan.path: get_metadata(document) for document in batch.documents.all()} == {
        "a.png": ("letter", "To the mayor", "Torn"),
        "a (2).png": (None, "", ""),
    }


@pytest.mark.parametrize(
    ("resolution", "expected"), [("use", ["a.png"]), ("keep-both", ["a (2).png", "a.png"])]
)
def test_stored_duplicate_path_is_resolved_on_request(
    batch, add_document, api_client, resolution, expected
):
    first, _ = add_document("a.png"), add_document("a.png")
    assert batch.scans.with_path_conflicts().filter(has_path_conflict=True).count() == 2
    post_resolution(api_client, first.scan, resolution)
    assert sorted(batch.documents.values_list("scan__path", flat=True)) == expected
    assert batch.documents.get(scan__path="a.png") == first


def test_plan_reports_files_that_supersede(batch, upload_file):
    upload_file("a.png", OLD, modified=1)
    upload_file("b.png", OTHER, modified=1)
    rows = [("a.png", len(NEW), 2), ("b.png", len(OTHER), 1), ("c.png", 1, 1)]
    descriptors = [uploads.FileDescriptor(*row) for row in rows]
    steps = uploads.plan_upload(
        batch=batch, root="", descriptors=descriptors, uses_directory_labels=False
    )
    assert [step.supersedes for step in steps] == [True, False, False]


def test_import_scans_reports_superseded_files(batch, tmp_path, monkeypatch, run_jobs, capsys):
    module = "archive.management.commands.import_scans"
    monkeypatch.setattr(f"{module}.CommandSupervisor.ensure_workers", lambda *arguments: None)
    monkeypatch.setattr(f"{module}.wait_for_jobs", lambda *arguments: run_jobs())
    path = tmp_path / "a.png"
    outputs = []
    for content in (OLD, NEW, NEW, OLD):
        path.write_bytes(content)
        call_command("import_scans", path, collection=batch.collection.name, batch=batch.name)
        outputs.append(capsys.readouterr().out)
    assert ["a.png superseded" in output for output in outputs] == [False, True, False, False]
    assert ["stays superseded" in output for output in outputs] == [False, False, False, True]


def test_restricting_rescan_withdraws_pdf_export(upload_file, collection, user, run_jobs):
    upload_file("a.png", OLD)
    export = lifecycle.request_export(collection=collection, format="pdf", by=user)
    run_jobs()
    document = upload_file("a.png", NEW).documents.get()
    export.refresh_from_db()
    assert export.state == "done"
    metadata.update_metadata(document=document, restricted=True)
    export.refresh_from_db()
    assert export.state == "withdrawn"
