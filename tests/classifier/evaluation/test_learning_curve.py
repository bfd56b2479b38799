"""Tests of the learning curve's extrapolation."""

import numpy as np
import pytest

from classifier.evaluation.learning_curve import estimate_learning_curve


@pytest.mark.parametrize(("error_counts", "expected"), [((10, 10, 10), 0.9), ((40, 20, 10), 0.95)])
def test_learning_curve_extrapolates_error_trend(error_counts, expected):
    predictions = {
        fraction: (np.arange(100) < error_count).astype(int)
        for fraction, error_count in zip((0.25, 0.5, 1), error_counts, strict=True)
    }
    curve = estimate_learning_curve(predictions, np.zeros(100, int), np.ones(100), 0.9, 100)
    assert curve[-2] == (200, pytest.approx(expected))
