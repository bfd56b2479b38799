"""Estimates a page's skew by projection profiles, for angles that OCR engines do not tolerate."""

import numpy as np
from PIL import Image, ImageFilter

from classifier.reading.images import fit_within
from classifier.reading.words import Word

ANALYSIS_MAX_SIDE = 700
# In gray levels, below the local mean.
MIN_INK_CONTRAST = 30
MIN_INK_PIXELS = 200
MAX_INK_PIXELS = 12_000
PROFILE_BIN_PIXELS = 2
TOLERATED_SKEW_DEGREES = 3
# The best angle must score this many times as high as the page's axes and the median angle.
MIN_PEAK_RATIO = 2


def estimate_skew(image: Image.Image) -> float:
    """Return the counterclockwise rotation, from -45 to 45 degrees, that levels the text lines.

    Return 0 if the mode L `image` is nearly level or has no clear line direction. The score of an
    angle is Postl's: the sum of squared differences between adjacent bins of the ink's profile.
    """
    small_image = fit_within(image, ANALYSIS_MAX_SIDE)
    local_mean = np.asarray(small_image.filter(ImageFilter.BoxBlur(4)), np.int16)
    rows, columns = np.nonzero(local_mean - np.asarray(small_image) > MIN_INK_CONTRAST)
    if len(rows) < MIN_INK_PIXELS:
        return 0
    sample = np.random.default_rng(0).permutation(len(rows))[:MAX_INK_PIXELS]
    # Without jitter, the pixel grid itself would look like lines at 0 and 45 degrees.
    jitter = np.random.default_rng(0).random((2, len(sample)))
    y = rows[sample] + jitter[0]
    x = columns[sample] + jitter[1]
    scores = {}
    for degrees in range(-45, 135):
        angle = np.radians(degrees)
        # The offset keeps the bin indices non-negative.
        bins = (y * np.cos(angle) - x * np.sin(angle)) / PROFILE_BIN_PIXELS + ANALYSIS_MAX_SIDE
        scores[degrees] = (np.diff(np.bincount(bins.astype(int))) ** 2).sum()
    best_degrees = max(scores, key=scores.__getitem__)
    baseline = max(scores[0], scores[90], np.median(list(scores.values())))
    skew = float((best_degrees + 45) % 90 - 45)
    has_clear_peak = scores[best_degrees] > MIN_PEAK_RATIO * baseline
    return skew if has_clear_peak and abs(skew) > TOLERATED_SKEW_DEGREES else 0


def map_to_skewed_page(
    word: Word, skew: float, deskewed_size: tuple[int, int], page_size: tuple[int, int]
) -> Word:
    """Map a word from the image that was deskewed by `skew` degrees back to the original page.

    The box keeps its size in pixels and stays axis-aligned; only its center is rotated. Both sizes
    are (width, height) in pixels.
    """
    deskewed_width, deskewed_height = deskewed_size
    page_width, page_height = page_size
    width = word.width * deskewed_width
    height = word.height * deskewed_height
    # Relative to the center of the image.
    center = complex(
        (word.left - 0.5) * deskewed_width + width / 2,
        (word.top - 0.5) * deskewed_height + height / 2,
    )
    center *= np.exp(1j * np.radians(skew))
    left = float(center.real + (page_width - width) / 2)
    top = float(center.imag + (page_height - height) / 2)
    return word._replace(
        left=round(max(0.0, left / page_width), 4),
        top=round(max(0.0, top / page_height), 4),
        width=round(width / page_width, 4),
        height=round(height / page_height, 4),
    )
