"""Finds duplicate documents by text hash, and by locality-sensitive hashing of fingerprints."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, product

lazy import numpy as np
lazy from numpy.typing import NDArray

from classifier.documents import TEXT_CACHE_SIZE, Document, IntArray
from classifier.tokenization import tokenize

# Of a fingerprint's 256 bits.
MAX_HAMMING_DISTANCE = 15
# Fingerprints within that distance are equal in at least one band, so only those are compared.
BAND_COUNT = MAX_HAMMING_DISTANCE + 1
# Per fingerprint and bucket. This bounds the time for a bucket with many members.
MAX_COMPARISONS = 64
# Fewer words could be equal by chance, or be all that OCR found on two different pages.
MIN_WORD_COUNT = 12
MIN_JACCARD_SIMILARITY = 0.5


def find_duplicate_groups(documents: Sequence[Document]) -> IntArray:
    """Return a group number for each document, equal for duplicates and counted from 0."""
    # The roots of this union-find number the groups, and so decide the cross-validation folds.
    # SciPy's DisjointSet picks other roots, which would change the models.
    parents = list(range(len(documents)))

    def find_root(row: int) -> int:
        while parents[row] != row:
            parents[row] = parents[parents[row]]
            row = parents[row]
        return row

    text_hashes = [compute_text_hash(document.text) for document in documents]
    for row, other_row in _find_equal_text_pairs(text_hashes):
        parents[find_root(other_row)] = find_root(row)
    fingerprints = [document.pages[0].fingerprint for document in documents]
    for row, other_row in _find_similar_page_pairs(fingerprints):
        root, other_root = find_root(row), find_root(other_row)
        if root != other_root and _is_image_duplicate(documents[row], documents[other_row]):
            parents[other_root] = root
    return np.unique([find_root(row) for row in range(len(parents))], return_inverse=True)[1]


def find_duplicate_candidates(
    fingerprints: Sequence[bytes], text_hashes: Sequence[int | None]
) -> list[int]:
    """Return the indices of the documents that may have a duplicate.

    It takes each document's first-page fingerprint and text hash, so that a caller needs to load
    only the candidates for `find_duplicate_groups`.
    """
    pairs = chain(_find_equal_text_pairs(text_hashes), _find_similar_page_pairs(fingerprints))
    return sorted({row for pair in pairs if pair[0] != pair[1] for row in pair})


@lru_cache(TEXT_CACHE_SIZE)
def compute_text_hash(text: str) -> int | None:
    """Return a signed 64-bit hash of the words of `text`, or None below `MIN_WORD_COUNT` words."""
    words = tokenize(text)
    if len(words) < MIN_WORD_COUNT:
        return None
    digest = hashlib.sha256(" ".join(words).encode()).digest()
    return int.from_bytes(digest[:8], signed=True)


def _find_equal_text_pairs(text_hashes: Sequence[int | None]) -> Iterator[tuple[int, int]]:
    """Yield (first row with the same hash, row) for each row that has a hash."""
    first_rows: dict[int, int] = {}
    for row, text_hash in enumerate(text_hashes):
        if text_hash:
            yield first_rows.setdefault(text_hash, row), row


def _find_similar_page_pairs(fingerprints: Sequence[bytes]) -> Iterator[tuple[int, int]]:
    """Yield pairs of rows whose fingerprints are within `MAX_HAMMING_DISTANCE`."""
    rows_by_fingerprint = defaultdict(list)
    for row, fingerprint in enumerate(fingerprints):
        if fingerprint:
            rows_by_fingerprint[fingerprint].append(row)
    if not rows_by_fingerprint:
        return
    row_lists = list(rows_by_fingerprint.values())
    distinct = np.frombuffer(b"".join(rows_by_fingerprint), np.uint8).reshape(len(row_lists), -1)
    exact_pairs = {(index, index) for index, rows in enumerate(row_lists) if len(rows) > 1}
    for first, second in sorted(exact_pairs | _find_near_pairs(distinct)):
        yield from product(row_lists[first][:MAX_COMPARISONS], row_lists[second])


def _find_near_pairs(fingerprints: NDArray[np.uint8]) -> set[tuple[int, int]]:
    """Return the near pairs among distinct `fingerprints` (count, 32), by banded LSH."""
    bits = np.unpackbits(fingerprints, axis=1)
    packed = fingerprints.view(np.uint64)
    pairs: set[tuple[int, int]] = set()
    for band in range(BAND_COUNT):
        # A band is a diagonal of the frequencies: the lowest ones alone are equal on most pages.
        columns = np.arange(BAND_COUNT) * BAND_COUNT + (np.arange(BAND_COUNT) + band) % BAND_COUNT
        buckets = np.packbits(bits.take(columns, 1), bitorder="little").view("<u2")
        order = np.argsort(buckets, kind="stable")
        buckets = buckets[order]
        indices = np.arange(len(order))
        for offset in range(1, MAX_COMPARISONS + 1):
            indices = indices[indices + offset < len(order)]
            indices = indices[buckets[indices] == buckets[indices + offset]]
            if not len(indices):
                break
            first, second = order[indices], order[indices + offset]
            distances = np.bitwise_count(packed.take(first, 0) ^ packed.take(second, 0)).sum(axis=1)
            is_near = distances <= MAX_HAMMING_DISTANCE
            pairs.update(zip(first[is_near].tolist(), second[is_near].tolist(), strict=True))
    return pairs


def _is_image_duplicate(first: Document, second: Document) -> bool:
    """Return whether all fingerprints match and the words agree.

    Two differently filled copies of one form have nearly the same fingerprint.
    """
    if len(first.pages) != len(second.pages):
        return False
    for page, other_page in zip(first.pages, second.pages, strict=True):
        difference = int.from_bytes(page.fingerprint) ^ int.from_bytes(other_page.fingerprint)
        if difference.bit_count() > MAX_HAMMING_DISTANCE:
            return False
    first_words, second_words = set(tokenize(first.text)), set(tokenize(second.text))
    union_size = len(first_words | second_words)
    intersection_size = len(first_words & second_words)
    return union_size < MIN_WORD_COUNT or intersection_size >= MIN_JACCARD_SIMILARITY * union_size
