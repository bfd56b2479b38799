"""Confidence thresholds that keep auto-accepted predictions within a tolerated error rate.

The evidence is the out-of-fold predictions of the labeled documents. Those are not a random
sample: active learning selects hard documents, and each batch has its own class distribution. So
they are reweighted by raking, to match the unlabeled documents in class and confidence. Since few
confident documents get labeled, a logistic regression of error on confidence lets the less
confident ones contribute too.

All probability arrays have the shape (documents, classes).
"""

lazy import numpy as np
lazy from scipy.special import expit

from classifier.documents import BoolArray, FloatArray, IntArray

MAX_TOLERANCE = 20
UNREACHABLE_THRESHOLD = 2.0
MIN_THRESHOLD = 0.5
CANDIDATE_COUNT = 200
# One-sided 95%. The audit gives the guarantee; this margin makes the audit likely to pass.
Z_SCORE = 1.645
CONFIDENCE_BIN_EDGES = (0.5, 0.7, 0.85, 0.95)
MIN_EFFECTIVE_SAMPLE_SIZE = 45
MIN_LABELS_ABOVE_THRESHOLD = 10
# The regression has a coefficient for each class.
MIN_LABELS_PER_CLASS = 15
# The regression's prior, which is centered on perfect calibration.
INTERCEPT_PRIOR_STD = 1.0
SLOPE_PRIOR_STD = 0.25
CLASS_PRIOR_STD = 0.7
MAX_CONFIDENCE = 0.995
RAKING_ITERATIONS = 3
EM_ITERATIONS = 10
NEWTON_ITERATIONS = 50


def compute_raking_weights(
    out_of_fold_probabilities: FloatArray, labels: IntArray, unlabeled_probabilities: FloatArray
) -> FloatArray:
    """Return how many unlabeled documents each labeled one represents.

    Raking (iterative proportional fitting) matches two marginals: class and confidence bin.
    """
    weights = np.ones(len(labels))
    if not len(unlabeled_probabilities):
        return weights
    labeled_bins = np.digitize(out_of_fold_probabilities.max(axis=1), CONFIDENCE_BIN_EDGES)
    unlabeled_bins = np.digitize(unlabeled_probabilities.max(axis=1), CONFIDENCE_BIN_EDGES)
    marginals = [
        (labels, _estimate_class_counts(out_of_fold_probabilities, unlabeled_probabilities)),
        (labeled_bins, np.bincount(unlabeled_bins, minlength=len(CONFIDENCE_BIN_EDGES) + 1) + 0.5),
    ]
    for _ in range(RAKING_ITERATIONS):
        for categories, target_counts in marginals:
            weights *= target_counts[categories] / np.bincount(categories, weights)[categories]
    return weights


def compute_thresholds(
    out_of_fold_probabilities: FloatArray, labels: IntArray, unlabeled_probabilities: FloatArray
) -> list[float]:
    """Return the minimum confidence for each tolerance from 0 to `MAX_TOLERANCE` percent.

    Where the evidence is insufficient, the value is `UNREACHABLE_THRESHOLD`.
    """
    evidence = out_of_fold_probabilities, labels, unlabeled_probabilities
    population = (
        unlabeled_probabilities if len(unlabeled_probabilities) else out_of_fold_probabilities
    )
    population = population[population.max(axis=1) >= MIN_THRESHOLD]
    if (
        len(labels) < MIN_LABELS_PER_CLASS * len(np.unique(labels))
        or not len(population)
        or _compute_effective_sample_size(*evidence) < MIN_EFFECTIVE_SAMPLE_SIZE
    ):
        return [UNREACHABLE_THRESHOLD] * (MAX_TOLERANCE + 1)
    weights = compute_raking_weights(*evidence)
    # Scale the weights so that they sum to Kish's effective sample size.
    weights *= weights.sum() / (weights @ weights)
    is_error = out_of_fold_probabilities.argmax(axis=1) != labels
    confidences = population.max(axis=1)
    candidates = np.quantile(confidences, np.linspace(0, 1, CANDIDATE_COUNT), method="lower")
    coefficients, precision = _fit_error_model(
        _build_design_matrix(out_of_fold_probabilities), is_error, weights
    )
    bounds = _compute_error_bounds(
        coefficients,
        precision,
        _build_design_matrix(population),
        confidences >= candidates[:, None],
    )
    # A bound needs enough labels above its threshold, and may not undercut their error rate.
    is_above = out_of_fold_probabilities.max(axis=1) >= candidates[:, None]
    observed_rates = (is_above @ (weights * is_error)) / (is_above @ weights + 1e-9)
    is_supported = is_above.sum(axis=1) >= MIN_LABELS_ABOVE_THRESHOLD
    bounds = np.where(is_supported, np.maximum(bounds, observed_rates), 1)
    return [
        float(candidates[bounds <= percent / 100].min(initial=UNREACHABLE_THRESHOLD))
        for percent in range(MAX_TOLERANCE + 1)
    ]


