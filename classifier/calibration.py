"""Calibrates scores into probabilities, by maximum a posteriori fits on out-of-fold scores."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from classifier.documents import FloatArray, IntArray

MIN_PROBABILITY = 1e-6


def compute_clipped_log(probabilities: FloatArray) -> FloatArray:
    """Return the natural logarithm of `probabilities`, clipped below at `MIN_PROBABILITY`."""
    return np.log(np.maximum(probabilities, MIN_PROBABILITY))


def fit_score_weights(
    scores: Sequence[FloatArray],
    labels: IntArray,
    prior_mean: float | FloatArray,
    prior_precision: float = 1,
) -> FloatArray:
    """Fit one positive weight per score array, for the softmax of their weighted sum.

    With a single array this is temperature scaling. Each array has the shape (documents, classes)
    and must be out-of-fold. A log-normal prior keeps the weights near `prior_mean` when labels are
    few: a weight costs `prior_precision * log(weight / prior_mean) ** 2` nats.
    """
    stacked_scores = np.stack(scores).astype(np.float64)
    targets = _smooth_labels(labels, stacked_scores.shape[2])

    def compute_loss_and_gradient(log_ratios: FloatArray) -> tuple[float, FloatArray]:
        weights = prior_mean * np.exp(log_ratios)
        log_probabilities = log_softmax(np.tensordot(weights, stacked_scores, 1), axis=1)
        gradient = np.tensordot(stacked_scores, np.exp(log_probabilities) - targets, 2) * weights
        loss = -(targets * log_probabilities).sum() + prior_precision * log_ratios @ log_ratios
        return float(loss), gradient + 2 * prior_precision * log_ratios

    solution = minimize(
        compute_loss_and_gradient,
        np.zeros(len(scores)),
        jac=True,
        method="L-BFGS-B",
        bounds=[(-5, 3)] * len(scores),
    )
    return np.asarray(prior_mean * np.exp(solution.x))


def apply_power_scaling(logits: FloatArray, parameters: FloatArray) -> FloatArray:
    """Return `softmax(-scale * gap ** power)`, where `gap` is the distance to the largest logit.

    `parameters` is (scale, power), and `logits` has the shape (documents, classes). A power of 1
    is temperature scaling. Some labels are always wrong, so a very large gap deserves less
    confidence than a temperature would give it.
    """
    scale, power = parameters
    gaps = logits.max(axis=1, keepdims=True) - logits
    return np.asarray(softmax(-scale * gaps**power, axis=1))


def fit_power_scaling(
    logits: FloatArray, labels: IntArray, prior_mean: FloatArray, prior_precision: float
) -> FloatArray:
    """Fit the (scale, power) of `apply_power_scaling` under a log-normal prior."""
    targets = _smooth_labels(labels, logits.shape[1])

    def compute_loss(log_ratios: FloatArray) -> float:
        parameters = prior_mean * np.exp(log_ratios)
        probabilities = apply_power_scaling(logits.astype(np.float64), parameters)
        penalty = prior_precision * (log_ratios[0] ** 2 + 4 * log_ratios[1] ** 2)
        return float(-(targets * np.log(probabilities + 1e-300)).sum() + penalty)

    solution = minimize(compute_loss, np.zeros(2), method="L-BFGS-B", bounds=[(-4, 2), (-1, 0.5)])
    return np.asarray(prior_mean * np.exp(solution.x))


def _smooth_labels(labels: IntArray, class_count: int) -> FloatArray:
    """Return one-hot targets, smoothed by Laplace's rule of succession as in Platt scaling.

    Without smoothing, a small sample with no error would be fitted with certainty.
    """
    smoothing = 1 / (len(labels) + 2)
    return np.asarray(np.eye(class_count)[labels] * (1 - smoothing) + smoothing / class_count)
