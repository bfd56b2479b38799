"""Detection of the pages that start a document."""

import numpy as np

from classifier.analysis.segmentation import predict_start_probabilities
from tests.support.scans import make_page


def test_start_probabilities_learn_from_corrections():
    is_start = np.random.default_rng(0).random(120) < 0.4
    pages = [
        make_page("invoice" if starts_document else "letter", index, text=False)
        for index, starts_document in enumerate(is_start)
    ]
    uninformative_prompts = np.ones((3, 64))

    def measure_accuracy(correction_count):
        corrections = dict(enumerate(is_start[:correction_count].tolist()))
        probabilities = predict_start_probabilities([pages], corrections, uninformative_prompts)
        return ((probabilities >= 0.5) == is_start)[60:].mean()

    assert measure_accuracy(60) >= 0.95 > measure_accuracy(0)
