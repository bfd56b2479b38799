"""Corrupt data that decoders accept silently."""

import pytest

from classifier.reading.formats.corruption import DAMAGE_MESSAGE
from tests.classifier.reading.helpers import LETTER, decode_pages
from tests.support.scans import encode_pages


@pytest.mark.parametrize(
    "content",
    [
        encode_pages(LETTER, image_format="JPEG"),
        encode_pages(LETTER.convert("1"), image_format="TIFF", compression="group4"),
    ],
    ids=["jpeg", "fax"],
)
def test_decode_page_reports_zeroed_data(content):
    third = len(content) // 3
    corrupt_content = content[:third] + bytes(third) + content[2 * third :]
    assert decode_pages(content)[0].damage == ""
    assert decode_pages(corrupt_content)[0].damage == DAMAGE_MESSAGE
