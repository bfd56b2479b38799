"""The training set that all components of a model share, and its hold-out split."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from classifier.documents import Document, FloatArray, IntArray
from classifier.duplicates import find_duplicate_groups
from classifier.errors import TrainingError

HOLDOUT_FRACTION = 0.2
MAX_HOLDOUT_SIZE = 5000


@dataclass(frozen=True)
class LabelEmbedding:
    """A document type's name and its vector from `embed_labels`, for zero-shot classification."""

    name: str
    vector: FloatArray


@dataclass(frozen=True)
class TrainingSet:
    """Labeled documents, with optional unlabeled documents and label embeddings."""

    documents: Sequence[Document]
    labels: IntArray
    """Each document's index in `types`."""
    types: Sequence[str]
    unlabeled_documents: Sequence[Document] = ()
    """A random sample of the documents that are to be classified."""
    fixed_holdout_rows: IntArray | None = None
    """Replaces the computed `holdout_rows`."""
    label_embeddings: Sequence[LabelEmbedding] = ()
    """In the order of `types`, or empty."""

    @classmethod
    def from_labels(
        cls,
        documents: Sequence[Document],
        labels: Sequence[str],
        unlabeled_documents: Sequence[Document] = (),
        holdout_rows: IntArray | None = None,
        label_embeddings: Mapping[str, LabelEmbedding] | None = None,
    ) -> Self:
        """Encode `labels` as indices into the sorted types, which include `label_embeddings`."""
        types = sorted({*labels, *(label_embeddings or ())})
        if len(types) < 2 or not (documents or unlabeled_documents):
            raise TrainingError("Training needs documents, and at least two types.")
        indices = np.searchsorted(np.array(types, object), np.array(labels, object))
        embeddings = [label_embeddings[name] for name in types] if label_embeddings else ()
        return cls(documents, indices, types, unlabeled_documents, holdout_rows, embeddings)

    @cached_property
    def class_counts(self) -> IntArray:
        return np.bincount(self.labels, minlength=len(self.types))

    @cached_property
    def groups(self) -> IntArray:
        """Each document's duplicate group. Splits keep a group together to prevent leakage."""
        return find_duplicate_groups(self.documents)

    @cached_property
    def testable_rows(self) -> IntArray:
        """The documents whose class still has a training example when their group is held out."""
        label_group_pairs = np.unique(np.column_stack([self.labels, self.groups]), axis=0)
        return np.flatnonzero(np.bincount(label_group_pairs[:, 0])[self.labels] > 1)

    @cached_property
    def holdout_rows(self) -> IntArray:
        """A stratified, grouped sample on which no network trains.

        Documents are drawn by content hash, so the sample changes little between model versions.
        """
        if self.fixed_holdout_rows is not None:
            return self.fixed_holdout_rows
        fraction = min(HOLDOUT_FRACTION, MAX_HOLDOUT_SIZE / (len(self.labels) or 1))
        rows_by_hash = sorted(
            find_first_rows(self.groups), key=lambda row: hash_documents([self.documents[row]])
        )
        candidates = np.array(rows_by_hash, int)
        selected_rows: list[int] = []
        for label in range(len(self.types)):
            rows = candidates[self.labels[candidates] == label]
            if len(rows) > 1:
                selected_rows.extend(rows[: max(1, round(fraction * len(rows)))])
        return np.flatnonzero(np.isin(self.groups, self.groups[np.array(selected_rows, int)]))

    @cached_property
    def content_hash(self) -> str:
        """The SHA-256 of the labeled documents, their labels and the hold-out."""
        labeling = repr((list(self.types), self.labels.tolist(), self.holdout_rows.tolist()))
        return hashlib.sha256((hash_documents(self.documents) + labeling).encode()).hexdigest()


def find_first_rows(groups: IntArray) -> IntArray:
    """Return the index of each group's first member, in the order of the group numbers."""
    return np.unique(groups, return_index=True)[1]


def hash_documents(documents: Iterable[Document]) -> str:
    """Return the hexadecimal SHA-256 of the fingerprint and text of every page."""
    hasher = hashlib.sha256()
    for document in documents:
        hasher.update(repr([(page.fingerprint, page.text) for page in document.pages]).encode())
    return hasher.hexdigest()
