"""Similarity search (“More like this”) on compact sketches of each page's image and text."""

import zlib
from functools import cache
from itertools import batched
from typing import Any

lazy import numpy as np

from archive.models import Document, SearchEntry
from archive.search.document_sets import DocumentSet
from classifier.documents import FloatArray
from classifier.tokenization import extract_long_words

SKETCH_DIMENSIONS = 384
TEXT_WEIGHT = 0.3
MEAN_SAMPLE_SIZE = 500
CHUNK_SIZE = 5000


def compute_sketch(text: str, embedding: bytes) -> bytes:
    """Return the float16 bytes of a (2, `SKETCH_DIMENSIONS`) array: an image row and a text row.

    Signed feature hashing reduces the float16 `embedding` and the set of words in `text` to one
    unit vector each, and approximately preserves cosine similarity.
    """
    image_features = np.frombuffer(embedding, np.float16)
    image_buckets = np.arange(len(image_features)) % SKETCH_DIMENSIONS
    image_values = _compute_hash_signs(len(image_features)) * image_features
    words = set(extract_long_words(text))
    word_hashes = np.array([zlib.crc32(word.encode()) for word in words], int)
    word_signs = np.where(word_hashes >> 20 & 1, 1.0, -1.0)
    rows = [
        np.bincount(image_buckets, image_values, SKETCH_DIMENSIONS),
        np.bincount(word_hashes % SKETCH_DIMENSIONS, word_signs, SKETCH_DIMENSIONS),
    ]
    return _normalize_vectors(np.array(rows, np.float32)).astype(np.float16).tobytes()


def find_similar_documents(document: Document, candidates: DocumentSet, count: int) -> list[int]:
    """Return the ids of the `count` candidates most similar to `document`, most similar first.

    A candidate's score is the highest weighted cosine similarity between one of its pages and the
    first non-blank page of `document`, after centering the sketches on the collection's mean.
    """
    first_page = document.pages.filter(content__blank=False)[:1]
    first_entry = SearchEntry.objects.filter(page__in=first_page)
    query_sketch = first_entry.values_list("sketch", flat=True).first()
    if not query_sketch:
        return []
    entries = SearchEntry.objects.filter(page__document__collection=document.collection_id)
    # UUIDs are random, so this is a random sample that stays the same between requests.
    sample = entries.order_by("page__uuid").values_list("sketch", flat=True)[:MEAN_SAMPLE_SIZE]
    mean_sketch = _decode_sketches(list(sample)).mean(axis=0)
    [query] = _normalize_vectors(_decode_sketches([query_sketch]) - mean_sketch)
    weighted_query = query * [[1 - TEXT_WEIGHT], [TEXT_WEIGHT]]
    rows = (
        entries.filter(page__document__in=candidates.get_ids())
        .exclude(page__document=document)
        .values_list("page__document", "sketch")
    )
    best_scores: dict[int, float] = {}
    for chunk in batched(rows.iterator(CHUNK_SIZE), CHUNK_SIZE, strict=False):
        sketches = _decode_sketches([sketch for _, sketch in chunk])
        scores = np.tensordot(_normalize_vectors(sketches - mean_sketch), weighted_query, 2)
        for (document_id, _), score in zip(chunk, scores, strict=True):
            best_scores[document_id] = max(score, best_scores.get(document_id, score))
    return sorted(best_scores, key=best_scores.__getitem__, reverse=True)[:count]


@cache
def _compute_hash_signs(count: int) -> FloatArray:
    """Return a fixed pseudorandom sign, 1 or -1, for each of `count` features."""
    return np.array([1.0 - 2 * (zlib.crc32(str(index).encode()) & 1) for index in range(count)])


def _decode_sketches(sketches: list[Any]) -> FloatArray:
    """Convert stored sketches to an array of shape (pages, 2, `SKETCH_DIMENSIONS`)."""
    values = np.frombuffer(b"".join(sketches), np.float16)
    return values.reshape(-1, 2, SKETCH_DIMENSIONS).astype(np.float32)


def _normalize_vectors(vectors: FloatArray) -> FloatArray:
    """Scale to unit L2 norm along the last axis. A zero vector stays zero."""
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))
