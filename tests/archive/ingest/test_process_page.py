"""Deferred OCR with image-only predictions, and the order in which pages are processed."""

import io
from zipfile import ZipFile

import pytest

from archive.classification.tasks import predict
from archive.documents import collections
from archive.ingest.tasks import process_page
from archive.models import Job, ModelVersion, Page
from archive.search.counts import get_batch_progress
from archive.search.document_sets import DocumentSet
from archive.search.filters import DocumentQuery
from archive.workers.execution import MAX_ATTEMPTS
from classifier.reading.reader import OcrResult
from tests.support.ingest import INVOICE, LETTER
from tests.support.jobs import run_pending_jobs
from tests.support.scans import WORDS, draw_page, encode_pages


@pytest.fixture
def embed_batch(collection, receive_scan, train_model, monkeypatch):
    """Return a function that trains a model, then embeds and classifies two files without OCR."""

    def embed_files(first_content, second_content):
        monkeypatch.setattr(process_page, "MIN_REVIEW_QUEUE_LENGTH", 0)
        version = train_model(recipe="image+text")
        ModelVersion.objects.update(thresholds=[0.0] * 21)
        batch = collections.ensure_batch(collection=collection, name="new")
        receive_scan("a.png", first_content, batch=batch)
        receive_scan("b.png", second_content, batch=batch)
        run_pending_jobs(until_kind=Job.Kind.OCR_PAGE)
        predict.predict_outdated_documents(version)
        return batch

    return embed_files


@pytest.fixture
def embedded_batch(add_document, embed_batch):
    """A batch of two documents that have image-only predictions."""
    for kind in WORDS:
        add_document(f"{kind}.png", kind, confirmed=True)
    batch = embed_batch(INVOICE, LETTER)
    assert [document.status for document in batch.documents.all()] == ["suggested"] * 2
    return batch


def test_image_only_prediction_is_provisional_until_ocr(
    real_reader, collection, upload_file, embed_batch, run_jobs, export_collection
):
    for kind in WORDS:
        upload_file(f"{kind}.png", encode_pages(draw_page(kind)), label=kind)
    batch = embed_batch(
        encode_pages(draw_page("invoice", 1).rotate(180)), encode_pages(draw_page("letter", 1))
    )
    rotated_invoice, letter = batch.documents.in_original_order()
    assert (letter.status, letter.doc_type.name) == ("suggested", "letter")
    progress = get_batch_progress(batch)
    assert (progress.glanced, progress.pages_done, progress.pages) == (2, 0, 2)
    assert DocumentSet.for_collection(collection).in_review_queue().count() == 0
    assert DocumentQuery(collection, {"q": "letter"}).count_unsearched_pages() == 2
    exported_names = ZipFile(io.BytesIO(export_collection("alto"))).namelist()
    assert sum(name.endswith(".xml") for name in exported_names) == 3
    initial_embedding = bytes(rotated_invoice.pages.get().content.embedding)

    run_jobs()
    documents = batch.documents.in_original_order()
    assert [(document.status, document.doc_type.name) for document in documents] == [
        ("auto-accepted", "invoice"),
        ("auto-accepted", "letter"),
    ]
    content = rotated_invoice.pages.get().content
    assert (content.rotation, content.text[:7]) == (180, "Invoice")
    assert bytes(content.embedding) != initial_embedding
    assert get_batch_progress(batch).finished


def test_bulk_decision_skips_image_only_predictions(embedded_batch, collection, api_client):
    url = f"/api/collections/{collection.uuid}/decisions/bulk/"
    response = api_client.post(url, {"filters": {"batch": embedded_batch.uuid}}, "json")
    assert response.json()["confirmed"] == 0


def test_rotation_moves_pending_ocr_to_front_of_queue(embedded_batch, collection, api_client):
    page = Page.objects.filter(scan__batch=embedded_batch).last()
    response = api_client.patch(
        f"/api/collections/{collection.uuid}/pages/{page.uuid}/", {"turn": 90}
    )
    assert response.json()["legible"] is None
    assert Job.objects.first().page == page


def test_embedded_scan_is_refused_if_ocr_job_fails(embedded_batch, run_jobs):
    embedded_batch.jobs.update(attempts=MAX_ATTEMPTS)
    run_jobs()
    results = list(embedded_batch.scans.values_list("state", "error_code"))
    assert results == [("refused", "unreadable")] * 2


def test_ocr_error_keeps_page_content(upload_file, monkeypatch):
    result = OcrResult([], 0, error="has text that could not be read.")
    monkeypatch.setattr(process_page, "read_text", lambda *arguments: result)
    scan = upload_file("a.png", LETTER)
    assert (scan.state, scan.error_code) == ("read", "page_failed")
    page = scan.pages.get()
    assert (page.is_read, page.error_code, page.error_message) == (
        True,
        "partly_read",
        result.error,
    )
