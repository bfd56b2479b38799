"""The withdrawal of exports when their content is trashed or restricted."""

import pytest
from django.core.files.storage import default_storage

from archive.documents import boundaries, collections, metadata
from archive.exports import lifecycle, tasks
from archive.maintenance import trash
from archive.models import Export, Scan


@pytest.fixture
def run_export(collection, user, run_jobs, disable_auto_retrain, monkeypatch):
    # Documents from `add_document` have no stored original.
    monkeypatch.setattr(tasks, "write_file", lambda context, file: file.write(b"content"))

    def run_export(format_name="csv", **filters):
        export = lifecycle.request_export(
            collection=collection, format=format_name, by=user, filters=filters, ead_id="ead"
        )
        run_jobs()
        export.refresh_from_db()
        assert export.state == "done"
        return export

    return run_export


def get_states(*export_rows):
    return [Export.objects.get(pk=export.pk).state for export in export_rows]


def trash_path(collection, path):
    return trash.trash_scans(collection=collection, scans=Scan.objects.filter(path=path))


@pytest.mark.parametrize("format_name", ["csv", "bag", "pdf"])
def test_trashing_withdraws_only_exports_containing_the_scan(
    collection,
    add_document,
    receive_scan,
    run_export,
    format_name,
    django_capture_on_commit_callbacks,
):
    add_document("a/1.png")
    add_document("b/1.png")
    receive_scan("a/Thumbs.db", b"cache")
    containing, unrelated = run_export(format_name), run_export(format_name, folder="b")
    trash_path(collection, "a/Thumbs.db")
    assert get_states(containing, unrelated) == ["done", "done"]
    with django_capture_on_commit_callbacks(execute=True):
        trash_path(collection, "a/1.png")
    assert get_states(containing, unrelated) == ["withdrawn", "done"]
    assert not default_storage.exists(containing.file.name)
    assert default_storage.exists(unrelated.file.name)


def test_trashing_refused_file_withdraws_only_the_bag(
    collection, add_document, receive_scan, run_export
):
    add_document("1.png")
    receive_scan("notes.txt", b"not a scan")
    table, bag = run_export("csv"), run_export("bag")
    trash_path(collection, "notes.txt")
    assert get_states(table, bag) == ["done", "withdrawn"]


@pytest.mark.parametrize(("path", "expected"), [("a/1.png", "withdrawn"), ("b/1.png", "done")])
def test_trashing_withdraws_running_export_containing_the_scan(
    collection, add_document, user, run_jobs, disable_auto_retrain, monkeypatch, path, expected
):
    add_document("a/1.png")
    add_document("b/1.png")
    write_file = tasks.write_file

    def write_then_trash(context, file):
        write_file(context, file)
        trash_path(collection, path)

    monkeypatch.setattr(tasks, "write_file", write_then_trash)
    export = lifecycle.request_export(
        collection=collection, format="csv", by=user, filters={"folder": "a"}
    )
    run_jobs()
    assert get_states(export) == [expected]
    is_stored = default_storage.exists(f"{collection.uuid}/exports/{export.uuid}")
    assert is_stored == (expected == "done")


def test_queued_export_omits_trashed_scan(
    collection, add_document, user, run_jobs, disable_auto_retrain
):
    add_document("active.png")
    add_document("trashed.png")
    export = lifecycle.request_export(collection=collection, format="csv", by=user)
    trash_path(collection, "trashed.png")
    run_jobs()
    export.refresh_from_db()
    with export.file.open() as file:
        content = file.read()
    assert b"active.png" in content
    assert b"trashed.png" not in content


def test_emptying_trash_keeps_later_export_and_erases_the_path(
    collection, add_document, run_export, run_jobs, api_client
):
    add_document("active.png")
    add_document("trashed.png")
    Scan.objects.update(original="absent")
    earlier = run_export()
    root = f"/api/collections/{collection.uuid}/"
    scan_ids = [Scan.objects.get(path="trashed.png").uuid]
    [item] = api_client.post(f"{root}bin/add/", {"scans": scan_ids}, format="json").json()
    assert item["withdrawn_exports"] == 1
    url = f"{root}exports/{earlier.uuid}/"
    assert "trashed.png" in api_client.get(url).json()["problem"]
    assert api_client.get(f"{url}file/").status_code == 404
    later = run_export()
    trash.empty_trash(collection=collection)
    run_jobs()
    assert get_states(earlier, later) == ["withdrawn", "done"]
    message = api_client.get(url).json()["problem"]
    assert "the bin" in message
    assert "trashed.png" not in message


@pytest.mark.parametrize("format_name", ["csv", "bag", "pdf"])
def test_restricting_withdraws_only_exports_with_the_document_unmarked(
    add_document, run_export, format_name
):
    document = add_document("a/1.png")
    other = add_document("b/1.png")
    add_document("c/1.png")
    unmarked, unrelated = run_export(format_name), run_export(format_name, folder="c")
    metadata.update_metadata(document=document, restricted=True)
    assert get_states(unmarked, unrelated) == ["withdrawn", "done"]
    marked = run_export(format_name, folder="a")
    metadata.update_metadata(document=other, restricted=True)
    assert get_states(marked, unrelated) == ["done", "done"]


def test_restricting_joined_document_withdraws_export_of_its_part(add_document, run_export):
    add_document("1.png")
    second = add_document("2.png")
    export = run_export()
    joined = boundaries.join_to_previous(document=second)
    assert get_states(export) == ["done"]
    metadata.update_metadata(document=joined, restricted=True)
    assert get_states(export) == ["withdrawn"]


@pytest.mark.parametrize("action", ["trash", "restrict"])
def test_export_with_unknown_content_counts_as_containing_everything(
    collection, add_document, user, action
):
    document = add_document("1.png")
    export = collection.exports.create(format="csv", by=user, state="done")
    other_collection = collections.ensure_collection(name="Other")
    unrelated = other_collection.exports.create(format="csv", by=user, state="done")
    if action == "trash":
        trash_path(collection, "1.png")
    else:
        metadata.update_metadata(document=document, restricted=True)
    assert get_states(export, unrelated) == ["withdrawn", "done"]
