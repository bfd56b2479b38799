"""Tests of training a whole recipe."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classifier.context import TrainingContext
from classifier.errors import TrainingError
from classifier.model import Model
from classifier.options import Options
from classifier.training import train
from tests.support.scans import make_documents

QUICK_TRAINING_SCRIPT = """
import sys
import numpy as np
from classifier.recipes import is_quick
assert is_quick("standard") and not is_quick("everything")
print(sorted({"sklearn", "torch", "xgboost"} & set(sys.modules)))

from classifier.dataset import LabelEmbedding
from classifier.documents import Document, Page
from classifier.model import Model
from classifier.training import train
vectors = np.random.default_rng(0).normal(size=(4, 8))
documents = [Document((Page("text", vector, b"", bytes),)) for vector in vectors]
names = {name: LabelEmbedding(name, vector) for name, vector in zip("ab", vectors)}
model = train(documents, list("abab"), label_embeddings=names)
Model.from_bytes(model.to_bytes()).predict(documents)
print(sorted({"sklearn", "torch", "xgboost"} & set(sys.modules)))
"""


def compute_test_accuracy(model, **options):
    documents, labels = make_documents([10] * len(model.types), start=5000, **options)
    return np.mean(np.array([result.type for result in model.predict(documents)]) == labels)


@pytest.mark.parametrize("class_counts", [(2, 2, 2), (150, 2, 3), (1, 1), (60, 60)])
@pytest.mark.parametrize("has_text", [True, False])
def test_train_handles_few_imbalanced_or_textless_labels(class_counts, has_text):
    model = train(*make_documents(class_counts, text=has_text))
    assert compute_test_accuracy(model, text=has_text) >= 0.9


def test_train_rejects_single_type():
    with pytest.raises(TrainingError, match="two types"):
        train(*make_documents([5]))


@settings(max_examples=10)
@given(st.lists(st.integers(1, 6), min_size=2, max_size=3), st.booleans())
def test_probabilities_sum_to_one_without_certainty(class_counts, has_text):
    model = train(*make_documents(class_counts, text=has_text))
    probabilities = model.predict_probabilities(make_documents([2, 2, 2], start=99)[0])
    assert np.allclose(probabilities.sum(axis=1), 1)
    assert probabilities.max() < 1


def test_report_scores_random_labels_as_chance_despite_duplicates():
    documents, labels = make_documents([40, 40, 40])
    labels = np.random.default_rng(0).permutation(labels).tolist()
    assert train(documents * 2, labels * 2).report.accuracy < 0.5


@pytest.mark.parametrize("labels_per_class", [1, 2, 4])
def test_report_scores_noise_as_chance_with_few_labels(labels_per_class):
    documents, _ = make_documents([12 * labels_per_class], noise=100)
    labels = [str(index % 12) for index in range(len(documents))]
    report = train(documents, labels).report
    assert max(report.accuracy, *report.components.values()) < 0.3


def test_train_partitions_large_training_set(monkeypatch):
    monkeypatch.setattr("classifier.components.ridge.regression.MAX_PARTITION_SIZE", 20)
    model = train(*make_documents([30, 25, 10]))
    assert min(model.report.accuracy, compute_test_accuracy(model)) >= 0.9


def test_train_reuses_component_only_for_same_labels():
    documents, labels = make_documents([8, 8, 8])
    steps = []
    context = TrainingContext(
        Options(epochs=2), on_progress=lambda progress: steps.append(progress.step)
    )
    first = train(documents, labels, recipe="bow-1k+bow-10k", context=context)
    cached = Model.from_bytes(first.to_bytes()).components

    steps.clear()
    second = train(
        documents, labels, recipe="bow-1k+text", context=context, cached_components=cached
    )
    assert steps == ["Training the text component", "Joining and calibrating"]
    np.testing.assert_equal(second.components[0].get_state(), first.components[0].get_state())

    steps.clear()
    train(documents, labels[::-1], recipe="bow-1k", context=context, cached_components=cached)
    assert "Training the bow-1k component" in steps


def test_recipes_import_no_ml_library_and_quick_training_no_torch():
    output = subprocess.check_output([sys.executable, "-c", QUICK_TRAINING_SCRIPT], text=True)
    assert output.splitlines() == ["[]", "['sklearn', 'xgboost']"]
