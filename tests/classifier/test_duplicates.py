"""Tests of duplicate detection."""

import io
from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from classifier.documents import Document, InputKind
from classifier.duplicates import MAX_HAMMING_DISTANCE, find_duplicate_groups
from classifier.reading.images import PageImage
from classifier.reading.reader import read_page
from tests.support.scans import draw_page, encode_pages, make_page


def are_duplicates(first_pages, second_pages):
    groups = find_duplicate_groups([Document(tuple(first_pages)), Document(tuple(second_pages))])
    return groups[0] == groups[1]


def test_duplicate_groups_match_downscaled_jpeg_but_not_same_layout():
    image = draw_page("minutes")
    jpeg = encode_pages(image.resize((465, 645)), image_format="JPEG", quality=50)
    original, downscaled, same_layout = (
        read_page(PageImage(source), InputKind.PICTURE).as_page()
        for source in (image, Image.open(io.BytesIO(jpeg)), draw_page("minutes", 1))
    )
    assert are_duplicates([original], [downscaled])
    assert not are_duplicates([original], [same_layout])


@given(st.sets(st.integers(0, 255), max_size=MAX_HAMMING_DISTANCE))
def test_duplicate_groups_match_every_fingerprint_within_distance(bits):
    page = make_page("letter", 0, text=False)
    flipped = int.from_bytes(page.fingerprint) ^ sum(1 << bit for bit in bits)
    assert are_duplicates([page], [replace(page, fingerprint=flipped.to_bytes(32))])


def test_duplicate_groups_match_equal_text_unless_short():
    first, second = make_page("letter", 0), make_page("letter", 1)
    assert are_duplicates([first], [replace(second, text=first.text.upper())])
    assert not are_duplicates([replace(first, text="Page 1")], [replace(second, text="Page 1")])


def test_duplicate_groups_ignore_shared_cover_or_form():
    cover, first, second = (make_page(kind, 0) for kind in ("letter", "invoice", "minutes"))
    assert not are_duplicates([cover, first], [cover, second])
    assert not are_duplicates([first], [replace(second, fingerprint=first.fingerprint)])
