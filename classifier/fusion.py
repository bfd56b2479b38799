"""Late fusion: combines the components' probabilities into one calibrated distribution.

The standard fusion is a logarithmic opinion pool, a weighted sum of log-probabilities. With few
labels it is hard to beat, and trees alone do far worse. So XGBoost takes the pool as its base
margin, and adds trees only while they lower the cross-validated loss.

The paper fusion is that of Dauphinee et al.: unregularized XGBoost from a uniform base margin.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np
import xgboost
from scipy.special import log_softmax
from sklearn.model_selection import GroupKFold

from classifier.calibration import (
    apply_power_scaling,
    compute_clipped_log,
    fit_power_scaling,
    fit_score_weights,
)
from classifier.dataset import TrainingSet
from classifier.documents import FloatArray, IntArray, State

FOLD_COUNT = 5
MAX_BOOSTING_ROUNDS = 200
ROUNDS_PER_STEP = 10
MIN_LABELS_FOR_TREES = 100
MIN_REPRESENTATIVENESS_FOR_TREES = 0.5
# In nats. A smaller gain is noise, and trees that are fitted to it worsen the calibration.
MIN_LOSS_IMPROVEMENT = 0.005
# At this many labels per class, the supervised components get half of their full prior weight.
HALF_WEIGHT_LABEL_COUNT = 50
# With few labels, holding one out costs much, so out-of-fold scores are too pessimistic. A model
# with a zero-shot component therefore keeps close to its priors.
ZERO_SHOT_PRIOR_PRECISION = 50
ZERO_SHOT_SCALING_PRIOR = (1.7, 0.65)
STANDARD_XGBOOST_PARAMETERS = {
    "objective": "multi:softprob",
    "max_depth": 3,
    "learning_rate": 0.05,
    "max_bin": 32,
    # The trees are small, and the other cores may be reading pages.
    "nthread": 1,
}
PAPER_XGBOOST_PARAMETERS = {
    **STANDARD_XGBOOST_PARAMETERS,
    "reg_lambda": 0,
    "reg_alpha": 0,
    "gamma": 0,
    "max_bin": 256,
}


@dataclass(eq=False)
class Fusion:
    """A fusion model. Prediction depends on `state` alone, whichever fusion was fitted.

    State keys:
        weights: the pool's weight for each component.
        bias: optional logit adjustment for each class.
        judge: the index of the zero-shot component, if there is one.
        untaught: with `judge`, the mask of the classes that have no label.
        trees: an optional XGBoost model, as JSON bytes.
        shape: the (scale, power) of `apply_power_scaling`.
    """

    state: State = field(default_factory=dict, repr=False)

    def fit(
        self,
        out_of_fold_probabilities: Sequence[FloatArray],
        training_set: TrainingSet,
        *,
        use_paper_fusion: bool = False,
        zero_shot_index: int | None = None,
        representativeness: float = 1,
    ) -> FloatArray:
        """Fit on the components' out-of-fold probabilities, and return the fused ones.

        All arrays have the shape (documents, classes), with NaN in rows that were not held out.
        `zero_shot_index` is the component that can score classes without labels.
        `representativeness` is near 0 if the labels' class distribution is biased by selection.
        """
        component_count = len(out_of_fold_probabilities)
        features = np.hstack(out_of_fold_probabilities)
        complete_rows = np.flatnonzero(~np.isnan(features).any(axis=1))
        rows = np.intersect1d(complete_rows, training_set.testable_rows)
        labels = training_set.labels[rows]
        groups = training_set.groups[rows]
        class_counts = training_set.class_counts

        log_probabilities = [
            compute_clipped_log(probabilities[rows]) for probabilities in out_of_fold_probabilities
        ]
        prior_weights = _compute_prior_weights(
            component_count, class_counts, zero_shot_index, representativeness
        )
        prior_precision = 1 if zero_shot_index is None else ZERO_SHOT_PRIOR_PRECISION
        weights = fit_score_weights(log_probabilities, labels, prior_weights, prior_precision)
        self.state = {"weights": weights}
        if zero_shot_index is not None:
            self.state |= {"untaught": class_counts == 0, "judge": np.array([zero_shot_index])}

        use_trees = (
            component_count > 1
            and len(np.unique(groups)) >= MIN_LABELS_FOR_TREES
            # Trees would learn a biased class distribution.
            and (use_paper_fusion or representativeness > MIN_REPRESENTATIVENESS_FOR_TREES)
        )
        if use_trees and use_paper_fusion:
            self.state["weights"] = np.zeros_like(weights)
        elif zero_shot_index is not None:
            # Logit adjustment removes the biased class prior from the supervised components.
            supervised_weight = np.delete(weights, zero_shot_index).sum()
            bias_scale = -(1 - representativeness) * supervised_weight
            self.state["bias"] = bias_scale * np.log(class_counts + 1)
        logits = self._pool_logits(out_of_fold_probabilities)
        if use_trees:
            parameters = (
                PAPER_XGBOOST_PARAMETERS if use_paper_fusion else STANDARD_XGBOOST_PARAMETERS
            )
            logits[rows] = self._fit_trees(parameters, features[rows], logits[rows], labels, groups)

        scaling_prior = np.array((1.0, 1.0) if zero_shot_index is None else ZERO_SHOT_SCALING_PRIOR)
        scaling = fit_power_scaling(logits[rows], labels, scaling_prior, 3 * prior_precision)
        self.state["shape"] = scaling
        return apply_power_scaling(logits, scaling)

    def predict(self, component_probabilities: Sequence[FloatArray]) -> FloatArray:
        """Fuse one (documents, classes) array per component into one of the same shape."""
        logits = self._pool_logits(component_probabilities)
        if "trees" in self.state:
            booster = xgboost.Booster({"nthread": 1}, model_file=bytearray(self.state["trees"]))
            logits = _predict_logits(booster, np.hstack(component_probabilities), logits)
        return apply_power_scaling(logits, self.state["shape"])

    def _pool_logits(self, component_probabilities: Sequence[FloatArray]) -> FloatArray:
        """Return the log-probabilities of the logarithmic opinion pool."""
        log_probabilities = compute_clipped_log(np.stack(component_probabilities))
        logits = (self.state["weights"][:, None, None] * log_probabilities).sum(0)
        logits += self.state.get("bias", 0)
        if "judge" in self.state and 0 < self.state["untaught"].mean() < 1:
            # Only the zero-shot component can score classes without labels. The pool divides the
            # remaining probability mass among the other classes.
            zero_shot = component_probabilities[self.state["judge"][0]]
            is_unseen = self.state["untaught"]
            log_seen_mass = compute_clipped_log(zero_shot[:, ~is_unseen].sum(axis=1, keepdims=True))
            logits[:, ~is_unseen] = log_softmax(logits[:, ~is_unseen], axis=1) + log_seen_mass
            logits[:, is_unseen] = compute_clipped_log(zero_shot[:, is_unseen])
        return np.asarray(log_softmax(logits, axis=1))

    def _fit_trees(
        self,
        parameters: dict[str, object],
        features: FloatArray,
        base_margin: FloatArray,
        labels: IntArray,
        groups: IntArray,
    ) -> FloatArray:
        """Boost with cross-validated early stopping, and return the out-of-fold logits."""
        parameters = {**parameters, "num_class": base_margin.shape[1]}
        matrix = xgboost.DMatrix(features, labels, base_margin=base_margin, nthread=1)
        splits = GroupKFold(FOLD_COUNT, shuffle=True, random_state=0).split(labels, groups=groups)
        folds = [(matrix.slice(train_rows), test_rows) for train_rows, test_rows in splits]
        boosters: list[xgboost.Booster | None] = [None] * FOLD_COUNT
        best_logits = base_margin
        round_count = 0

        def boost_fold(fold: int) -> FloatArray:
            train_matrix, test_rows = folds[fold]
            booster = xgboost.train(
                parameters, train_matrix, ROUNDS_PER_STEP, xgb_model=boosters[fold]
            )
            boosters[fold] = booster
            return _predict_logits(booster, features[test_rows], base_margin[test_rows])

        while round_count < MAX_BOOSTING_ROUNDS:
            logits = base_margin.copy()
            with ThreadPoolExecutor(FOLD_COUNT) as executor:
                results = executor.map(boost_fold, range(FOLD_COUNT))
                for (_, test_rows), fold_logits in zip(folds, results, strict=True):
                    logits[test_rows] = fold_logits
            target_loss = _compute_log_loss(best_logits, labels) - MIN_LOSS_IMPROVEMENT
            # A uniform base margin predicts nothing, so its first step is kept, however poor.
            is_required = round_count == 0 and np.ptp(base_margin) == 0
            if _compute_log_loss(logits, labels) >= target_loss and not is_required:
                break
            best_logits = logits
            round_count += ROUNDS_PER_STEP
        if round_count:
            booster = xgboost.train(parameters, matrix, round_count)
            self.state["trees"] = np.frombuffer(booster.save_raw("json"), np.uint8)
        return best_logits


def _compute_prior_weights(
    component_count: int,
    class_counts: IntArray,
    zero_shot_index: int | None,
    representativeness: float,
) -> FloatArray:
    """Return the prior mean of the pool's weights. More labels favor the supervised components."""
    if component_count == 1:
        return np.ones(1)
    if zero_shot_index is None:
        return np.full(component_count, 1.4 / component_count)
    mean_count = class_counts.mean()
    # Fifty labels of one class and two of another are worth little more than two of each.
    harmonic_mean = min(mean_count, 1 / (1 / class_counts[class_counts > 0]).mean())
    labels_per_class = representativeness * mean_count + (1 - representativeness) * harmonic_mean
    supervised_fraction = labels_per_class / (labels_per_class + HALF_WEIGHT_LABEL_COUNT)
    weights = np.full(component_count, 1.15 * supervised_fraction / (component_count - 1))
    weights[zero_shot_index] = 1.05 - 0.75 * supervised_fraction
    return weights


def _compute_log_loss(logits: FloatArray, labels: IntArray) -> float:
    return float(-log_softmax(logits, axis=1)[np.arange(len(labels)), labels].mean())


def _predict_logits(
    booster: xgboost.Booster, features: FloatArray, base_margin: FloatArray
) -> FloatArray:
    logits = booster.inplace_predict(features, base_margin=base_margin, predict_type="margin")
    return np.asarray(logits)
