"""Tests of probability calibration."""

import numpy as np
import pytest
from scipy.special import softmax

from classifier.calibration import fit_score_weights
from classifier.evaluation.metrics import compute_calibration_error


def test_fit_score_weights_corrects_overconfidence():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(4000, 4)) * 1.5
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    [weight] = fit_score_weights([3 * logits], labels, 1)
    assert weight == pytest.approx(1 / 3, rel=0.1)
    assert compute_calibration_error(softmax(3 * logits, axis=1), labels) > 0.15
    assert compute_calibration_error(softmax(3 * weight * logits, axis=1), labels) < 0.03
