"""The protocol that every encoder implements."""

from collections.abc import Sequence
from typing import Protocol

lazy from PIL import Image

from classifier.documents import FloatArray


class Encoder(Protocol):
    """A frozen model that embeds page images, and texts for zero-shot matching against them.

    The last `text_embedding_size` values of a page embedding lie in the space of the text
    embeddings. The constructor takes no arguments and loads no weights. A method raises
    `SetupError` if the weights cannot be downloaded or loaded.
    """

    page_embedding_size: int
    text_embedding_size: int

    def embed_pages(self, images: Sequence[Image.Image]) -> FloatArray:
        """Embed a non-empty batch of upright pages, of any size and in mode L or RGB.

        The result is float32, with the shape (pages, page_embedding_size). It is the same for
        pages that `resize_page` has reduced beforehand.
        """

    def embed_texts(self, texts: Sequence[str]) -> FloatArray:
        """Return unit-length float32 embeddings with the shape (texts, text_embedding_size)."""

    def compute_pixel_gradient(self, image: Image.Image, direction: FloatArray) -> FloatArray:
        """Return a saliency map: how much each pixel moves the embedding along `direction`.

        `direction` has the shape (page_embedding_size,). The result is non-negative and covers
        the whole page, with the shape (height, width) of the encoder's input.
        """
