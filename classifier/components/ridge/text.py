"""The `text` component: ridge regression on TF-IDF n-gram features of the OCR text."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import safe_sparse_dot

from classifier.components.ridge.base import RidgeComponent
from classifier.components.ridge.ngrams import (
    BUCKET_COUNT,
    FEATURE_COUNT,
    NGRAM_COUNTERS,
    count_ngrams,
)
from classifier.components.ridge.regression import MAX_PARTITION_SIZE
from classifier.documents import (
    Document,
    FloatArray,
    InputKind,
    IntArray,
    State,
    split_into_chunks,
)

# Terms in more than this fraction of the documents are multiplied as a dense matrix.
DENSE_DOCUMENT_FRACTION = 0.06
MAX_VOCABULARY_SIZE = 250_000
# In a larger corpus, a term that occurs in one document only is most likely an OCR error.
SMALL_CORPUS_SIZE = 50


class TextComponent(RidgeComponent):
    """Ridge regression with a centered cosine kernel.

    Centering on the corpus mean gives a document without text a feature vector of its own.
    State keys: those of `TfidfCorpus`, `weights` (terms, classes) and `bias`.
    """

    required_inputs = InputKind.TEXT

    def fit_features(
        self, documents: Sequence[Document], unlabeled_documents: Sequence[Document]
    ) -> None:
        self._corpus = get_cached_corpus((*documents, *unlabeled_documents))
        self.state |= self._corpus.state

    def compute_kernel(self, rows: IntArray) -> FloatArray:
        return self._corpus.compute_kernel(rows)

    def set_weights(self, dual_weights: FloatArray) -> None:
        corpus = self._corpus
        labeled_count, class_count = dual_weights.shape
        scaled = np.zeros((len(corpus.centered_norms), class_count), np.float32)
        scaled[:labeled_count] = dual_weights / corpus.centered_norms[:labeled_count, None]
        weights = corpus.features.T @ scaled - np.outer(self.state["mean"], scaled.sum(axis=0))
        self.state["weights"] = weights.astype(np.float16)
        del self._corpus

    def compute_logits(self, documents: Sequence[Document]) -> FloatArray:
        features = _compute_tfidf(self.state, documents)
        _, centered_norms = _compute_centering_terms(self.state["mean"], features)
        weights = self.state["weights"].astype(np.float32)
        centered_logits = features @ weights - self.state["mean"] @ weights
        return np.asarray(centered_logits / centered_norms[:, None])


class TfidfCorpus:
    """A vocabulary fitted on documents, and their sparse TF-IDF `features` (documents, terms).

    State keys: `terms` (columns of `count_ngrams`), `idf`, and the `mean` feature vector.
    """

    def __init__(self, documents: Sequence[Document]) -> None:
        document_frequencies = np.zeros(FEATURE_COUNT, int)
        for chunk in split_into_chunks(documents):
            columns = count_ngrams(chunk).indices
            document_frequencies += np.bincount(columns, minlength=FEATURE_COUNT)
        terms = _select_vocabulary(document_frequencies, len(documents))
        idf = np.log((1 + len(documents)) / (1 + document_frequencies[terms])) + 1
        self.state: State = {"terms": terms, "idf": idf.astype(np.float32)}
        self.features = sparse.vstack(
            [_compute_tfidf(self.state, chunk) for chunk in split_into_chunks(documents)], "csr"
        )
        mean = self.features.sum(axis=0) / np.float32(len(documents))
        self.state["mean"] = mean
        self._mean_products, self.centered_norms = _compute_centering_terms(mean, self.features)

    def compute_kernel(self, rows: IntArray) -> FloatArray:
        """Return the (rows, rows) cosine similarities of the mean-centered features."""
        if len(self.centered_norms) <= MAX_PARTITION_SIZE:
            gram_matrix = self._gram_matrix[rows][:, rows]
        else:
            gram_matrix = _compute_gram_matrix(self.features[rows])
        mean = self.state["mean"]
        mean_products = self._mean_products[rows]
        norms = self.centered_norms[rows]
        centered = gram_matrix - mean_products[:, None] - mean_products + mean @ mean
        return np.asarray(centered / np.outer(norms, norms), np.float64)

    @cached_property
    def _gram_matrix(self) -> FloatArray:
        return _compute_gram_matrix(self.features)


@lru_cache(maxsize=1)
def get_cached_corpus(documents: tuple[Document, ...]) -> TfidfCorpus:
    """Return the corpus of `documents`, which two components of the standard recipe share."""
    return TfidfCorpus(documents)


def _compute_tfidf(state: State, documents: Sequence[Document]) -> sparse.csr_array:
    """Return sublinear TF-IDF features, with each n-gram family normalized to unit length."""
    features = count_ngrams(documents)[:, state["terms"]]
    columns = features.indices.astype(np.intp)
    values = (1 + np.log(features.data)) * state["idf"][columns]
    # A block is one n-gram family of one document.
    blocks = np.repeat(np.arange(len(documents)) * len(NGRAM_COUNTERS), np.diff(features.indptr))
    blocks += (state["terms"] // BUCKET_COUNT).astype(np.uint8)[columns]
    features.data = values / np.sqrt(np.bincount(blocks, values**2), dtype=np.float32)[blocks]
    return features


def _compute_centering_terms(
    mean: FloatArray, features: sparse.csr_array
) -> tuple[FloatArray, FloatArray]:
    """Return each row's dot product with `mean` and its distance from it, without densifying."""
    mean_products = features @ mean
    squared_features = sparse.csr_array(
        (features.data**2, features.indices, features.indptr), features.shape
    )
    squared_distances = squared_features.sum(axis=1) - 2 * mean_products + mean @ mean
    return mean_products, np.sqrt(np.maximum(squared_distances, 0.01))


def _compute_gram_matrix(features: sparse.csr_array) -> FloatArray:
    """Return `features @ features.T`. Frequent terms dominate the cost, and are faster dense."""
    document_frequencies = np.bincount(features.indices, minlength=features.shape[1])
    is_frequent = document_frequencies > DENSE_DOCUMENT_FRACTION * features.shape[0]
    frequent = features[:, is_frequent].toarray()
    rare = features[:, ~is_frequent]
    return np.asarray(
        frequent @ frequent.T + safe_sparse_dot(rare, rare.T.tocsr(), dense_output=True)
    )


def _select_vocabulary(document_frequencies: IntArray, document_count: int) -> IntArray:
    """Return the most frequent terms, and one of each n-gram family so that none is empty."""
    min_frequency = 2 if document_count > SMALL_CORPUS_SIZE else 1
    candidates = np.flatnonzero(document_frequencies >= min_frequency)
    order = np.argsort(-document_frequencies[candidates], kind="stable")
    is_selected = np.zeros(len(document_frequencies), bool)
    is_selected[candidates[order[:MAX_VOCABULARY_SIZE]]] = True
    is_selected[::BUCKET_COUNT] = True
    return np.flatnonzero(is_selected).astype(np.int32)
