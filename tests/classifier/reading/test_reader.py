"""The reading pipeline, from a page image to its words and features."""

import io

import pytest
from PIL import Image

from classifier.documents import InputKind
from classifier.encoders.registry import DEFAULT_ENCODER_ID, get_encoder
from classifier.reading.images import PageImage
from classifier.reading.ocr.base import OcrConfig
from classifier.reading.reader import extract_image_features, read_file
from tests.classifier.reading.helpers import LETTER, list_awkward_files, read_image, read_pages
from tests.support.ocr_engines import CrashingEngine, register_ocr_engine
from tests.support.scans import encode_pages, needs_shared


@pytest.fixture(scope="module")
def upright_reading():
    return read_image(LETTER)


@pytest.mark.parametrize("rotation", [90, 180, 270])
def test_read_page_sets_rotated_page_upright(upright_reading, rotation):
    reading = read_image(LETTER.rotate(rotation, expand=True))
    assert (reading.ocr_result.rotation, reading.text) == (rotation, upright_reading.text)
    assert reading.image_features.fingerprint == upright_reading.image_features.fingerprint


@pytest.mark.parametrize("skew", [-20, 12])
def test_read_page_locates_words_on_skewed_page(upright_reading, skew):
    image = LETTER.rotate(skew, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    reading = read_image(image)
    assert reading.text.startswith("Letter")
    assert reading.text == upright_reading.text
    for word in reading.ocr_result.words:
        x = (word.left + word.width / 2) * image.width
        y = (word.top + word.height / 2) * image.height
        darkest_pixel, _ = image.crop((x - 6, y - 6, x + 6, y + 6)).getextrema()
        assert darkest_pixel < 128


def test_read_page_keeps_image_when_engine_crashes(monkeypatch, upright_reading):
    register_ocr_engine(monkeypatch, CrashingEngine)
    reading = read_image(LETTER)
    assert reading.text == ""
    assert "engine crashed" in reading.ocr_result.error
    assert reading.image_features.preview == upright_reading.image_features.preview


def test_read_page_propagates_error_unrelated_to_the_page(monkeypatch):
    register_ocr_engine(monkeypatch, CrashingEngine, error=MemoryError())
    with pytest.raises(MemoryError):
        read_image(LETTER)


def test_image_features_name_their_encoder():
    features = extract_image_features(PageImage(LETTER), 0)
    assert features.encoder_id == DEFAULT_ENCODER_ID
    assert features.embedding.shape == (get_encoder().page_embedding_size,)


def test_image_features_omit_unneeded_embedding():
    features = extract_image_features(PageImage(LETTER), 0, InputKind.PICTURE)
    assert (features.encoder_id, features.embedding.size) == ("", 0)
    assert features.preview.startswith(b"RIFF")


@pytest.mark.parametrize(("max_pages", "expected_count"), [(None, 2), (2, 1), (1, 1)])
def test_read_file_drops_blank_pages_unless_all_are_blank(max_pages, expected_count):
    content = encode_pages(Image.new("L", LETTER.size, 255), LETTER, LETTER, image_format="TIFF")
    document = read_file(io.BytesIO(content), InputKind.PICTURE, OcrConfig(), max_pages)
    assert len(document.pages) == expected_count


@needs_shared
def test_read_page_finds_words_in_awkward_real_files():
    files = [(path, row["words"].split()) for path, row in list_awkward_files() if row["words"]]
    assert files
    for path, expected_words in files:
        text = " ".join(reading.text for reading in read_pages(path.read_bytes())).lower()
        assert all(word in text for word in expected_words), path.name
