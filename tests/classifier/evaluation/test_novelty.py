"""Tests of novelty detection."""

from classifier.training import train
from tests.support.scans import make_documents


def test_novelty_detector_flags_unknown_type():
    model = train(*make_documents([40, 40]))
    documents, _ = make_documents([20, 20, 20], start=500)
    is_outlier = [result.is_outlier for result in model.predict(documents)]
    assert sum(is_outlier[:40]) <= 4
    assert sum(is_outlier[40:]) >= 16
