"""Reduces a page to the encoder's input. Importing this module does not import torch."""

from PIL import Image

IMAGE_SIZE = 224


def resize_page(image: Image.Image) -> Image.Image:
    """Return `image` at 224 x 224 pixels, in its own mode (L or RGB).

    The function is idempotent, so a page has the same embedding as its resized copy.
    """
    # The aspect ratio is not preserved, since a crop would cut off the letterhead and signature.
    return image.resize((IMAGE_SIZE, IMAGE_SIZE), Image.Resampling.BILINEAR, reducing_gap=2)
