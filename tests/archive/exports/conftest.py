"""Fixtures for exports that need stored originals, without real OCR or a real encoder."""

import io

import pytest

from archive.documents import metadata
from archive.exports.context import ExportContext
from archive.exports.packaging import write_file
from archive.exports.registry import FORMATS
from archive.search.filters import DocumentQuery
from classifier.reading.reader import OcrResult
from classifier.reading.words import Word
from tests.support.reader_stubs import install_stub_encoder


def read_stub_text(page, *arguments):
    """Return one word at the top left of the upright page. A landscape image is sideways."""
    rotation = 90 if page.image.width > page.image.height else 0
    return OcrResult([Word("Letter", 0, 95, 0.08, 0.05, 0.16, 0.04)], rotation)


@pytest.fixture
def ingest_file(receive_scan, run_jobs, monkeypatch, disable_auto_retrain):
    """Return a function that stores and processes one file, and returns its scan."""
    monkeypatch.setattr("archive.ingest.tasks.process_page.read_text", read_stub_text)
    install_stub_encoder(monkeypatch)

    def ingest_file(path, content, **options):
        scan, _ = receive_scan(path, content, **options)
        run_jobs()
        return scan

    return ingest_file


@pytest.fixture
def export_with_options(collection):
    """Return a function that exports the collection with `ExportContext` options, as bytes."""

    def export_with_options(format_name, **options):
        file = io.BytesIO()
        context = ExportContext(DocumentQuery(collection, {}), FORMATS[format_name], **options)
        write_file(context, file)
        return file.getvalue()

    return export_with_options


@pytest.fixture
def documents(add_document, disable_auto_retrain):
    """Return an open and a restricted document, without stored originals."""
    open_document = add_document("open #1.png", confirmed=True)
    restricted_document = add_document("restricted.png", confirmed=True)
    metadata.update_metadata(document=open_document, date="1923")
    metadata.update_metadata(document=restricted_document, restricted=True)
    return open_document, restricted_document


@pytest.fixture
def refused_file(add_document, receive_scan, run_jobs, disable_auto_retrain):
    """Add a document in `a`, and a refused file and a system file in `b`."""
    add_document("a/1.png")
    receive_scan("b/notes.txt", b"not a scan")
    receive_scan("b/Thumbs.db", b"cache")
    run_jobs()
