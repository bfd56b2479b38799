"""Validation of a collection's OCR options."""

import pytest

from archive.errors import InvalidRequestError
from archive.ingest import reprocessing


def test_set_ocr_options_names_package_of_missing_language(collection):
    with pytest.raises(InvalidRequestError, match=r"Icelandic.*install tesseract-(ocr-isl|lang)"):
        reprocessing.set_ocr_options(collection=collection, languages=["English", "Icelandic"])
