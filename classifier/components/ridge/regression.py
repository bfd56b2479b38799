"""Kernel ridge regression, with exact leave-one-group-out scores from the same matrix inverse."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import inv
from scipy.special import softmax

from classifier.calibration import fit_score_weights
from classifier.dataset import TrainingSet, find_first_rows
from classifier.documents import FloatArray, IntArray

# The cost is cubic in the labels. Averaging over partitions of this size keeps it linear
# (divide-and-conquer kernel ridge regression).
MAX_PARTITION_SIZE = 4000
RIDGE_ALPHA = 0.05
PRIOR_INVERSE_TEMPERATURE = 8.0
# Ridge shrinks a rare class's scores most, so targets scale with inverse frequency to this power.
CLASS_BALANCE_EXPONENT = 0.25


@dataclass(frozen=True)
class RidgeSolution:
    """The result of `fit_kernel_ridge`. Both arrays have the shape (documents, classes)."""

    dual_weights: FloatArray
    """A new document's logits are `(kernel + 1) @ dual_weights`."""
    out_of_fold_probabilities: FloatArray


def fit_kernel_ridge(
    compute_kernel: Callable[[IntArray], FloatArray], training_set: TrainingSet
) -> RidgeSolution:
    """Fit one-vs-rest ridge regression, and calibrate it by temperature scaling.

    `compute_kernel(rows)` returns the kernel matrix of those labeled documents.
    """
    labels = training_set.labels
    class_counts = np.maximum(training_set.class_counts, 1)
    targets = np.diag((class_counts.mean() / class_counts) ** CLASS_BALANCE_EXPONENT)[labels]
    targets -= targets.mean(axis=1, keepdims=True)
    weights = np.zeros_like(targets)
    scores = np.zeros_like(targets)
    partitions = _partition_rows(training_set)
    for rows in partitions:
        # The 1 is an intercept. Features are centered on a mean that includes the held-out
        # document, so without an intercept the other documents would leak its class.
        inverse = inv(compute_kernel(rows) + 1 + RIDGE_ALPHA * np.eye(len(rows)), assume_a="pos")
        weights[rows] = inverse @ targets[rows]
        residuals = compute_out_of_fold_residuals(inverse, weights[rows], training_set.groups[rows])
        scores[rows] = targets[rows] - residuals
    testable = training_set.testable_rows
    [inverse_temperature] = fit_score_weights(
        [scores[testable]], labels[testable], PRIOR_INVERSE_TEMPERATURE
    )
    dual_weights = (weights * inverse_temperature / len(partitions)).astype(np.float32)
    return RidgeSolution(dual_weights, softmax(scores * inverse_temperature, axis=1))


def compute_out_of_fold_residuals(
    inverse: FloatArray, dual_weights: FloatArray, groups: IntArray
) -> FloatArray:
    """Return the leave-one-group-out residuals, of the shape (documents, classes).

    `inverse` is the inverse of the regularized kernel matrix.
    """
    residuals = dual_weights / np.diag(inverse)[:, None]
    for group in np.flatnonzero(np.bincount(groups) > 1):
        rows = np.flatnonzero(groups == group)
        residuals[rows] = np.linalg.solve(inverse[np.ix_(rows, rows)], dual_weights[rows])
    return residuals


def _partition_rows(training_set: TrainingSet) -> list[IntArray]:
    """Split the rows into partitions that are stratified by class and keep groups together."""
    partition_count = math.ceil(len(training_set.labels) / MAX_PARTITION_SIZE)
    group_labels = training_set.labels[find_first_rows(training_set.groups)]
    group_ranks = np.argsort(np.argsort(group_labels, kind="stable"))
    partitions = group_ranks[training_set.groups] % partition_count
    return [np.flatnonzero(partitions == partition) for partition in np.unique(partitions)]
