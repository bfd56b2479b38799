"""Zero-shot scores from type names: image-text similarity, plus keyword matches in the text."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.special import softmax
from sklearn.preprocessing import normalize

from classifier.dataset import LabelEmbedding
from classifier.documents import TEXT_CACHE_SIZE, Document, FloatArray, State
from classifier.tokenization import extract_long_words

OPENING_LENGTH = 600
STEM_LENGTH = 6
KEYWORD_WEIGHT = 1.5
BASELINE_PERCENTILE = 30
BASELINE_ITERATIONS = 4


def fit_zero_shot(
    label_embeddings: Sequence[LabelEmbedding], documents: Sequence[Document]
) -> State:
    """Fit a baseline and a scale for each class's zero-shot score on `documents`.

    Some names score high on every page, so each class is measured against its own baseline. The
    plain mean would cancel a class that fills half the collection. The baseline is therefore the
    average of a low percentile and a class-balanced mean.

    State keys: `directions` (classes, features), `usual` (the baselines), `stems` (one line per
    class) and `mentioned` (the mean keyword scores).
    """
    vectors = normalize(np.stack([embedding.vector for embedding in label_embeddings]))
    directions = normalize(vectors - vectors.mean(axis=0))
    similarities = _compute_image_scores(directions, documents)
    low_percentile = np.percentile(similarities, BASELINE_PERCENTILE, axis=0)
    scores = similarities - low_percentile
    for _ in range(BASELINE_ITERATIONS):
        probabilities = softmax(3 * scores / (scores.std() + 1e-9), axis=1)
        weights = probabilities @ (1 / (probabilities.sum(axis=0) + 1))
        mean = np.average(similarities, axis=0, weights=weights)
        scale = np.average((similarities - mean) ** 2, axis=0, weights=weights) ** 0.25 + 1e-3
        baseline = (mean + low_percentile) / 2
        scores = (similarities - baseline) / scale
    scale *= (scores - scores.mean(axis=1, keepdims=True)).std() or 1
    stem_lines = "".join(
        " ".join(sorted(_extract_stems(embedding.name))) + "\n" for embedding in label_embeddings
    )
    state: State = {"stems": np.frombuffer(stem_lines.encode(), np.uint8)}
    state["mentioned"] = _compute_keyword_scores(state, documents).mean(axis=0)
    return {**state, "directions": directions / scale[:, None], "usual": baseline / scale}


def compute_zero_shot_scores(state: State, documents: Sequence[Document]) -> FloatArray:
    """Return scores of the shape (documents, classes), given the state from `fit_zero_shot`."""
    image_scores = _compute_image_scores(state["directions"], documents) - state["usual"]
    keyword_scores = _compute_keyword_scores(state, documents) - state["mentioned"]
    return np.asarray(image_scores + KEYWORD_WEIGHT * keyword_scores)


def _compute_image_scores(directions: FloatArray, documents: Sequence[Document]) -> FloatArray:
    """Project each embedding's last block, the pooled output in the text encoder's space."""
    pooled = np.stack([document.embedding[-directions.shape[1] :] for document in documents])
    return np.asarray(normalize(pooled) @ directions.T)


def _compute_keyword_scores(state: State, documents: Sequence[Document]) -> FloatArray:
    """Return the fraction of each type name's stems that occur in each document's opening."""
    class_stems = [set(line.split()) for line in state["stems"].tobytes().decode().splitlines()]
    openings = (_extract_stems(document.text[:OPENING_LENGTH]) for document in documents)
    return np.array(
        [
            [len(stems & opening) / (len(stems) or 1) for stems in class_stems]
            for opening in openings
        ]
    )


@lru_cache(TEXT_CACHE_SIZE)
def _extract_stems(text: str) -> frozenset[str]:
    return frozenset(word[:STEM_LENGTH] for word in extract_long_words(text))
