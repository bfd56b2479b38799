"""Novelty detection on embeddings, by nearest-neighbor similarity and distance from the mean.

A softmax distributes all probability over the known classes, so a model can be confident about a
document that belongs to none of them.
"""

from collections.abc import Sequence

import numpy as np
from sklearn.preprocessing import normalize

from classifier.dataset import TrainingSet, find_first_rows
from classifier.documents import BoolArray, Document, FloatArray, IntArray, State

MIN_LABEL_COUNT = 30
MAX_EXAMPLE_COUNT = 2000
MAX_FEATURE_COUNT = 768
# An outlier is less similar to its class than all but this percentage of the labeled documents,
SIMILARITY_PERCENTILE = 2
# or further from the mean than this factor times this percentile of their distances.
DISTANCE_FACTOR = 1.1
DISTANCE_PERCENTILE = 99


def fit_novelty_detector(training_set: TrainingSet) -> State:
    """Return the detector's state, which is empty without embeddings or with too few labels.

    State keys: `mean` and `spread` (the standard deviation) of the embeddings, the `examples` and
    their `labels`, `floor` (the minimum similarity) and `reach` (the maximum distance).
    """
    unique_rows = find_first_rows(training_set.groups)
    if len(unique_rows) < MIN_LABEL_COUNT or not training_set.documents[0].embedding.size:
        return {}
    class_count = len(training_set.types)
    class_limit = max(2, MAX_EXAMPLE_COUNT // class_count)
    shuffled_rows = np.random.default_rng(0).permutation(unique_rows)
    shuffled_labels = training_set.labels[shuffled_rows]
    rows = np.concatenate(
        [shuffled_rows[shuffled_labels == label][:class_limit] for label in range(class_count)]
    )
    labels = training_set.labels[rows]
    embeddings = np.stack([_subsample_embedding(training_set.documents[row]) for row in rows])
    state: State = {"mean": embeddings.mean(axis=0), "spread": embeddings.std(axis=0) + 1e-3}
    standardized = _standardize_embeddings(state, embeddings)
    examples = normalize(standardized)

    is_same_class = (labels[:, None] == labels) & ~np.eye(len(rows), dtype=bool)
    similarities = np.where(is_same_class, examples @ examples.T, -1)
    nearest = similarities.max(axis=1)[is_same_class.any(axis=1)]
    distances = np.linalg.norm(standardized, axis=1)
    return state | {
        "examples": examples.astype(np.float16),
        "labels": labels,
        "floor": np.percentile(nearest, [SIMILARITY_PERCENTILE]) if len(nearest) else np.zeros(1),
        "reach": np.percentile(distances, [DISTANCE_PERCENTILE]) * DISTANCE_FACTOR,
    }


def detect_outliers(
    state: State, documents: Sequence[Document], predicted_labels: IntArray
) -> BoolArray:
    """Return whether each document is an outlier. None is if state or embeddings are missing."""
    if not state or not documents[0].embedding.size:
        return np.zeros(len(documents), bool)
    embeddings = np.stack([_subsample_embedding(document) for document in documents])
    standardized = _standardize_embeddings(state, embeddings)
    similarities = normalize(standardized) @ state["examples"].astype(np.float32).T
    nearest = np.where(predicted_labels[:, None] == state["labels"], similarities, -1).max(axis=1)
    distances = np.linalg.norm(standardized, axis=1)
    return np.asarray((nearest < state["floor"]) | (distances > state["reach"]))


def _subsample_embedding(document: Document) -> FloatArray:
    return document.embedding[:: max(1, len(document.embedding) // MAX_FEATURE_COUNT)]


def _standardize_embeddings(state: State, embeddings: FloatArray) -> FloatArray:
    return np.asarray((embeddings - state["mean"]) / state["spread"])
