"""Fixtures of the ingest tests, which run without OCR, encoder and retraining by default."""

from datetime import timedelta

import pytest

from archive.ingest.tasks import process_page, validate_bag
from classifier.reading.reader import OcrResult
from tests.support.ingest import upload_file  # noqa: F401
from tests.support.reader_stubs import install_stub_encoder


@pytest.fixture
def real_reader():
    """Request this to run Tesseract and the real encoder."""


@pytest.fixture(autouse=True)
def stub_reader(request, monkeypatch, disable_auto_retrain):
    """Recognize no words, and embed every page as a letter."""
    if "real_reader" in request.fixturenames:
        return

    def read_no_text(page_image, config, rotation):
        return OcrResult([], rotation or 0, error=page_image.damage)

    monkeypatch.setattr(process_page, "read_text", read_no_text)
    install_stub_encoder(monkeypatch)


@pytest.fixture(autouse=True)
def zero_settle_delay(monkeypatch):
    """Refuse an incomplete bag at once."""
    monkeypatch.setattr(validate_bag, "SETTLE_DELAY", timedelta())
