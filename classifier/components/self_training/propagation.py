"""Self-training in closed form.

Each round replaces a document's pseudo-label by its leave-one-out kernel ridge prediction from the
labels and pseudo-labels of all other documents.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cho_factor, cho_solve, inv
from scipy.special import softmax

from classifier.documents import FloatArray, IntArray

ROUND_COUNT = 3
RIDGE_ALPHA = 0.1
INITIAL_RIDGE_ALPHA = 0.5
# The weight that each round gives to the initial scores, from type names and labels alone.
INITIAL_SCORE_WEIGHT = 0.5
INVERSE_TEMPERATURE = 3.0
# Self-training ends overconfident, so its logits are scaled down for the final probabilities.
OUTPUT_INVERSE_TEMPERATURE = 0.42
# 1 would force the class prior on the predictions. At 0, large classes absorb small ones.
ALIGNMENT_STRENGTH = 0.7
ALIGNMENT_ITERATIONS = 6
CLASS_PRIOR_PSEUDOCOUNT = 5
# With this many labels, the representativeness is shrunk by half.
REPRESENTATIVENESS_PSEUDOCOUNT = 10
MIN_SEED_WEIGHT = 0.05


@dataclass(frozen=True)
class PropagationResult:
    """The fitted parameters, and the logits of the pool.

    Any other document's logits are
    `(kernel + 1) @ dual_weights + zero_shot_weight * zero_shot_scores + bias`.
    """

    logits: FloatArray
    """Of the shape (pool, classes). Each row excludes the document's own pseudo-label."""
    dual_weights: FloatArray
    zero_shot_weight: float
    bias: FloatArray


