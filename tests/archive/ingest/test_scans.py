"""Ingestion of single files."""

import hashlib

import pytest
from django.db import IntegrityError

from archive.documents import collections
from archive.errors import InvalidRequestError
from archive.ingest import scans
from archive.models import Job, PageContent
from archive.review import decisions
from archive.search.counts import get_batch_progress
from tests.support.ingest import LETTER, TWO_PAGES
from tests.support.scans import draw_page, encode_pages


def test_original_is_stored_unaltered_inside_files_directory(receive_scan, settings):
    scan, _ = receive_scan("../../a.png", LETTER)
    assert scan.original.read() == LETTER
    assert scan.sha256 == hashlib.sha256(LETTER).hexdigest()
    assert scan.original.path.startswith(str(settings.DATA_DIR / "files"))
    assert ".." not in scan.original.name


def test_ingest_ignores_repeated_file_but_keeps_copy_under_other_path(receive_scan):
    assert [receive_scan(path, LETTER)[1] for path in ("a.png", "a.png", "b.png")] == [
        True,
        False,
        True,
    ]
    assert Job.objects.count() == 2


@pytest.mark.parametrize(("split", "page_counts"), [("files", [2]), ("pages", [1, 1])])
def test_split_mode_determines_documents(real_reader, collection, upload_file, split, page_counts):
    batch = collections.ensure_batch(collection=collection, name="other", split=split)
    content = encode_pages(draw_page("letter"), draw_page("minutes"), image_format="TIFF")
    upload_file("a.tif", content, batch=batch, label="Letter")
    documents = batch.documents.confirmed().filter(is_processed=True)
    assert [document.pages.count() for document in documents] == page_counts
    texts = PageContent.objects.order_by("page").values_list("text", flat=True)
    assert [text.split()[0] for text in texts] == ["Letter", "Minutes"]


def test_batch_rejects_other_split_mode(batch):
    with pytest.raises(InvalidRequestError, match="Each file is one document"):
        collections.ensure_batch(collection=batch.collection, name="BOX 1", split="pages")


def test_unreadable_files_are_refused_and_others_are_read(batch, receive_scan, run_jobs):
    files = {"a.png": b"", "b.png": LETTER[:2000], "c.docx": b"PK", "d.png": LETTER}
    for path, content in (files | {"Thumbs.db": b"x"}).items():
        receive_scan(path, content, label="letter")
    run_jobs()
    results = [(scan.state, scan.error_code, scan.error_message[:10]) for scan in batch.scans.all()]
    assert results == [
        ("refused", "unreadable", "is empty ("),
        ("refused", "unreadable", "is damaged"),
        ("refused", "unreadable", "is not a T"),
        ("read", "", ""),
        ("skipped", "", ""),
    ]
    assert batch.documents.get().scan.path == "d.png"
    progress = get_batch_progress(batch)
    assert (progress.finished, progress.problems, progress.pages_done) == (True, 3, 1)


def test_corrupt_page_does_not_affect_other_pages(batch, upload_file):
    scan = upload_file("a.tif", TWO_PAGES[:-5000])
    assert scan.error_code == "page_failed"
    assert "page 2; the others were read" in scan.error_message
    assert [page.error_code for page in scan.pages.all()] == ["", "unreadable"]
    assert batch.documents.get().is_processed


def test_later_label_does_not_override_decision(batch, receive_scan, upload_file, user):
    document = upload_file("a.png", LETTER).documents.get()
    upload_file("b.png", LETTER)
    minutes = batch.collection.types.get(name="minutes")
    decisions.confirm_type(document=document, doc_type=minutes, by=user)
    for path in ("a.png", "b.png"):
        receive_scan(path, LETTER, label="letter")
    documents = batch.documents.in_original_order()
    assert [document.doc_type.name for document in documents] == ["minutes", "letter"]


def test_ingest_rejects_oversized_file(receive_scan, monkeypatch):
    monkeypatch.setattr(scans, "MAX_BYTES", 10)
    with pytest.raises(InvalidRequestError, match="larger than"):
        receive_scan("a.png", LETTER)


def test_error_message_without_code_violates_constraint(batch, receive_scan):
    receive_scan("a.png", LETTER)
    with pytest.raises(IntegrityError, match="scan_error_has_code"):
        batch.scans.update(error_message="is damaged.")
