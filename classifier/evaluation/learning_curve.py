"""Estimates the learning curve, and extrapolates it to more labels by a damped power law."""

from collections.abc import Mapping

import numpy as np

from classifier.documents import FloatArray, IntArray

MIN_LABEL_COUNT = 40
# Each doubling of the labels tends to gain this fraction of what the previous one gained.
SLOPE_DECAY = 0.85


def estimate_learning_curve(
    predictions_by_fraction: Mapping[float, IntArray],
    labels: IntArray,
    weights: FloatArray,
    accuracy: float,
    label_count: int,
) -> list[tuple[int, float]]:
    """Return (label count, accuracy) points, the last two projected for 2 and 4 times the labels.

    `predictions_by_fraction` holds the out-of-fold predictions after training on each fraction of
    the labels, including 1. They give the slope, and the curve is shifted to pass through
    `accuracy` at `label_count`. With fewer than `MIN_LABEL_COUNT` labels, the curve is empty.
    """
    if len(labels) < MIN_LABEL_COUNT:
        return []
    fractions = sorted(predictions_by_fraction)
    is_correct = [predictions_by_fraction[fraction] == labels for fraction in fractions]
    accuracies = np.array([np.average(row, weights=weights) for row in is_correct])
    accuracies += accuracy - accuracies[-1]
    log_errors = np.log(np.maximum(1 - accuracies, 1 / len(labels)))
    slope = min(0, np.polyfit(np.log2(fractions), log_errors, 1)[0])
    projected = 1 - (1 - accuracy) * np.exp(slope * np.cumsum([1, SLOPE_DECAY]))
    label_counts = [round(fraction * label_count) for fraction in [*fractions, 2, 4]]
    return list(zip(label_counts, np.r_[accuracies, projected].clip(0, 1).tolist(), strict=True))
