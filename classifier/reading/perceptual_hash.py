"""The DCT perceptual hash (pHash), which changes little when a page is resized or recompressed."""

import numpy as np
from PIL import Image

IMAGE_SIZE = 64
FREQUENCY_COUNT = 16
_DCT_BASIS = np.cos(
    np.outer(np.arange(FREQUENCY_COUNT), np.arange(IMAGE_SIZE) + 0.5) * np.pi / IMAGE_SIZE
)


def compute_perceptual_hash(image: Image.Image) -> bytes:
    """Return 256 bits that say which of the 16 x 16 lowest DCT coefficients exceed their median."""
    square = image.convert("L").resize((IMAGE_SIZE, IMAGE_SIZE), Image.Resampling.LANCZOS)
    coefficients = (_DCT_BASIS @ np.asarray(square, float) @ _DCT_BASIS.T).round(6)
    return np.packbits(coefficients > np.median(coefficients)).tobytes()
