"""Tests of document clustering."""

from classifier.analysis.clustering import cluster_documents
from tests.support.scans import make_documents


def test_cluster_documents_separates_types():
    documents, labels = make_documents([20, 20, 20])
    clusters = cluster_documents(documents)
    assert len(clusters) == 8
    assert sorted(row for rows in clusters for row in rows) == list(range(60))
    assert all(len({labels[row] for row in rows}) == 1 for rows in clusters)
