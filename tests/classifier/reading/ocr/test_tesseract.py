"""Behavior of `TesseractEngine` beyond the contract."""

import os

import pytest

from classifier.errors import SetupError, UnreadableError
from classifier.reading.images import PageImage
from classifier.reading.ocr.base import OcrConfig
from classifier.reading.ocr.tesseract import TesseractEngine
from tests.classifier.reading.helpers import LETTER


@pytest.mark.parametrize("use_subprocess", [False, True])
def test_tesseract_timeout_raises_unreadable_error(use_subprocess):
    engine = TesseractEngine(OcrConfig(), timeout=0.001, use_subprocess=use_subprocess)
    with pytest.raises(UnreadableError, match="timeout"):
        engine.read_words(engine.prepare_image(PageImage(LETTER)))


def test_tesseract_thread_limit_applies_only_to_its_subprocess():
    assert TesseractEngine(OcrConfig(), use_subprocess=True).read_words(LETTER)
    assert "OMP_THREAD_LIMIT" not in os.environ


def test_missing_tesseract_names_the_install_command(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(SetupError, match="install tesseract"):
        TesseractEngine(OcrConfig())