def _compute_effective_sample_size(
    out_of_fold_probabilities: FloatArray, labels: IntArray, unlabeled_probabilities: FloatArray
) -> int:
    """Return Kish's effective sample size of `labels`, reweighted to the unlabeled class prior."""
    if not len(labels) or not len(unlabeled_probabilities):
        return len(labels)
    class_counts = _estimate_class_counts(out_of_fold_probabilities, unlabeled_probabilities)
    weights = class_counts[labels] / np.bincount(labels)[labels]
    return round(float(weights.sum() ** 2 / (weights @ weights)))


def _build_design_matrix(probabilities: FloatArray) -> FloatArray:
    """Return the columns: intercept, predicted log-odds of an error, one-hot predicted class."""
    confidences = probabilities.max(axis=1).clip(1e-3, MAX_CONFIDENCE)
    error_log_odds = np.log((1 - confidences) / confidences)
    predicted_classes = np.eye(probabilities.shape[1])[probabilities.argmax(axis=1)]
    return np.column_stack([np.ones(len(confidences)), error_log_odds, predicted_classes])


def _fit_error_model(
    features: FloatArray, is_error: BoolArray, weights: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Fit a weighted Bayesian logistic regression by Newton's method.

    Return the mean and the precision matrix of the posterior's Laplace approximation.
    """
    feature_count = features.shape[1]
    prior_mean = np.eye(feature_count)[1]
    class_stds = np.full(feature_count - 2, CLASS_PRIOR_STD)
    prior_precision = np.diag(np.r_[INTERCEPT_PRIOR_STD, SLOPE_PRIOR_STD, class_stds] ** -2)
    coefficients = prior_mean.copy()
    for _ in range(NEWTON_ITERATIONS):
        error_rates = expit(features @ coefficients)
        curvatures = weights * error_rates * (1 - error_rates)
        precision = features.T @ (features * curvatures[:, None]) + prior_precision
        gradient = features.T @ (weights * (is_error - error_rates))
        gradient -= prior_precision @ (coefficients - prior_mean)
        coefficients += np.linalg.solve(precision, gradient).clip(-0.5, 0.5)
    return coefficients, precision


def _compute_error_bounds(
    coefficients: FloatArray, precision: FloatArray, features: FloatArray, is_accepted: BoolArray
) -> FloatArray:
    """Return an upper bound on the error rate for each row of `is_accepted`.

    `is_accepted` has the shape (thresholds, documents). The bound is the delta method's, on the
    logarithm of the mean error rate.
    """
    error_rates = expit(features @ coefficients)
    averaging = is_accepted / is_accepted.sum(axis=1, keepdims=True)
    mean_rates = averaging @ error_rates
    gradients = averaging @ (features * (error_rates * (1 - error_rates))[:, None])
    variances = (gradients * np.linalg.solve(precision, gradients.T).T).sum(axis=1)
    return np.asarray(mean_rates * np.exp(Z_SCORE * np.sqrt(variances) / mean_rates))


def _estimate_class_counts(
    out_of_fold_probabilities: FloatArray, unlabeled_probabilities: FloatArray
) -> FloatArray:
    """Estimate the class counts of the unlabeled documents, by EM for prior shift."""
    training_prior = out_of_fold_probabilities.mean(axis=0)
    class_counts = training_prior
    for _ in range(EM_ITERATIONS):
        adjusted = unlabeled_probabilities * class_counts / training_prior
        class_counts = (adjusted / adjusted.sum(axis=1, keepdims=True)).sum(axis=0) + 0.5
    return np.asarray(class_counts)
