"""The choice between a PDF's text layer and OCR."""

import pytest

from classifier.reading.reader import TEXT_LAYER_PROVENANCE
from tests.classifier.reading.helpers import read_pages
from tests.support.scans import build_text_pdf

LINES = [
    f"The {ordinal} committee met on Monday to hear the report"
    for ordinal in ("first", "second", "third")
]


@pytest.fixture(scope="module")
def rendered_page():
    [reading] = read_pages(build_text_pdf(LINES))
    return reading.image_features.preview


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_reliable_text_layer_replaces_ocr(rotation):
    [reading] = read_pages(build_text_pdf(LINES, rotation=rotation))
    assert reading.text.splitlines() == LINES
    assert reading.ocr_result.provenance == TEXT_LAYER_PROVENANCE
    assert (reading.ocr_result.rotation + rotation) % 360 == 0
    first_word = reading.ocr_result.words[0]
    assert (first_word.left, first_word.top) == pytest.approx((72 / 612, 80 / 792), abs=0.01)


@pytest.mark.parametrize(
    "layer_lines",
    [["Page 1"], [line.encode().hex()[:50] for line in LINES]],
    ids=["incomplete", "garbled"],
)
def test_unreliable_text_layer_is_ignored(rendered_page, layer_lines):
    [reading] = read_pages(build_text_pdf(layer_lines, over=rendered_page))
    assert reading.text.splitlines() == LINES
    assert reading.ocr_result.provenance.startswith("tesseract")
