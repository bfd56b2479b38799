"""Active learning: selects the documents to label next, and ranks likely label errors."""

from collections.abc import Callable, Sequence

import numpy as np

from classifier.calibration import compute_clipped_log
from classifier.documents import Document, FloatArray, IntArray
lazy from classifier.analysis.similarity import compute_similarity_matrix

CANDIDATE_COUNT = 400
QUERY_COUNT = 96
MAX_LABELED_DOCUMENTS = 400
# Random queries are the only evidence of how accurate the confident predictions are.
RANDOM_QUERY_INTERVAL = 8
# From this many labels on, one more improves the model little, and that evidence is worth more.
LATE_STAGE_LABEL_COUNT = 240
LATE_STAGE_RANDOM_QUERY_INTERVAL = 4
NEAR_DUPLICATE_SIMILARITY = 0.7
TEXT_WEIGHT = 0.65
# The Gaussian process's observation noise: how far a label may differ from similar documents'.
NOISE_VARIANCE = 0.5


def select_queries(
    margins: FloatArray,
    load_documents: Callable[[IntArray], Sequence[Document]],
    seed: int,
    labeled_documents: Sequence[Document] = (),
) -> list[int]:
    """Return up to `QUERY_COUNT` indices into `margins`, in the order in which to label them.

    Margin sampling selects the candidates. Each query then greedily maximizes the reduction of a
    Gaussian process's variance over the other candidates, weighted by their uncertainty.

    `margins` is each document's difference between its two highest probabilities.
    `labeled_documents` should hold at most `MAX_LABELED_DOCUMENTS`.
    """
    candidates = np.argsort(margins, kind="stable")[:CANDIDATE_COUNT]
    candidate_count = len(candidates)
    if candidate_count < 3:
        return [int(row) for row in candidates]
    documents = [*load_documents(candidates), *labeled_documents]
    kernel = compute_similarity_matrix(documents, TEXT_WEIGHT).astype(np.float32)
    covariance = _compute_posterior_covariance(kernel, candidate_count)
    uncertainty = (1 - margins[candidates]).clip(0).astype(np.float32)
    # The primary sort key, so that near-duplicates of a query come after all other candidates.
    redundancy = np.zeros(candidate_count)
    random_rows = iter(np.random.default_rng(seed).permutation(len(margins)).tolist())
    is_late_stage = len(labeled_documents) >= LATE_STAGE_LABEL_COUNT
    interval = LATE_STAGE_RANDOM_QUERY_INTERVAL if is_late_stage else RANDOM_QUERY_INTERVAL
    queries: list[int] = []
    for query_number in range(1, min(QUERY_COUNT, candidate_count) + 1):
        variances = covariance.diagonal()
        noisy_variances = variances + NOISE_VARIANCE
        if query_number % interval == 0:
            query = next(row for row in random_rows if row not in queries)
        else:
            reduction = (uncertainty @ covariance**2 - uncertainty * variances**2) / noisy_variances
            query = int(candidates[np.lexsort((-uncertainty * reduction, redundancy))[0]])
        queries.append(query)
        # A random query need not be a candidate.
        if query in candidates:
            [index] = np.flatnonzero(candidates == query)
            update = np.outer(covariance[index], covariance[index] / noisy_variances[index])
            covariance = covariance - update
            redundancy += kernel[index, :candidate_count] > NEAR_DUPLICATE_SIMILARITY
            redundancy[index] = np.inf
    return queries


def compute_label_error_scores(
    out_of_fold_probabilities: FloatArray, labels: IntArray
) -> FloatArray:
    """Return the log-odds of the best other class against each label.

    The probabilities have the shape (documents, classes). A positive score means that the model
    disagrees with the label. Rows that are NaN score minus infinity.
    """
    log_probabilities = compute_clipped_log(out_of_fold_probabilities)
    rows = np.arange(len(labels))
    label_scores = log_probabilities[rows, labels]
    log_probabilities[rows, labels] = -np.inf
    best_other_scores = log_probabilities.max(axis=1, initial=-np.inf)
    return np.asarray(np.nan_to_num(best_other_scores - label_scores, nan=-np.inf))


def _compute_posterior_covariance(kernel: FloatArray, candidate_count: int) -> FloatArray:
    """Return the covariance of the first `candidate_count` documents, given labels for the rest."""
    candidates, labeled = slice(candidate_count), slice(candidate_count, None)
    cross_kernel = kernel[labeled, candidates]
    noise = NOISE_VARIANCE * np.eye(len(cross_kernel), dtype=np.float32)
    explained = cross_kernel.T @ np.linalg.solve(kernel[labeled, labeled] + noise, cross_kernel)
    return np.asarray(kernel[candidates, candidates] - explained)
