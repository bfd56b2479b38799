"""Image files in the modes and orientations that Pillow can write."""

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps
from pillow_heif import register_heif_opener

from classifier.errors import UnreadableError
from classifier.reading.formats import pillow
from tests.classifier.reading.helpers import LETTER, assert_decodes_to, decode_pages
from tests.support.scans import encode_pages

register_heif_opener()


def make_rotation_exif():
    """Return EXIF data that tells a viewer to rotate the image 90 degrees clockwise."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    return exif.tobytes()


def make_transparent_page():
    """Return the letter as black ink on a transparent background."""
    image = Image.new("RGBA", LETTER.size)
    image.putalpha(ImageOps.invert(LETTER))
    return image


SIDEWAYS = LETTER.rotate(90, expand=True)
ROTATION_EXIF = make_rotation_exif()
TRANSPARENT = make_transparent_page()
GRAY_16_BIT = Image.fromarray(np.asarray(LETTER, np.uint16) * 257)


@pytest.mark.parametrize(
    ("image_format", "image", "options"),
    [
        ("JPEG", LETTER.convert("CMYK"), {}),
        ("JPEG", SIDEWAYS, {"exif": ROTATION_EXIF}),
        ("PNG", TRANSPARENT, {}),
        ("PNG", LETTER.convert("P"), {}),
        ("PNG", GRAY_16_BIT, {}),
        ("JPEG2000", LETTER, {}),
        ("JPEG2000", LETTER, {"no_jp2": True}),
        ("JPEG2000", GRAY_16_BIT, {}),
        ("WEBP", LETTER, {}),
        ("WEBP", TRANSPARENT, {}),
        ("HEIF", LETTER, {}),
        ("HEIF", SIDEWAYS, {"exif": ROTATION_EXIF}),
        ("BMP", LETTER, {}),
        ("TIFF", SIDEWAYS, {"exif": ROTATION_EXIF}),
        ("TIFF", SIDEWAYS.convert("1"), {"exif": ROTATION_EXIF, "compression": "group4"}),
        ("TIFF", TRANSPARENT, {}),
        ("TIFF", Image.fromarray(np.asarray(LETTER, np.uint16) * 16), {}),
        ("TIFF", LETTER.resize((620, 430)), {"dpi": (200, 100)}),
        ("TIFF", LETTER.convert("1"), {"compression": "group3"}),
        ("TIFF", LETTER.convert("1"), {"compression": "group4"}),
        ("TIFF", LETTER.convert("P"), {"compression": "packbits"}),
        ("TIFF", LETTER.convert("YCbCr"), {"compression": "jpeg"}),
        ("TIFF", LETTER.convert("YCbCr"), {}),
        ("TIFF", LETTER.convert("RGB").convert("LAB"), {}),
    ],
)
def test_decode_page_normalizes_every_encoding(image_format, image, options):
    [decoded] = assert_decodes_to(
        encode_pages(image, image_format=image_format, **options), [LETTER]
    )
    assert decoded.size == LETTER.size


def test_decode_page_rejects_image_above_pixel_limit(monkeypatch):
    monkeypatch.setattr(pillow, "MAX_PIXELS", 1000)
    with pytest.raises(UnreadableError, match="megapixels"):
        decode_pages(encode_pages(LETTER))
