"""The omissions that an export job reports."""

from archive.documents import collections
from archive.exports import lifecycle


def test_export_job_reports_omitted_refused_files(collection, refused_file, user, run_jobs):
    other_batch = collections.ensure_batch(collection=collection, name="box 2")
    for filters in ({}, {"folder": "a"}, {"batch": other_batch.uuid}):
        lifecycle.request_export(collection=collection, format="csv", filters=filters, by=user)
    run_jobs()
    assert [export.error_message for export in collection.exports.order_by("pk")] == [
        "Files left out as refused: 1 (box 1/b/notes.txt).",
        "",
        "",
    ]


def test_bag_includes_refused_files_without_reporting_them(
    collection, receive_scan, user, run_jobs
):
    receive_scan("notes.txt", b"not a scan")
    run_jobs()
    export = lifecycle.request_export(collection=collection, format="bag", by=user)
    run_jobs()
    export.refresh_from_db()
    assert (export.state, export.error_message) == ("done", "")
