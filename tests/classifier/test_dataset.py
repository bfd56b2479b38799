"""Tests of the training set's hold-out."""

from classifier.dataset import TrainingSet
from tests.support.scans import make_documents


def test_holdout_keeps_duplicates_together():
    documents, labels = make_documents([30, 30])
    rows = TrainingSet.from_labels(documents * 2, labels * 2).holdout_rows.tolist()
    assert len(rows) == 24
    assert rows[12:] == [row + 60 for row in rows[:12]]
