"""Decodes image files with Pillow, and holds the size limit that all formats share."""

import struct
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import IO

from PIL import Image
lazy from pillow_heif import register_heif_opener

from classifier.errors import DamagedError, UnreadableError
from classifier.reading.formats.corruption import detect_jpeg_damage
from classifier.reading.images import PageImage, normalize_frame

# An A0 plan at 600 dpi has 558 megapixels.
MAX_PIXELS = 700_000_000
Image.MAX_IMAGE_PIXELS = MAX_PIXELS

DECODER_ERRORS = (
    ArithmeticError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
    struct.error,
    zlib.error,
)


class PillowScanFile:
    """A `ScanFile` for any format that Pillow decodes, named as in Pillow."""

    def __init__(self, file: IO[bytes], image_format: str) -> None:
        self._file = file
        self._format = image_format
        if image_format == "HEIF":
            register_heif_opener()
        with translate_decoder_errors(image_format):
            self._image = Image.open(file, formats=[image_format])
            # The extra frames of a JPEG are a camera's previews.
            self._page_count = 1 if image_format == "JPEG" else getattr(self._image, "n_frames", 1)

    def __len__(self) -> int:
        return self._page_count

    def decode_page(self, number: int) -> PageImage:
        """Decode and normalize a frame, and check a JPEG for corrupt data."""
        with translate_decoder_errors(self._format):
            self._image.seek(number - 1)
            check_size(*self._image.size)
            # Pillow would decode the next page into the same image.
            frame = self._image.copy() if self._page_count > 1 else self._image
            page = normalize_frame(frame, dpi=self._image.info.get("dpi", (0, 0)))
        if self._format != "JPEG":
            return page
        self._file.seek(0)
        return replace(page, damage=detect_jpeg_damage(self._file.read()))

    def close(self) -> None:
        """Do nothing: the caller owns the file, and a returned page may still use the image."""


def check_size(width: int, height: int) -> None:
    """Raise `UnreadableError` if an image of this size has more than `MAX_PIXELS` pixels."""
    if width * height > MAX_PIXELS:
        raise _build_size_error()


@contextmanager
def translate_decoder_errors(image_format: str) -> Iterator[None]:
    """Convert decoder exceptions to `DamagedError`, or to `UnreadableError` for a huge image."""
    with warnings.catch_warnings():
        warnings.simplefilter("error", Image.DecompressionBombWarning)
        warnings.simplefilter("ignore", UserWarning)
        try:
            yield
        except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
            raise _build_size_error() from error
        except DECODER_ERRORS as error:
            raise DamagedError(
                f"is damaged, cut short, or a kind of {image_format} file that is not known. "
                "Copy or scan it again."
            ) from error


def _build_size_error() -> UnreadableError:
    return UnreadableError(
        f"is larger than {MAX_PIXELS // 10**6} megapixels. Save a copy at a lower resolution."
    )
