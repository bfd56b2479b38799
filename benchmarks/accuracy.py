"""Accuracy on `check` with 80 and with 10 labels per type, against paperless-ngx's method."""

from collections.abc import Sequence
from pathlib import Path
from statistics import mean

from sklearn.metrics import accuracy_score

from benchmarks.harness import rvl_cdip
from benchmarks.harness.baselines import predict_with_paperless_method
from benchmarks.harness.metrics import Figure
from benchmarks.harness.rvl_cdip import LabeledDocuments
from classifier.training import embed_type_names, train


def run_benchmark(dataset_directory: Path) -> list[Figure]:
    """Return both methods' accuracy with all labels, and their mean over 10-shot samples."""
    installation = rvl_cdip.prepare_trained_installation(dataset_directory)
    train_set = rvl_cdip.load_batch(installation, "learn")
    test_set = rvl_cdip.load_batch(installation, "check")
    rows = installation.export_rows(rvl_cdip.COLLECTION_NAME)
    exported_types = [row["type"] for row in rows if row["batch"] == "check"]

    label_embeddings = embed_type_names(train_set.labels)
    few_shot_accuracies = []
    baseline_accuracies = []
    for seed in range(rvl_cdip.SEED_COUNT):
        sample, unlabeled_documents = train_set.sample_per_type(10, seed)
        model = train(
            sample.documents,
            sample.labels,
            unlabeled_documents=[*unlabeled_documents, *test_set.documents],
            label_embeddings=label_embeddings,
        )
        predicted_types = [result.type for result in model.predict(test_set.documents)]
        few_shot_accuracies.append(_compute_accuracy(test_set, predicted_types))
        baseline_accuracies.append(_evaluate_baseline(sample, test_set, seed))
    return [
        Figure("80 labels per type", _compute_accuracy(test_set, exported_types), "%", at_least=81),
        Figure("paperless-ngx's method with 80", _evaluate_baseline(train_set, test_set, 0), "%"),
        Figure("10 labels per type", mean(few_shot_accuracies), "%", at_least=68),
        Figure("paperless-ngx's method with 10", mean(baseline_accuracies), "%"),
    ]


def _compute_accuracy(test_set: LabeledDocuments, predicted_types: Sequence[str]) -> float:
    """Return the accuracy in percent."""
    return 100 * float(accuracy_score(test_set.labels, predicted_types))


def _evaluate_baseline(train_set: LabeledDocuments, test_set: LabeledDocuments, seed: int) -> float:
    """Return the accuracy of paperless-ngx's method in percent."""
    predicted_types = predict_with_paperless_method(
        train_set.texts, train_set.labels, test_set.texts, seed
    )
    return _compute_accuracy(test_set, predicted_types)
