"""Classification of a single file through the API."""

from types import SimpleNamespace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from archive.models import ClassificationRequest, Scan
from classifier.reading.reader import OcrResult
from classifier.reading.words import Word
from tests.support.scans import WORDS, draw_page, encode_pages, make_page


@pytest.fixture
def read_as_invoice(monkeypatch):
    """Stub the OCR engine and the encoder, so that every page has the features of an invoice."""
    words = [Word(text, 0, 95, 0.1, 0.1, 0.1, 0.1) for text in ["Invoice", *WORDS["invoice"]]]
    monkeypatch.setattr("classifier.reading.reader.read_text", lambda *args: OcrResult(words, 0))
    embedding = make_page("invoice", 99).embedding
    encoder = SimpleNamespace(embed_pages=lambda images: [embedding])
    monkeypatch.setattr("classifier.reading.reader.get_encoder", lambda: encoder)


@pytest.fixture
def post_file(api_client, trained_collection, run_jobs, monkeypatch):
    """Return a function that posts a file, and runs the pending jobs while the request polls."""
    monkeypatch.setattr("archive.classification.requests.time.sleep", lambda seconds: run_jobs())
    url = f"/api/collections/{trained_collection.uuid}/classify/"
    return lambda content: api_client.post(
        url, {"file": SimpleUploadedFile("scan", content)}
    ).json()


def test_classify_file_returns_result_and_stores_nothing(post_file, read_as_invoice, settings):
    def list_stored_files():
        return {path for path in settings.DATA_DIR.glob("files/**/*") if path.is_file()}

    initial_files = list_stored_files()
    initial_scan_count = Scan.objects.count()

    result = post_file(encode_pages(draw_page("invoice")))
    assert result["type"] == "invoice"
    assert result["confidence"] == max(result["scores"].values())
    assert result["text"].startswith("Invoice")
    assert post_file(b"not an image")["detail"].startswith("The file is not a TIFF")

    assert list_stored_files() == initial_files != set()
    assert not ClassificationRequest.objects.exists()
    assert Scan.objects.count() == initial_scan_count
