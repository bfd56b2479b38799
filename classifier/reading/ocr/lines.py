"""Runs OCR on a few lines of a page, at about a tenth of the cost of the whole page."""

from collections.abc import Sequence

from PIL import Image

from classifier.reading.images import scale_image
from classifier.reading.ocr.base import OcrEngine
from classifier.reading.words import Word, compute_bounding_box

# All in pixels.
MAX_LINE_HEIGHT = 40
MAX_LINE_WIDTH = 900
LINE_SPACING = 16
CROP_PADDING = 2


def read_lines(
    image: Image.Image, lines: Sequence[Sequence[Word]], engine: OcrEngine, rotation: int = 0
) -> list[Word]:
    """Crop `lines` from `image`, rotate each clockwise by `rotation` degrees, and read them.

    The crops are stacked in one montage, to which the boxes of the returned words refer.
    """
    row_height = MAX_LINE_HEIGHT + LINE_SPACING
    montage_size = (MAX_LINE_WIDTH + 2 * LINE_SPACING, len(lines) * row_height + LINE_SPACING)
    montage = Image.new("L", montage_size, 255)
    for index, line in enumerate(lines):
        crop = _crop_line(image, line).rotate(-rotation, expand=True)
        crop = scale_image(crop, min(1, MAX_LINE_HEIGHT / crop.height))
        montage.paste(crop, (LINE_SPACING, LINE_SPACING + index * row_height))
    return engine.read_words(montage, is_single_block=True)


def _crop_line(image: Image.Image, line: Sequence[Word]) -> Image.Image:
    left, top, right, bottom = compute_bounding_box(line)
    box = (
        round(left * image.width) - CROP_PADDING,
        round(top * image.height) - CROP_PADDING,
        round(right * image.width) + CROP_PADDING,
        round(bottom * image.height) + CROP_PADDING,
    )
    return image.crop(box)