class LabelPropagator:
    """Self-training on a fixed pool, whose kernel matrix is inverted once for all folds.

    `kernel` has the shape (pool, pool), and `zero_shot_scores` (pool, classes).
    """

    def __init__(self, kernel: FloatArray, zero_shot_scores: FloatArray) -> None:
        self._kernel = kernel.astype(np.float32) + 1
        self._zero_shot_scores = zero_shot_scores
        self._pool_size, self.class_count = zero_shot_scores.shape
        regularized = self._kernel + RIDGE_ALPHA * np.eye(self._pool_size, dtype=np.float32)
        self._inverse = inv(regularized, assume_a="pos")

    def propagate_labels(
        self, rows: IntArray, labels: IntArray, zero_shot_weight: float
    ) -> PropagationResult:
        """Run self-training, given the `labels` of the pool's `rows`."""
        one_hot = np.eye(self.class_count)
        class_counts = np.bincount(labels, minlength=self.class_count)
        representativeness = self.estimate_representativeness(rows)
        class_prior = (class_counts + CLASS_PRIOR_PSEUDOCOUNT) ** (representativeness / 2)

        # The initial scores are the zero-shot scores, plus a ridge fit to their residuals.
        seed_rows, seed_labels, seed_alphas = self._select_seeds(
            rows, class_counts, representativeness
        )
        train_rows = np.r_[rows, seed_rows]
        prior_scores = zero_shot_weight * self._zero_shot_scores
        residuals = one_hot[np.r_[labels, seed_labels]] - prior_scores[train_rows]
        alphas = np.r_[np.full(len(rows), INITIAL_RIDGE_ALPHA), seed_alphas]
        initial_weights = self._fit_ridge(train_rows, residuals, alphas)
        initial_scores = self._kernel @ initial_weights + prior_scores
        initial_scale = INITIAL_SCORE_WEIGHT / _compute_score_std(initial_scores)

        # Leave-one-out predictions are unreliable in a small pool.
        shrinkage = self._pool_size / (self._pool_size + 2 * self.class_count)
        scores = initial_scores
        for _ in range(ROUND_COUNT):
            logits = INVERSE_TEMPERATURE * scores / _compute_score_std(scores)
            pseudo_labels = softmax(logits + _align_distribution(logits, class_prior), axis=1)
            pseudo_labels[rows] = one_hot[labels]
            weights = self._inverse @ pseudo_labels.astype(np.float32)
            leave_one_out = pseudo_labels - weights / np.diag(self._inverse)[:, None]
            round_scale = shrinkage / _compute_score_std(leave_one_out)
            scores = round_scale * leave_one_out + initial_scale * initial_scores

        scale = INVERSE_TEMPERATURE / _compute_score_std(scores)
        bias = _align_distribution(scale * scores, class_prior)
        return PropagationResult(
            logits=scale * scores + bias,
            dual_weights=scale * (round_scale * weights + initial_scale * initial_weights),
            zero_shot_weight=scale * initial_scale * zero_shot_weight,
            bias=bias,
        )

    def estimate_representativeness(self, rows: IntArray) -> float:
        """Return about 1 if `rows` resemble a random sample of the pool, and about 0 if not.

        It decays with the chi-squared distance between the zero-shot class distributions inside
        and outside `rows`. Only a random sample shows which classes are common: fifty letters
        that were labeled in bulk do not.
        """
        if len(rows) in (0, self._pool_size):
            return 1
        expected = np.delete(self._zero_shot_probabilities, rows, axis=0).mean(axis=0) + 1e-3
        observed = self._zero_shot_probabilities[rows].mean(axis=0)
        distance = ((observed - expected) ** 2 / expected).sum()
        excess_distance = max(0, distance - self.class_count / len(rows))
        similarity = float(np.exp(-10 * excess_distance))
        return similarity * len(rows) / (len(rows) + REPRESENTATIVENESS_PSEUDOCOUNT)

    @cached_property
    def _zero_shot_probabilities(self) -> FloatArray:
        """The result of self-training without any label."""
        empty = np.zeros(0, int)
        return compute_probabilities(self.propagate_labels(empty, empty, 1).logits)

    def _select_seeds(
        self, rows: IntArray, class_counts: IntArray, representativeness: float
    ) -> tuple[IntArray, IntArray, FloatArray]:
        """Return the rows, pseudo-labels and ridge alphas of seeds for classes that lack labels.

        Seeds are a class's best zero-shot matches. Without them, the labeled classes would absorb
        every document.
        """
        seed_rows: list[int] = []
        seed_labels: list[int] = []
        seed_alphas: list[float] = []
        if len(rows):
            probabilities = self._zero_shot_probabilities
            unlabeled_rows = np.delete(np.arange(self._pool_size), rows)
            predictions = probabilities[unlabeled_rows].argmax(axis=1)
            typical_count = (class_counts**2).sum() / class_counts.sum()
            seed_weights = 2 * (1 - representativeness) * typical_count * np.exp(-class_counts)
            for label, weight in enumerate(seed_weights):
                if weight <= MIN_SEED_WEIGHT:
                    continue
                seed_count = math.ceil(weight)
                matches = unlabeled_rows[predictions == label]
                best_rows = matches[np.argsort(-probabilities[matches, label])][:seed_count]
                seed_rows += best_rows.tolist()
                seed_labels += [label] * len(best_rows)
                seed_alphas += [seed_count / weight] * len(best_rows)
        return np.array(seed_rows, int), np.array(seed_labels, int), np.array(seed_alphas)

    def _fit_ridge(self, rows: IntArray, targets: FloatArray, alphas: FloatArray) -> FloatArray:
        """Return dual weights of the shape (pool, classes), which are zero outside `rows`."""
        weights = np.zeros(self._zero_shot_scores.shape, np.float32)
        kernel = self._kernel[rows].take(rows, axis=1)
        kernel[np.diag_indices(len(rows))] += alphas
        factor = cho_factor(kernel.T, overwrite_a=True, check_finite=False)
        weights[rows] = cho_solve(factor, targets.astype(np.float32), check_finite=False)
        return weights


def compute_probabilities(logits: FloatArray) -> FloatArray:
    """Convert self-training logits (documents, classes) to temperature-scaled probabilities."""
    return np.asarray(softmax(OUTPUT_INVERSE_TEMPERATURE * logits, axis=1))


def _compute_score_std(scores: FloatArray) -> float:
    """Return the standard deviation of the row-centered scores, kept above zero."""
    return float((scores - scores.mean(axis=1, keepdims=True)).std()) + 1e-3


def _align_distribution(logits: FloatArray, class_prior: FloatArray) -> FloatArray:
    """Return logit offsets that move the mean prediction toward `class_prior` (damped Sinkhorn)."""
    offsets = np.zeros(logits.shape[1])
    probabilities = softmax(logits.astype(np.float64), axis=1)
    for _ in range(ALIGNMENT_ITERATIONS):
        # The mean of softmax(logits + offsets), without an exponential for each document.
        factors = np.exp(offsets)
        totals = factors * (1 / (probabilities @ factors) @ probabilities)
        marginal = totals / len(probabilities) + 1e-9
        log_ratios = np.log(class_prior / class_prior.sum() / marginal)
        offsets = ALIGNMENT_STRENGTH * (offsets + log_ratios)
    return offsets
