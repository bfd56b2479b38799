"""Output and error handling of the commands that need no worker process."""

import io

import pytest
from django.core.management import CommandError, call_command

from archive.models import Collection


def run_command(name, *arguments):
    """Run a command, and return its standard output."""
    output = io.StringIO()
    call_command(name, *arguments, stdout=output, stderr=io.StringIO())
    return output.getvalue()


def test_add_types_keeps_valid_names_and_fails_for_others(db):
    with pytest.raises(CommandError, match="1 refused"):
        run_command("add_types", "--collection=Estate", "deed", " ", "will")
    assert {doc_type.name for doc_type in Collection.objects.get().types.all()} == {"deed", "will"}


def test_export_filters_by_type_name(collection, add_document, tmp_path):
    add_document("a.png", "letter", confirmed=True)
    add_document("b.png", "invoice", confirmed=True)
    output_path = tmp_path / "documents.csv"
    arguments = [f"--collection={collection.name}", f"--output={output_path}"]
    assert "Wrote 1 documents" in run_command("export", *arguments, "--type=Invoice")
    _header, row = output_path.read_text().splitlines()
    assert "b.png" in row
    with pytest.raises(CommandError, match="has no type “deed”"):
        run_command("export", *arguments, "--type=deed")


def test_verify_fails_for_missing_original(receive_scan):
    scan, _ = receive_scan("a.png", b"content for the verify command")
    assert run_command("verify") == "All 1 originals are as they were received.\n"
    scan.original.storage.delete(scan.original.name)
    with pytest.raises(CommandError, match="Missing or changed: 1"):
        run_command("verify")


def test_train_reports_labels_and_accuracy(trained_collection, add_document, run_jobs, monkeypatch):
    monkeypatch.setattr(
        "archive.management.training_progress.wait_for_jobs", lambda *args: run_jobs()
    )
    add_document("letter/3.png", confirmed=True)
    output = run_command("train", f"--collection={trained_collection.name}")
    assert "Version 2 is in use. It learned from 10 documents, and was right on " in output
