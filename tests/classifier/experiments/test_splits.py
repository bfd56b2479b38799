"""Tests of the experiments' dataset splits."""

import pytest

from classifier.experiments.splits import LabeledDataset
from tests.support.scans import make_documents


@pytest.fixture(scope="module")
def dataset():
    """210 training documents, of which 70 recur as the test set."""
    documents, labels = make_documents([105, 105])
    splits = ["train"] * 210 + ["test"] * 70
    return LabeledDataset(documents + documents[::3], labels + labels[::3], splits)


def count_disjoint_documents(split):
    """Return the train, validation and test sizes, and assert that no document occurs twice."""
    documents = split.training_set.documents
    all_documents = [*documents, *split.test_documents]
    assert len(set(all_documents)) == len(all_documents)
    validation_count = len(split.training_set.holdout_rows)
    return len(documents) - validation_count, validation_count, len(split.test_documents)


def test_predefined_split_drops_duplicates_of_test_documents(dataset):
    assert count_disjoint_documents(dataset.build_predefined_split()) == (112, 28, 70)


def test_protocol_split_counts_duplicates_once(dataset):
    assert count_disjoint_documents(dataset.sample_protocol_split(0)) == (160, 40, 10)
