"""Compares a new version with the active one, on documents that are held out from both."""

from dataclasses import asdict
from typing import Any

from archive.classification.tasks import predict
from archive.models import ModelVersion
from classifier.dataset import TrainingSet
from classifier.errors import ClassifierError
lazy from classifier.evaluation.metrics import Comparison

MAX_DOCUMENTS_TO_CLASSIFY = 1000


def compare_with_active_version(
    active_version: ModelVersion | None,
    document_ids: list[int],
    training_set: TrainingSet,
    validation_predictions: dict[str, int],
) -> dict[str, Any]:
    """Return the value of `ModelVersion.comparison`, which is empty if no comparison is possible.

    Args:
        document_ids: The id of the document in each row of `training_set`.
        training_set: The new version's training set.
        validation_predictions: The new version's out-of-fold class index, by document id.
    """
    if not active_version or not validation_predictions:
        return {}
    rows = [row for row, pk in enumerate(document_ids) if str(pk) in validation_predictions]
    old_predictions = _predict_held_out_rows(active_version, document_ids, training_set, rows)
    if not old_predictions:
        return {}
    current_types = active_version.collection.get_current_types()
    old_correct = []
    new_correct = []
    for row, type_uuid in old_predictions.items():
        label = training_set.labels[row]
        old_correct.append(str(current_types[type_uuid].uuid) == training_set.types[label])
        new_correct.append(validation_predictions[str(document_ids[row])] == label)
    comparison = Comparison.from_outcomes(old_correct, new_correct)
    return {"version": active_version.number, **asdict(comparison)}


def _predict_held_out_rows(
    version: ModelVersion, document_ids: list[int], training_set: TrainingSet, rows: list[int]
) -> dict[int, str]:
    """Return the type UUID that `version` predicts for those `rows` that it can be tested on.

    These are the rows with a stored out-of-fold prediction, and the rows of which `version` was
    trained on neither the document nor a duplicate. The result is empty if the model fails to load.
    """
    predicted_types = {}
    for row in rows:
        class_index = version.validation_predictions.get(str(document_ids[row]))
        if class_index is not None:
            predicted_types[row] = version.types[class_index]
    trained_ids = set(version.training_decisions.values_list("document", flat=True))
    groups = training_set.groups
    trained_groups = {groups[row] for row, pk in enumerate(document_ids) if pk in trained_ids}
    # An imported version may have been trained on some of these, which only biases in its favour.
    unseen_rows = [row for row in rows if groups[row] not in trained_groups]
    unseen_rows = unseen_rows[:MAX_DOCUMENTS_TO_CLASSIFY]
    if unseen_rows:
        try:
            model = predict.load_model(version.file.name)
        except ClassifierError:
            return {}
        results = model.predict([training_set.documents[row] for row in unseen_rows])
        for row, result in zip(unseen_rows, results, strict=True):
            predicted_types[row] = result.type
    return predicted_types
