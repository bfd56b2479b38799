"""Label efficiency, calibration and auto-accept error rates of the `standard` recipe.

Training is transductive, as in the product: the model sees the test pages without their labels.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from statistics import mean

import numpy as np
from tqdm import tqdm

from benchmarks.harness import rvl_cdip
from benchmarks.harness.metrics import Figure
from benchmarks.harness.rvl_cdip import SEED_COUNT, LabeledDocuments
from benchmarks.segmentation import measure_segmentation
from classifier.analysis.active_learning import (
    MAX_LABELED_DOCUMENTS,
    compute_label_error_scores,
    select_queries,
)
from classifier.dataset import LabelEmbedding
from classifier.documents import Document
from classifier.evaluation.metrics import compute_calibration_error
from classifier.evaluation.thresholds import UNREACHABLE_THRESHOLD
from classifier.model import Model
from classifier.training import embed_type_names, train

TOLERANCE_PERCENT = 5
# Labels per type, to the target accuracy in percent.
ACCURACY_TARGETS = {0: 63, 1: None, 2: 67, 5: None, 10: 76, 20: None, 40: None, 80: 85}
QUERY_BATCH_SIZE = 40
LABEL_BUDGET = 640
MINORITY_TYPE_COUNT = 11

type LabelEmbeddings = dict[str, LabelEmbedding]


class Trial:
    """One trained model and its results on a test set.

    `is_correct` and `is_accepted` are boolean arrays of the shape (test documents,).
    """

    def __init__(
        self,
        train_set: LabeledDocuments,
        unlabeled_documents: Sequence[Document],
        test_set: LabeledDocuments,
        label_embeddings: LabelEmbeddings,
    ) -> None:
        self.model: Model = train(
            train_set.documents,
            train_set.labels,
            unlabeled_documents=[*test_set.documents, *unlabeled_documents],
            label_embeddings=label_embeddings,
        )
        self._true_labels = test_set.labels
        self._results = self.model.predict(test_set.documents)
        self.is_correct = np.array([result.type for result in self._results]) == test_set.labels
        thresholds = self.model.thresholds
        threshold = thresholds[TOLERANCE_PERCENT] if thresholds else UNREACHABLE_THRESHOLD
        self.is_accepted = np.array(
            [result.confidence >= threshold and not result.is_outlier for result in self._results]
        )

    @property
    def accuracy(self) -> float:
        """The test accuracy in percent."""
        return 100 * float(self.is_correct.mean())

    @property
    def calibration_error(self) -> float:
        """The expected calibration error in percentage points."""
        types = self.model.types
        probabilities = np.array(
            [[result.scores[name] for name in types] for result in self._results]
        )
        return 100 * compute_calibration_error(
            probabilities, np.searchsorted(types, self._true_labels)
        )


def run_benchmark(dataset_directory: Path) -> list[Figure]:
    """Run each experiment on RVL-CDIP, then page stream segmentation on Tobacco800."""
    installation = rvl_cdip.prepare_trained_installation(dataset_directory)
    train_set = rvl_cdip.load_batch(installation, "learn")
    test_set = rvl_cdip.load_batch(installation, "check")
    label_embeddings = embed_type_names(train_set.labels)
    experiments = (
        _measure_learning_curve,
        _measure_active_learning,
        _measure_open_set_acceptance,
        _measure_label_error_recall,
        _measure_label_shift,
    )
    figures: list[Figure] = []
    for run_experiment in tqdm(experiments):
        figures.extend(run_experiment(train_set, test_set, label_embeddings))
    return [*figures, *measure_segmentation(dataset_directory, installation)]


def _summarize_acceptance(
    name: str, trials: Sequence[Trial], target_coverage: float | None = None
) -> list[Figure]:
    """Return the auto-accepted percentage and its error rate, pooled over `trials`."""
    is_accepted = np.concatenate([trial.is_accepted for trial in trials])
    is_correct = np.concatenate([trial.is_correct for trial in trials])
    error_rate = (is_accepted & ~is_correct).sum() / max(int(is_accepted.sum()), 1)
    return [
        Figure(f"auto-accepted {name}", 100 * is_accepted.mean(), "%", at_least=target_coverage),
        Figure("of them wrong", 100 * error_rate, "%", at_most=TOLERANCE_PERCENT),
    ]


def _measure_learning_curve(
    train_set: LabeledDocuments, test_set: LabeledDocuments, label_embeddings: LabelEmbeddings
) -> Iterator[Figure]:
    """Yield accuracy, calibration and auto-accept rates for randomly sampled labels."""
    accuracies = []
    for labels_per_type, target in ACCURACY_TARGETS.items():
        # With no labels or all of them, every seed gives the same sample.
        seeds = range(SEED_COUNT if 0 < labels_per_type < 80 else 1)
        trials = [
            Trial(*train_set.sample_per_type(labels_per_type, seed), test_set, label_embeddings)
            for seed in seeds
        ]
        accuracy = mean(trial.accuracy for trial in trials)
        accuracies.append(accuracy)
        yield Figure(f"accuracy with {labels_per_type} per type", accuracy, "%", at_least=target)
        if labels_per_type in (10, 80):
            error = mean(trial.calibration_error for trial in trials)
            yield Figure(f"calibration error at {labels_per_type}", error, " points", at_most=4)
    largest_drop = max(0, *(previous - current for previous, current in pairwise(accuracies)))
    yield Figure("largest dip", largest_drop, " points", at_most=0)
    yield from _summarize_acceptance("at 80", trials, target_coverage=60)


def _measure_active_learning(
    train_set: LabeledDocuments, test_set: LabeledDocuments, label_embeddings: LabelEmbeddings
) -> Iterator[Figure]:
    """Yield the label efficiency of the review queue's query strategy."""
    curves = []
    final_trials = []
    for seed in range(SEED_COUNT):
        curve, final_trial = _simulate_active_learning(train_set, test_set, label_embeddings, seed)
        curves.append(curve)
        final_trials.append(final_trial)
    mean_curve = np.mean(curves, axis=0)
    rounds_at_target = np.flatnonzero(mean_curve >= 80)
    required_count = (
        int(rounds_at_target[0]) * QUERY_BATCH_SIZE if len(rounds_at_target) else float("inf")
    )
    yield Figure("labels from the queue to reach 80%", required_count, at_most=250)
    for label_count in (240, LABEL_BUDGET):
        accuracy = mean_curve[label_count // QUERY_BATCH_SIZE]
        yield Figure(f"accuracy with {label_count} from the queue", accuracy, "%")
    yield from _summarize_acceptance(f"with {LABEL_BUDGET} from the queue", final_trials)


def _simulate_active_learning(
    train_set: LabeledDocuments,
    test_set: LabeledDocuments,
    label_embeddings: LabelEmbeddings,
    seed: int,
) -> tuple[list[float], Trial]:
    """Query `train_set` up to `LABEL_BUDGET`. Return each round's accuracy and the last trial."""
    labeled_indices: list[int] = []
    accuracies = []
    while True:
        pool_indices = sorted(set(range(len(train_set.labels))) - set(labeled_indices))
        pool = train_set.select_rows(pool_indices).documents
        trial = Trial(train_set.select_rows(labeled_indices), pool, test_set, label_embeddings)
        accuracies.append(trial.accuracy)
        if len(labeled_indices) >= LABEL_BUDGET:
            return accuracies, trial
        recently_labeled = train_set.select_rows(labeled_indices[-MAX_LABELED_DOCUMENTS:]).documents
        round_seed = 1000 * seed + len(labeled_indices)
        queries = _query_pool(trial.model, pool, round_seed, recently_labeled)
        labeled_indices += [pool_indices[index] for index in queries[:QUERY_BATCH_SIZE]]


def _query_pool(
    model: Model, pool: Sequence[Document], seed: int, labeled_documents: Sequence[Document]
) -> list[int]:
    """Return indices into `pool`, in the order of the review queue."""
    margins = np.array([result.margin for result in model.predict(pool)])
    return select_queries(
        margins, lambda indices: [pool[index] for index in indices], seed, labeled_documents
    )


def _measure_open_set_acceptance(
    train_set: LabeledDocuments, test_set: LabeledDocuments, label_embeddings: LabelEmbeddings
) -> Iterator[Figure]:
    """Leave each type out of training in turn, and yield how often its pages are auto-accepted."""
    acceptance_rates = []
    for unknown_type in label_embeddings:
        known_indices = [
            index for index, label in enumerate(train_set.labels) if label != unknown_type
        ]
        known_embeddings = {
            name: embedding for name, embedding in label_embeddings.items() if name != unknown_type
        }
        trial = Trial(train_set.select_rows(known_indices), [], test_set, known_embeddings)
        is_unknown = np.array(test_set.labels) == unknown_type
        acceptance_rates.append(100 * trial.is_accepted[is_unknown].mean())
    yield Figure("auto-accepted of a type left out", mean(acceptance_rates), "%", at_most=15)


def _measure_label_error_recall(
    train_set: LabeledDocuments, test_set: LabeledDocuments, label_embeddings: LabelEmbeddings
) -> Iterator[Figure]:
    """Flip 5% of the labels, and yield their recall in the top 10% by label error score."""
    types = sorted(label_embeddings)
    label_count = len(train_set.labels)
    recalls = []
    for seed in range(SEED_COUNT):
        rng = np.random.default_rng(seed)
        labels = np.searchsorted(types, train_set.labels)
        flipped_indices = rng.choice(label_count, label_count // 20, replace=False)
        offsets = rng.integers(1, len(types), len(flipped_indices))
        labels[flipped_indices] = (labels[flipped_indices] + offsets) % len(types)
        noisy_set = LabeledDocuments(train_set.documents, [types[label] for label in labels])
        model = Trial(noisy_set, [], test_set, label_embeddings).model
        scores = compute_label_error_scores(np.asarray(model.out_of_fold_probabilities), labels)
        top_indices = np.argsort(-scores)[: label_count // 10]
        recalls.append(100 * np.isin(flipped_indices, top_indices).mean())
    yield Figure("swapped labels in the top tenth", mean(recalls), "%", at_least=80)


def _measure_label_shift(
    train_set: LabeledDocuments, test_set: LabeledDocuments, label_embeddings: LabelEmbeddings
) -> Iterator[Figure]:
    """Yield results on imbalanced batches, in which one type is half and four types are absent.

    The batch is the model's only unlabeled data.
    """
    trials_by_count: dict[int, list[Trial]] = {0: [], 10: [], 80: []}
    labels = np.array(test_set.labels)
    for seed, majority_type in enumerate(sorted(label_embeddings)):
        rng = np.random.default_rng(seed)
        other_types = [name for name in label_embeddings if name != majority_type]
        minority_types = rng.permutation(other_types)[:MINORITY_TYPE_COUNT]
        majority_indices = np.flatnonzero(labels == majority_type)
        minority_indices = rng.choice(
            np.flatnonzero(np.isin(labels, minority_types)), len(majority_indices), replace=False
        )
        batch = test_set.select_rows([*majority_indices, *minority_indices])
        for labels_per_type, trials in trials_by_count.items():
            sample, _ = train_set.sample_per_type(labels_per_type, seed)
            trials.append(Trial(sample, [], batch, label_embeddings))
    for labels_per_type, trials in trials_by_count.items():
        accuracy = mean(trial.accuracy for trial in trials)
        yield Figure(f"imbalanced accuracy with {labels_per_type}", accuracy, "%")
    for labels_per_type in (10, 80):
        yield from _summarize_acceptance(
            f"imbalanced at {labels_per_type}", trials_by_count[labels_per_type]
        )
