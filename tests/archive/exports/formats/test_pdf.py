"""The text layer and the PDF/A conformance of a searchable PDF."""

import io

import pikepdf
import pypdfium2
import pytest
from PIL import Image

from archive.exports.formats.pdf import build_searchable_pdf
from classifier.reading.images import PageImage
from classifier.reading.words import Word
from tests.support.scans import draw_page
from tests.support.validation import validate_pdfa


def test_pdf_keeps_page_order_and_word_positions_in_any_script(monkeypatch):
    monkeypatch.setattr("archive.exports.formats.pdf.PAGES_PER_PART", 2)
    texts = ["Müller", "письмо", "手紙", "αθηνα", "(a\\b)"]
    page_image = PageImage(draw_page("letter"), 100)
    pages = [(page_image, [Word(text, 0, 90, 0.5, 0.25, 0.2, 0.05)]) for text in texts]
    pdf = pypdfium2.PdfDocument(b"".join(build_searchable_pdf("Title", pages)))
    assert [page.get_textpage().get_text_range().strip() for page in pdf] == texts
    last_page = pdf[4]
    left, bottom, *_ = last_page.get_textpage().get_charbox(0, loose=True)
    position = (left / last_page.get_width(), bottom / last_page.get_height())
    assert position == pytest.approx((0.5, 0.7), abs=0.01)


@pytest.mark.parametrize("title", ["Brief & <b>", "手紙", "a\uffffb"])
def test_pdf_conforms_to_pdfa(title):
    content = b"".join(
        build_searchable_pdf(title, [(PageImage(Image.new("RGB", (90, 90), "red")), [])])
    )
    validate_pdfa(content)
    assert str(pikepdf.open(io.BytesIO(content)).docinfo.Title) == title.replace("\uffff", "\ufffd")


@pytest.mark.parametrize("size", [(2000, 8), (8, 2000)])
def test_pdf_page_of_narrow_scan_has_minimum_size(size):
    page_image = PageImage(Image.new("L", size, 200), dpi=600)
    validate_pdfa(b"".join(build_searchable_pdf("Strip", [(page_image, [])])))
