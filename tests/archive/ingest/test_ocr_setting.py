"""Changing a collection's OCR setting."""

from types import SimpleNamespace

from archive.ingest import reprocessing
from archive.models import PageContent
from tests.support.scans import draw_page, encode_pages, make_page


def test_ocr_setting_change_reprocesses_pages_and_keeps_decisions(
    collection, receive_scan, run_jobs, real_reader, monkeypatch
):
    # Only the OCR engine is under test.
    encoder = SimpleNamespace(embed_pages=lambda images: [make_page("letter", 0).embedding])
    monkeypatch.setattr("classifier.reading.reader.get_encoder", lambda: encoder)
    receive_scan("a.png", encode_pages(draw_page("letter")), label="letter")
    run_jobs()

    reprocessing.set_ocr_options(collection=collection, setting="paper")
    run_jobs()
    content = PageContent.objects.get()
    assert content.provenance["words"].split(", ")[1] == "paper"
    assert content.text.startswith("Letter")
    assert collection.documents.get().status == "confirmed"
