"""Generates pages about as long and as varied as real ones, in document types that overlap."""

from itertools import batched
from typing import NamedTuple

import numpy as np

COLLECTION_NAME = "Synthetic"
TYPE_NAMES = [f"synthetic type {index}" for index in range(16)]
VOCABULARY_SIZE = 50_000
MAX_WORD_LENGTH = 10
WORDS_PER_PAGE = 200
WORDS_PER_LINE = 8
OCR_ERROR_RATE = 0.1
TYPE_SPECIFIC_WORD_RATE = 0.03
EMBEDDING_SIZE = 3840
LATENT_SIZE = 64
LETTERS_BY_FREQUENCY = "etaoinshrdlcumwfgypbvkjxqz"


class SyntheticPage(NamedTuple):
    """A page's text, float16 embedding and random 256-bit perceptual hash."""

    text: str
    embedding: bytes
    fingerprint: bytes


def get_type_index(page_id: int) -> int:
    """Return the index in `TYPE_NAMES` of a page's true type."""
    return page_id % len(TYPE_NAMES)


class PageGenerator:
    """Draws words by Zipf's law, and embeddings from a low-rank Gaussian mixture over the types.

    `vocabulary` is ordered by descending frequency. Every instance generates the same pages.
    """

    def __init__(self) -> None:
        rng = np.random.default_rng(0)
        self.vocabulary = _generate_vocabulary(rng)
        self._type_means = 0.35 * rng.normal(size=(len(TYPE_NAMES), LATENT_SIZE))
        self._projection = rng.normal(size=(LATENT_SIZE, EMBEDDING_SIZE)).astype(np.float32) / 8

    def generate_page(self, page_id: int) -> SyntheticPage:
        """Generate one page. `page_id` is the random seed and determines the type."""
        rng = np.random.default_rng(page_id)
        type_index = get_type_index(page_id)
        text = self._generate_text(rng, type_index)
        latent = (self._type_means[type_index] + rng.normal(size=LATENT_SIZE)).astype(np.float32)
        embedding = latent @ self._projection + rng.standard_normal(EMBEDDING_SIZE, np.float32)
        return SyntheticPage(text, embedding.astype(np.float16).tobytes(), rng.bytes(32))

    def _generate_text(self, rng: np.random.Generator, type_index: int) -> str:
        ranks = (VOCABULARY_SIZE ** rng.random(WORDS_PER_PAGE)).astype(int) - 1
        # Each type prefers a window of 500 words, which overlaps those of the adjacent types.
        is_type_specific = rng.random(WORDS_PER_PAGE) < TYPE_SPECIFIC_WORD_RATE
        ranks[is_type_specific] = ranks[is_type_specific] % 500 + 100 * (type_index + 1)
        words = [self.vocabulary[rank] for rank in ranks.tolist()]
        # An OCR error replaces a word's second letter.
        error_count = round(OCR_ERROR_RATE * WORDS_PER_PAGE)
        errors = rng.integers((WORDS_PER_PAGE, len(LETTERS_BY_FREQUENCY)), size=(error_count, 2))
        for word_index, letter_index in errors.tolist():
            word = words[word_index]
            words[word_index] = word[:1] + LETTERS_BY_FREQUENCY[letter_index] + word[2:]
        lines = (" ".join(line) for line in batched(words, WORDS_PER_LINE, strict=True))
        return "\n".join(f"{line.capitalize()}, {rng.integers(2000)}." for line in lines)


def _generate_vocabulary(rng: np.random.Generator) -> list[str]:
    """Return random words whose maximum length grows with the logarithm of their rank."""
    letter_weights = 0.85 ** np.arange(len(LETTERS_BY_FREQUENCY))
    letters = "".join(
        rng.choice(
            list(LETTERS_BY_FREQUENCY),
            MAX_WORD_LENGTH * VOCABULARY_SIZE,
            p=letter_weights / letter_weights.sum(),
        )
    )
    log_ranks = np.log(np.arange(VOCABULARY_SIZE) + 1)
    lengths = (3 + log_ranks / 2 * rng.random(VOCABULARY_SIZE) * 1.3).astype(int)
    offsets = range(0, len(letters), MAX_WORD_LENGTH)
    return [
        letters[offset : offset + length] for offset, length in zip(offsets, lengths, strict=True)
    ]
