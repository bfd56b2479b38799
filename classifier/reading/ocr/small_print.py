"""Detects print that was too small at the first OCR pass, and rescales the page for a second."""

from statistics import median

from PIL import Image

from classifier.reading.images import PageImage, scale_image
from classifier.reading.ocr.base import MAX_IMAGE_SIDE
from classifier.reading.words import Word, count_characters, count_confident_characters

MIN_WORD_COUNT = 50
MAX_CONFIDENT_FRACTION = 0.75
# In pixels.
TARGET_WORD_HEIGHT = 24
MIN_SCALE_GAIN = 1.3


def enlarge_small_print(
    page: PageImage, ocr_image: Image.Image, words: list[Word]
) -> Image.Image | None:
    """Return a grayscale copy of `page` that is larger than `ocr_image`, if it may read better.

    That is so if the `words` found in `ocr_image` are many, small and of low confidence, and the
    scan has more pixels than were used. Otherwise return None.
    """
    if len(words) < MIN_WORD_COUNT:
        return None
    if count_confident_characters(words) > MAX_CONFIDENT_FRACTION * count_characters(words):
        return None
    # The shorter side is the text height whether the page is upright or sideways.
    word_height = median(
        min(word.height * ocr_image.height, word.width * ocr_image.width) for word in words
    )
    first_scale = ocr_image.width / page.image.width
    target_scale = first_scale * TARGET_WORD_HEIGHT / max(1, word_height)
    scale = min(1, target_scale, MAX_IMAGE_SIDE / max(page.image.size))
    if scale <= MIN_SCALE_GAIN * first_scale:
        return None
    return scale_image(page.image.convert("L"), scale)
