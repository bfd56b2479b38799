"""Fixtures that replace the slow steps of page processing. A `conftest.py` imports them."""

from types import SimpleNamespace

import pytest

from archive.ingest.tasks import process_page
from classifier.reading.reader import OcrResult
from tests.support.scans import make_page


def install_stub_encoder(monkeypatch):
    """Give every page the same embedding."""
    embedding = make_page("letter", 0).embedding
    encoder = SimpleNamespace(embed_pages=lambda images: [embedding] * len(images))
    monkeypatch.setattr("classifier.reading.reader.get_encoder", lambda: encoder)


@pytest.fixture
def stub_encoder(monkeypatch):
    install_stub_encoder(monkeypatch)


@pytest.fixture
def stub_ocr(monkeypatch):
    """Recognize no words on any page."""
    monkeypatch.setattr(process_page, "read_text", lambda *arguments: OcrResult([], 0))
