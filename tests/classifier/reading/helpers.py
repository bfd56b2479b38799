"""Shortcuts for decoding and reading the bytes of a scan file."""

import csv
import io

import numpy as np

from classifier.documents import InputKind
from classifier.reading.formats.registry import open_scan
from classifier.reading.images import PageImage
from classifier.reading.reader import read_page
from tests.support.scans import SHARED, WORDS, draw_page

LETTER = draw_page("letter")
THREE_PAGES = [draw_page(document_type) for document_type in WORDS]


def decode_pages(content):
    """Return every `PageImage` of a file."""
    with open_scan(io.BytesIO(content)) as scan:
        return [scan.decode_page(number) for number in range(1, len(scan) + 1)]


def assert_decodes_to(content, expected_images):
    """Assert that a file has exactly these pages, undamaged, and return the decoded images."""
    pages = decode_pages(content)
    assert len(pages) == len(expected_images)
    for page, expected_image in zip(pages, expected_images, strict=True):
        assert page.damage == ""
        assert np.abs(_downsample_image(page.image) - _downsample_image(expected_image)).mean() < 1
    return [page.image for page in pages]


def read_image(image):
    """Read a Pillow image without the encoder."""
    return read_page(PageImage(image), InputKind.TEXT)


def read_pages(content):
    """Read every page of a file without the encoder."""
    with open_scan(io.BytesIO(content)) as scan:
        numbers = range(1, len(scan) + 1)
        return [read_page(scan.decode_page(number), InputKind.TEXT) for number in numbers]


def list_awkward_files():
    """Return (path, row of expected.csv) for each of the real files that are hard to read."""
    directory = SHARED / "awkward"
    rows = csv.DictReader((directory / "expected.csv").read_text().splitlines())
    return [(directory / row["file"], row) for row in rows if (directory / row["file"]).is_file()]


def _downsample_image(image):
    return np.asarray(image.convert("L").resize((62, 86)), float)
