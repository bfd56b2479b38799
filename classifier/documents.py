"""Pages and documents as the components receive them, and the shared array types."""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Flag, auto
from functools import cached_property
from itertools import batched
from typing import Any

lazy import numpy as np
lazy from numpy.typing import NDArray
lazy from PIL import Image

type FloatArray = NDArray[np.floating[Any]]
type IntArray = NDArray[np.integer[Any]]
type BoolArray = NDArray[np.bool_]
type State = dict[str, NDArray[Any]]
"""Fitted parameters by name. The names are keys in model files, and must not change."""

# Further pages say little more about a type, and a bound volume must not outweigh the rest.
MAX_TEXT_LENGTH = 20_000
CHUNK_SIZE = 2000
# Review retrains on the same texts many times, so results per text are cached.
TEXT_CACHE_SIZE = 5000


class InputKind(Flag):
    """The inputs that a component requires of a page."""

    TEXT = auto()
    EMBEDDING = auto()
    PICTURE = auto()
    ALL = TEXT | EMBEDDING | PICTURE


@dataclass(frozen=True)
class Page:
    """The features of one page."""

    text: str
    embedding: FloatArray
    """Of the shape (features,), or empty if it was not computed."""
    fingerprint: bytes
    """A 256-bit perceptual hash, or empty."""
    thumbnail: Callable[[], bytes]
    """Loads the encoded thumbnail, which most components never need."""

    def open_thumbnail(self) -> Image.Image:
        """Load the thumbnail and open it with Pillow."""
        return Image.open(io.BytesIO(self.thumbnail()))


@dataclass(frozen=True, eq=False)
class Document:
    """The pages that are classified together. Documents compare and hash by identity."""

    pages: tuple[Page, ...]
    feature_cache: dict[str, Any] = field(default_factory=dict, init=False, repr=False)
    """Features that several components would otherwise each compute."""

    @cached_property
    def text(self) -> str:
        return "\n".join(page.text for page in self.pages)[:MAX_TEXT_LENGTH]

    @cached_property
    def embedding(self) -> FloatArray:
        """The average of the first page, which usually shows the type, and the mean of all."""
        embeddings = np.array([page.embedding for page in self.pages], np.float32)
        return np.asarray((embeddings[0] + embeddings.mean(axis=0)) / 2)


def split_into_chunks(documents: Sequence[Document]) -> Iterator[Sequence[Document]]:
    """Yield up to `CHUNK_SIZE` documents at a time, which bounds the working memory."""
    return batched(documents, CHUNK_SIZE, strict=False)
