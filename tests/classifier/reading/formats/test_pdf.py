"""PDF files that hold scanned images."""

import io

import pytest
from pikepdf import Pdf

from classifier.errors import DamagedError
from classifier.reading.formats.corruption import DAMAGE_MESSAGE
from tests.classifier.reading.helpers import LETTER, decode_pages
from tests.support.scans import encode_pages


def make_pdf_with_image_data(transform):
    """Return a PDF of the letter, with `transform` applied to the bytes of its JPEG stream."""
    pdf = Pdf.open(io.BytesIO(encode_pages(LETTER, image_format="PDF")))
    [image] = pdf.pages[0].Resources.XObject.values()
    image.write(transform(image.read_raw_bytes()), filter=image.Filter)
    file = io.BytesIO()
    pdf.save(file)
    return file.getvalue()


def test_pdf_with_undecodable_image_is_rejected():
    with pytest.raises(DamagedError, match="page image that is damaged"):
        decode_pages(make_pdf_with_image_data(lambda data: bytes(500)))


def test_pdf_with_truncated_image_reports_damage():
    [page] = decode_pages(make_pdf_with_image_data(lambda data: data[:8000]))
    assert page.damage == DAMAGE_MESSAGE


def test_pdf_without_resolution_is_not_upscaled():
    [page] = decode_pages(encode_pages(LETTER.resize((2480, 3440)), image_format="PDF"))
    assert page.image.size == pytest.approx((2480, 3440), abs=1)
    assert page.damage == ""
