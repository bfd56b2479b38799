"""Tests of the auto-acceptance thresholds."""

import numpy as np
import pytest
from scipy.special import softmax

from classifier.evaluation.thresholds import UNREACHABLE_THRESHOLD, compute_thresholds
from classifier.training import train
from tests.support.scans import make_documents

TOLERANCE_PERCENT = 5
UNIFORM_PRIOR = [0.25] * 4


def simulate_predictions(rng, count, class_prior):
    """Return the probabilities of an overconfident model with a uniform prior, and the labels."""
    labels = rng.choice(len(class_prior), count, p=class_prior)
    logits = 2 * np.eye(len(class_prior))[labels] + rng.normal(size=(count, len(class_prior)))
    return softmax(3 * logits, axis=1), labels


def simulate_correct_predictions(rng, labels, class_count):
    return softmax(9 * np.eye(class_count)[labels] + rng.random((len(labels), class_count)), axis=1)


def compute_threshold(probabilities, labels, unlabeled_probabilities):
    return compute_thresholds(probabilities, labels, unlabeled_probabilities)[TOLERANCE_PERCENT]


@pytest.mark.parametrize("uses_active_learning", [False, True])
@pytest.mark.parametrize("class_prior", [UNIFORM_PRIOR, [0.85, 0.1, 0.05, 0]])
def test_thresholds_keep_error_rate_within_tolerance(uses_active_learning, class_prior):
    rng = np.random.default_rng(0)
    error_rates, acceptance_rates = [], []
    for _ in range(60):
        probabilities, labels = simulate_predictions(rng, 3000, UNIFORM_PRIOR)
        uncertain_rows = np.argsort(probabilities.max(axis=1))[:500]
        rows = np.r_[uncertain_rows, 0:500] if uses_active_learning else np.arange(650)
        unlabeled, true_labels = simulate_predictions(rng, 2000, class_prior)
        threshold = compute_threshold(probabilities[rows], labels[rows], unlabeled)
        is_accepted = unlabeled.max(axis=1) >= threshold
        is_error = unlabeled.argmax(axis=1) != true_labels
        error_rates.append(is_error[is_accepted].sum() / max(1, is_accepted.sum()))
        acceptance_rates.append(is_accepted.mean())
    assert np.mean(error_rates) < 0.045
    assert np.mean(np.array(error_rates) > 0.06) < 0.15
    assert np.mean(acceptance_rates) > 0.2


def test_thresholds_are_reachable_with_mostly_uncertain_labels():
    rng = np.random.default_rng(0)
    errors, acceptance_rates = [], []
    for _ in range(30):
        probabilities, labels = simulate_predictions(rng, 1200, UNIFORM_PRIOR)
        probabilities = softmax(np.log(probabilities) * 2 / 3, axis=1)
        rows = np.union1d(np.argsort(probabilities.max(axis=1))[:420], np.arange(60))
        unlabeled = np.delete(probabilities, rows, axis=0)
        threshold = compute_threshold(probabilities[rows], labels[rows], unlabeled)
        is_accepted = unlabeled.max(axis=1) >= threshold
        errors.extend((unlabeled.argmax(axis=1) != np.delete(labels, rows))[is_accepted])
        acceptance_rates.append(is_accepted.mean())
    assert np.mean(errors) < 0.05
    assert np.mean(acceptance_rates) > 0.3


def test_thresholds_require_enough_labels():
    labels = np.arange(200) % 2
    probabilities = simulate_correct_predictions(np.random.default_rng(0), labels, 2)
    threshold = compute_threshold(probabilities[:20], labels[:20], probabilities)
    assert threshold == UNREACHABLE_THRESHOLD
    assert compute_threshold(probabilities, labels, probabilities) < 1
    assert compute_thresholds(probabilities, labels, probabilities)[0] == UNREACHABLE_THRESHOLD


def test_thresholds_require_enough_labels_of_dominant_class():
    rng = np.random.default_rng(0)
    labels = np.arange(320) % 16
    balanced = simulate_correct_predictions(rng, labels, 16)
    skewed = simulate_correct_predictions(rng, np.r_[labels, [0] * 1200], 16)
    assert compute_threshold(balanced, labels, balanced) < 1
    assert compute_threshold(balanced, labels, skewed) == UNREACHABLE_THRESHOLD
    assert compute_threshold(balanced[:160], labels[:160], balanced) == UNREACHABLE_THRESHOLD


def test_thresholds_count_duplicates_once():
    documents, labels = make_documents([2, 2])
    thresholds = train(documents * 50, labels * 50).thresholds
    assert thresholds[TOLERANCE_PERCENT] == UNREACHABLE_THRESHOLD
    assert train(*make_documents([100, 100])).thresholds[TOLERANCE_PERCENT] <= 1
