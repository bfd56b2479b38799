"""Selection and caching of OCR engines."""

import pytest

from classifier.errors import SetupError
from classifier.reading.ocr.base import OcrConfig
from classifier.reading.ocr.registry import get_ocr_engine
from tests.support.ocr_engines import CrashingEngine, register_ocr_engine


def test_get_ocr_engine_selects_by_name_and_caches(monkeypatch):
    register_ocr_engine(monkeypatch, CrashingEngine, name="crashing")
    engine = get_ocr_engine(OcrConfig(engine="crashing"))
    assert isinstance(engine, CrashingEngine)
    assert get_ocr_engine(OcrConfig(engine="crashing")) is engine
    assert get_ocr_engine(OcrConfig("paper", engine="crashing")) is not engine


def test_get_ocr_engine_rejects_unknown_name():
    with pytest.raises(SetupError, match=r'"missing" is unknown.*tesseract'):
        get_ocr_engine(OcrConfig(engine="missing"))
