"""The protocol that every OCR engine implements, and the configuration that selects one."""

from dataclasses import dataclass
from typing import Protocol

from PIL import Image

from classifier.options import DEFAULT_LANGUAGES
from classifier.reading.images import PageImage
from classifier.reading.words import Word

DEFAULT_OCR_ENGINE = "tesseract"
# The longest side, in pixels, to which a page is scaled for any engine.
MAX_IMAGE_SIDE = 12_000


@dataclass(frozen=True)
class OcrConfig:
    """Which engine reads the pages, and how."""

    setting: str = "standard"
    """Either "standard", which may trade a little accuracy for speed, or "paper", which may not."""
    languages: str = DEFAULT_LANGUAGES
    """Tesseract's language codes, joined by "+". Other engines map them to their own."""
    engine: str = DEFAULT_OCR_ENGINE
    """A key of `OCR_ENGINES`."""


class OcrEngine(Protocol):
    """Recognizes the words in an image.

    An engine is constructed from an `OcrConfig` and reused for many pages. The constructor raises
    `SetupError` if a program, a model or a language is missing.
    """

    @property
    def expects_vertical_text(self) -> bool:
        """Whether the configured languages are written in vertical lines on an upright page."""

    def get_provenance(self) -> str:
        """Return "<engine and version>, <setting>, <languages>", which is stored with the words."""

    def prepare_image(self, page: PageImage) -> Image.Image:
        """Return `page` in mode L, scaled uniformly to the size that the engine reads best."""

    def read_words(self, image: Image.Image, *, is_single_block: bool = False) -> list[Word]:
        """Return the words of a mode L `image` in reading order, with lines numbered from 0.

        Orientation detection needs every line that is found, so an illegible one is returned with
        low confidence, and a vertical one is read from top to bottom. `is_single_block` says that
        the image is one column of horizontal lines, which needs no layout analysis.

        Raises `UnreadableError` if the engine fails or times out on this image.
        """
