"""Decides whether a PDF's text layer can be used in place of OCR."""

from difflib import SequenceMatcher
from itertools import chain

import numpy as np
from PIL import Image
lazy from scipy import ndimage

from classifier.reading.ocr.base import OcrEngine
from classifier.reading.ocr.lines import read_lines
from classifier.reading.words import (
    Word,
    count_characters,
    count_confident_characters,
    group_into_lines,
)
from classifier.tokenization import extract_search_terms

# In gray levels, from the page's median.
MIN_INK_CONTRAST = 70
# In pixels, at the size at which the page is read.
GLYPH_HEIGHTS = range(8, 151)
GLYPH_WIDTHS = range(3, 301)
BOX_PADDING = 4
MAX_UNCOVERED_FRACTION = 0.05

SAMPLE_LINE_COUNT = 4
SAMPLE_WORDS_PER_LINE = 5
MIN_SAMPLE_LINE_CHARACTERS = 11
MIN_SIMILARITY = 0.7
# With fewer confident characters, as in a language that the engine lacks, OCR is no evidence.
MIN_CONFIDENT_FRACTION = 0.7


def is_reliable(words: list[Word], image: Image.Image, engine: OcrEngine) -> bool:
    """Return whether `words` cover all the text of the upright grayscale `image`, and match it."""
    return _covers_all_glyphs(words, image) and _agrees_with_ocr(words, image, engine)


def _covers_all_glyphs(words: list[Word], image: Image.Image) -> bool:
    """Return whether nearly every glyph-sized connected component lies in the box of a word."""
    pixels = np.asarray(image, np.int16)
    background = np.median(pixels[::8, ::8])
    components, _ = ndimage.label(np.abs(pixels - background) > MIN_INK_CONTRAST)
    word_mask = np.zeros(pixels.shape, bool)
    for word in words:
        left = word.left * image.width - BOX_PADDING
        top = word.top * image.height - BOX_PADDING
        right = int(left + word.width * image.width) + 2 * BOX_PADDING
        bottom = int(top + word.height * image.height) + 2 * BOX_PADDING
        word_mask[max(0, int(top)) : bottom, max(0, int(left)) : right] = True
    is_covered = [
        word_mask[(rows.start + rows.stop) // 2, (columns.start + columns.stop) // 2]
        for rows, columns in ndimage.find_objects(components)
        if rows.stop - rows.start in GLYPH_HEIGHTS and columns.stop - columns.start in GLYPH_WIDTHS
    ]
    return len(is_covered) - sum(is_covered) <= MAX_UNCOVERED_FRACTION * len(is_covered)


def _agrees_with_ocr(words: list[Word], image: Image.Image, engine: OcrEngine) -> bool:
    """Compare a few lines with their OCR, because a font can map glyphs to the wrong characters."""
    lines = [line[:SAMPLE_WORDS_PER_LINE] for line in group_into_lines(words)]
    long_lines = [line for line in lines if count_characters(line) >= MIN_SAMPLE_LINE_CHARACTERS]
    candidates = long_lines or lines
    step = max(1, len(candidates) // SAMPLE_LINE_COUNT)
    sample_lines = candidates[::step][:SAMPLE_LINE_COUNT]
    ocr_words = read_lines(image, sample_lines, engine)
    layer_text = _normalize_text(list(chain.from_iterable(sample_lines)))
    matcher = SequenceMatcher(None, layer_text, _normalize_text(ocr_words), autojunk=False)
    if matcher.ratio() >= MIN_SIMILARITY:
        return True
    required_count = MIN_CONFIDENT_FRACTION * count_characters(ocr_words)
    return bool(ocr_words) and count_confident_characters(ocr_words) < required_count


def _normalize_text(words: list[Word]) -> str:
    """Join `words` without case, accents, punctuation or spaces."""
    return "".join(extract_search_terms(" ".join(word.text for word in words)))
