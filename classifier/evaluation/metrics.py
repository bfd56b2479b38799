"""Classification metrics, and the comparison of two models.

The fields of `Report` and `Comparison` are API fields and model-file keys, except
`Report.learning_curve`, whose key is `LEARNING_CURVE_KEY`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from scipy.stats import binom
from sklearn.metrics import confusion_matrix

from classifier.documents import FloatArray, IntArray

CALIBRATION_BIN_COUNT = 10
SIGNIFICANCE_LEVEL = 0.05
MIN_ACCURACY_DROP = 0.02
LEARNING_CURVE_KEY = "outlook"


@dataclass(frozen=True)
class Report:
    """A model's out-of-fold metrics on its labeled documents."""

    labels: int
    """The number of labeled documents."""
    tested: int
    """How many of them the metrics cover. Networks are tested only on their hold-out."""
    accuracy: float | None
    calibration_error: float | None
    types: list[dict[str, float | None]]
    """In the order of the model's types: `labels`, `precision` and `recall`."""
    confusion: list[list[int]]
    """A row for each true type, a column for each predicted one."""
    components: dict[str, float | None]
    """Each component's own accuracy."""
    learning_curve: Sequence[tuple[int, float]] = ()
    """The result of `estimate_learning_curve`."""

    def to_dict(self) -> dict[str, Any]:
        """Return the report with the keys that model files and the API use."""
        fields = asdict(self)
        fields[LEARNING_CURVE_KEY] = fields.pop("learning_curve")
        return fields

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """Build a report from the result of `to_dict`. The learning curve may be absent."""
        fields = dict(stored)
        learning_curve = fields.pop(LEARNING_CURVE_KEY, ())
        return cls(**fields, learning_curve=learning_curve)


@dataclass(frozen=True)
class Comparison:
    """The numbers of correct predictions of two models on the same documents."""

    documents: int
    old_right: int
    new_right: int
    clearly_worse: bool
    """The new model loses at least `MIN_ACCURACY_DROP`, and McNemar's exact test is significant."""

    @classmethod
    def from_outcomes(cls, old_correct: Sequence[bool], new_correct: Sequence[bool]) -> Self:
        """Compare two models, given whether each classified each document correctly."""
        old, new = np.array(old_correct), np.array(new_correct)
        loss_count = (old & ~new).sum()
        win_count = (new & ~old).sum()
        is_worse = (
            loss_count - win_count >= MIN_ACCURACY_DROP * len(old)
            and binom.cdf(win_count, win_count + loss_count, 0.5) < SIGNIFICANCE_LEVEL
        )
        return cls(len(old), int(old.sum()), int(new.sum()), bool(is_worse))


def compute_accuracy(probabilities: FloatArray, labels: IntArray) -> float:
    """Return the top-1 accuracy of `probabilities` (documents, classes)."""
    return float((probabilities.argmax(axis=1) == labels).mean())


def compute_calibration_error(probabilities: FloatArray, labels: IntArray) -> float:
    """Return the expected calibration error (ECE), over confidence bins of equal width."""
    confidences = probabilities.max(axis=1)
    gaps = confidences - (probabilities.argmax(axis=1) == labels)
    bins = np.minimum((confidences * CALIBRATION_BIN_COUNT).astype(int), CALIBRATION_BIN_COUNT - 1)
    return float(np.abs(np.bincount(bins, gaps)).sum() / len(labels))


def build_report(
    probabilities: FloatArray,
    labels: IntArray,
    types: Sequence[str],
    component_probabilities: Mapping[str, FloatArray],
) -> Report:
    """Evaluate out-of-fold probabilities (documents, classes), skipping the rows that are NaN."""
    is_tested = ~np.isnan(probabilities[:, 0])
    probabilities = probabilities[is_tested]
    test_labels = labels[is_tested]
    accuracy = calibration_error = None
    confusion = np.zeros((len(types), len(types)), int)
    component_accuracies: dict[str, float | None] = dict.fromkeys(component_probabilities)
    if len(test_labels):
        accuracy = compute_accuracy(probabilities, test_labels)
        calibration_error = compute_calibration_error(probabilities, test_labels)
        predictions = probabilities.argmax(axis=1)
        confusion = confusion_matrix(test_labels, predictions, labels=np.arange(len(types)))
        for name, component_output in component_probabilities.items():
            component_accuracies[name] = compute_accuracy(component_output[is_tested], test_labels)
    return Report(
        labels=len(labels),
        tested=len(test_labels),
        accuracy=accuracy,
        calibration_error=calibration_error,
        types=[
            {
                "labels": int(confusion[label].sum()),
                "precision": _divide_or_none(confusion[label, label], confusion[:, label].sum()),
                "recall": _divide_or_none(confusion[label, label], confusion[label].sum()),
            }
            for label in range(len(types))
        ],
        confusion=confusion.tolist(),
        components=component_accuracies,
    )


def _divide_or_none(numerator: int, denominator: int) -> float | None:
    return float(numerator / denominator) if denominator else None
