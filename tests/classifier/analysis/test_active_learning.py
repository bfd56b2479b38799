"""Tests of query selection and label error ranking."""

import numpy as np
import pytest

from classifier.analysis.active_learning import compute_label_error_scores, select_queries
from classifier.training import train
from tests.support.scans import WORDS, make_documents


def make_loader(documents):
    return lambda rows: [documents[row] for row in rows]


def test_label_error_scores_rank_swapped_labels_first():
    documents, labels = make_documents([20, 20, 20])
    labels[3], labels[50] = labels[50], labels[3]
    model = train(documents, labels)
    scores = compute_label_error_scores(
        model.out_of_fold_probabilities, np.searchsorted(model.types, labels)
    )
    assert set(np.argsort(-scores)[:2]) == {3, 50}


def test_select_queries_prefers_small_margins_and_defers_duplicates():
    documents, _ = make_documents([30, 30], noise=2)
    documents[:10] = [documents[0]] * 10
    margins = np.r_[np.zeros(10), np.full(20, 0.1), np.full(30, 0.9)]
    queries = select_queries(margins, make_loader(documents), 0)
    assert sorted(queries) == list(range(60))
    assert sum(row < 10 for row in queries[:7]) == 1
    assert max(queries[:7]) < 30


@pytest.mark.parametrize("missing_type", WORDS)
def test_select_queries_starts_with_unlabeled_type(missing_type):
    documents, labels = make_documents([30, 30, 30], noise=2)
    labeled_documents = [
        document
        for document, label in zip(*make_documents([20] * 3, start=500, noise=2), strict=True)
        if label != missing_type
    ]
    queries = select_queries(np.zeros(90), make_loader(documents), 0, labeled_documents)
    assert labels[queries[0]] == missing_type


def test_select_queries_orders_two_documents_by_margin():
    assert select_queries(np.array([0.4, 0.1]), None, 0) == [1, 0]


@pytest.mark.parametrize(("label_count", "interval"), [(12, 8), (240, 4)])
def test_select_queries_shortens_random_interval_with_many_labels(label_count, interval):
    documents, _ = make_documents([50 + label_count // 2] * 2)
    margins = np.r_[np.zeros(50), np.ones(50)]
    first, second = (
        select_queries(margins, make_loader(documents), seed, documents[100:])[:interval]
        for seed in (0, 1)
    )
    assert first[:-1] == second[:-1]
    assert first[-1] != second[-1]
