"""Splits a dataset for training, validation and testing, with no duplicates across the splits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from classifier.dataset import LabelEmbedding, TrainingSet, find_first_rows
from classifier.documents import Document, IntArray
from classifier.duplicates import find_duplicate_groups
from classifier.errors import TrainingError

PROTOCOL_TRAIN_SIZE = 80
PROTOCOL_VALIDATION_SIZE = 20


@dataclass(frozen=True)
class Split:
    """A training set, whose hold-out is the validation set, and a test set."""

    training_set: TrainingSet
    test_documents: Sequence[Document]
    test_labels: IntArray
    """Indices into `training_set.types`, or -1 for a type that is not among them."""


@dataclass(frozen=True)
class LabeledDataset:
    """Documents with their labels and their predefined splits."""

    documents: Sequence[Document]
    labels: Sequence[str]
    splits: Sequence[str]
    """`train`, `validation` or `test` for each document."""
    label_embeddings: Mapping[str, LabelEmbedding] | None = None

    @cached_property
    def groups(self) -> IntArray:
        return find_duplicate_groups(self.documents)

    def build_predefined_split(self) -> Split:
        """Split as `splits` says. A missing test or validation set takes a fifth of `train`."""
        splits = np.array(self.splits)
        train_rows: IntArray = np.flatnonzero(splits == "train")
        validation_rows: IntArray = np.flatnonzero(splits == "validation")
        test_rows: IntArray = np.flatnonzero(splits == "test")
        if not len(test_rows):
            test_rows = train_rows[self._build_training_set(train_rows).holdout_rows]
        train_rows = self._exclude_groups(train_rows, test_rows)
        validation_rows = self._exclude_groups(validation_rows, test_rows)
        if not len(validation_rows):
            validation_rows = train_rows[self._build_training_set(train_rows).holdout_rows]
        train_rows = self._exclude_groups(train_rows, validation_rows)
        return self._build_split(train_rows, validation_rows, test_rows)

    def sample_protocol_split(self, seed: int) -> Split:
        """Split as Hassanpour and Malek do: per type, 80 to train, 20 to validate, the rest."""
        rng = np.random.default_rng(seed)
        unique_rows = find_first_rows(self.groups)
        labels = np.array(self.labels)[unique_rows]
        test_start = PROTOCOL_TRAIN_SIZE + PROTOCOL_VALIDATION_SIZE
        class_splits = []
        for label in np.unique(labels):
            rows = rng.permutation(unique_rows[labels == label])
            if len(rows) <= test_start:
                raise TrainingError(
                    f"The protocol needs over {test_start} different documents of each type, "
                    f"and “{label}” has {len(rows)}."
                )
            class_splits.append(np.split(rows, [PROTOCOL_TRAIN_SIZE, test_start]))
        train_rows, validation_rows, test_rows = map(
            np.concatenate, zip(*class_splits, strict=True)
        )
        return self._build_split(train_rows, validation_rows, test_rows)

    def _exclude_groups(self, rows: IntArray, excluded_rows: IntArray) -> IntArray:
        """Return `rows` without `excluded_rows` and their duplicates."""
        return rows[~np.isin(self.groups[rows], self.groups[excluded_rows])]

    def _build_training_set(
        self, rows: IntArray, holdout_rows: IntArray | None = None
    ) -> TrainingSet:
        return TrainingSet.from_labels(
            [self.documents[row] for row in rows],
            [self.labels[row] for row in rows],
            holdout_rows=holdout_rows,
            label_embeddings=self.label_embeddings,
        )

    def _build_split(
        self, train_rows: IntArray, validation_rows: IntArray, test_rows: IntArray
    ) -> Split:
        rows = np.concatenate([train_rows, validation_rows])
        training_set = self._build_training_set(rows, np.arange(len(train_rows), len(rows)))
        if not len(test_rows):
            raise TrainingError("There are too few documents to keep any back for the test.")
        type_indices = {name: index for index, name in enumerate(training_set.types)}
        test_labels = np.array([type_indices.get(self.labels[row], -1) for row in test_rows])
        return Split(training_set, [self.documents[row] for row in test_rows], test_labels)
