"""Adds acceptance thresholds, a learning curve and a novelty detector to a fitted model."""

from dataclasses import replace

import numpy as np

from classifier.components.registry import get_component_spec
from classifier.dataset import TrainingSet, find_first_rows
from classifier.evaluation.learning_curve import estimate_learning_curve
from classifier.evaluation.novelty import fit_novelty_detector
from classifier.evaluation.thresholds import compute_raking_weights, compute_thresholds
from classifier.model import Model

# Networks predict slowly, so they score a smaller sample.
MAX_UNLABELED_FOR_NETWORKS = 300


def add_reliability_estimates(model: Model, training_set: TrainingSet) -> Model:
    """Return a copy of `model` with the estimates, or `model` if no document was held out."""
    assert model.out_of_fold_probabilities is not None  # noqa: S101
    # Duplicates are not independent evidence, so each group counts once.
    held_out_rows = np.flatnonzero(~np.isnan(model.out_of_fold_probabilities[:, 0]))
    rows = np.intersect1d(held_out_rows, find_first_rows(training_set.groups))
    if not len(rows):
        return model
    probabilities = model.out_of_fold_probabilities[rows]
    labels = training_set.labels[rows]
    sample = training_set.unlabeled_documents
    if not all(get_component_spec(fitted.name).is_quick for fitted in model.components):
        sample = sample[:MAX_UNLABELED_FOR_NETWORKS]
    unlabeled_probabilities = model.predict_probabilities(sample) if sample else probabilities[:0]

    weights = np.zeros(len(training_set.labels))
    weights[rows] = compute_raking_weights(probabilities, labels, unlabeled_probabilities)
    accuracy = float(np.average(probabilities.argmax(axis=1) == labels, weights=weights[rows]))
    report = model.report
    for fitted in model.components:
        if subsamples := fitted.component.get_subsample_predictions():
            learning_curve = estimate_learning_curve(
                subsamples.predictions_by_fraction,
                training_set.labels[subsamples.rows],
                weights[subsamples.rows],
                accuracy,
                len(training_set.labels),
            )
            report = replace(report, learning_curve=learning_curve)
    return replace(
        model,
        report=report,
        thresholds=compute_thresholds(probabilities, labels, unlabeled_probabilities),
        novelty_state=fit_novelty_detector(training_set),
    )
