"""Page stream segmentation: predicts the pages at which a new document starts."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.linalg import inv
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.preprocessing import normalize

from classifier.documents import FloatArray, IntArray, Page
from classifier.tokenization import extract_long_words

PAGE_POSITION_PROMPTS = (
    "first page with a letterhead and a title",
    "continuation page of plain text",
    "last page with a signature",
)
# The prior logistic regression weights of the columns of `_extract_features`.
FEATURE_WEIGHTS = np.array([0.3, 124, 48, -6.7, -3.5, -0.9])
RIDGE_SCORE_WEIGHT = 5.0
PRIOR_PRECISION = 5.0
LABEL_RIDGE_ALPHA = 0.3
# Pseudo-labels are noisier than labels, so they are regularized more.
PSEUDO_LABEL_RIDGE_ALPHA = 2.0
MAX_POOL_SIZE = 3000
# Ridge scores from a small pool are unreliable. At this pool size they are shrunk by half.
SHRINKAGE_POOL_SIZE = 30
PAGE_NUMBER_PATTERN = re.compile(r"\W*([^\W\d]+\W+)?0*([2-9]|[1-9]\d)\W*")
HEADER_LINE_COUNT = 5


def predict_start_probabilities(
    streams: Sequence[Sequence[Page]],
    known_starts: Mapping[int, bool],
    prompt_embeddings: FloatArray,
) -> FloatArray:
    """Return the probability that each page starts a document, for the concatenated `streams`.

    The first page of a stream always starts one. `known_starts` holds labels by page index.
    `prompt_embeddings` has one row for each of `PAGE_POSITION_PROMPTS`.
    """
    pages = [page for stream in streams for page in stream]
    stream_starts = np.cumsum([0, *map(len, streams)])[:-1]
    labeled_rows = np.array(list(known_starts), int)
    labels = np.array(list(known_starts.values()), float)

    # An embedding ends with two blocks: the top of the page, and the encoder's pooled output.
    embeddings = np.array([page.embedding for page in pages], np.float32)
    block_size = prompt_embeddings.shape[1]
    page_features = _standardize_embeddings(embeddings)
    top_features = _standardize_embeddings(embeddings[:, -2 * block_size : -block_size])
    prompt_scores = normalize(embeddings[:, -block_size:]) @ normalize(prompt_embeddings).T

    features = _extract_features(pages, page_features, prompt_scores)
    pseudo_labels = expit(features @ FEATURE_WEIGHTS)
    pseudo_labels[labeled_rows] = labels
    pseudo_labels[stream_starts] = 1
    # The top of the page gets as much weight as the whole page.
    image_features = np.hstack([page_features, top_features]) * 0.5**0.5
    ridge_scores = _compute_ridge_scores(image_features, pseudo_labels, labeled_rows)

    terms = np.column_stack([features * FEATURE_WEIGHTS, RIDGE_SCORE_WEIGHT * ridge_scores])
    is_inner = ~np.isin(labeled_rows, stream_starts)
    factors = _fit_term_factors(terms[labeled_rows[is_inner]], labels[is_inner])
    probabilities = expit(terms @ factors)
    probabilities[labeled_rows] = labels
    probabilities[stream_starts] = 1
    return np.asarray(probabilities)


def _extract_features(
    pages: Sequence[Page], image_features: FloatArray, prompt_scores: FloatArray
) -> FloatArray:
    """Return features of the shape (pages, 6), in the order of `FEATURE_WEIGHTS`."""
    vectorizer = HashingVectorizer(analyzer=extract_long_words, norm=None, alternate_sign=False)
    counts = vectorizer.transform(page.text for page in pages)
    tfidf = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
    first_score, middle_score, last_score = prompt_scores.T
    # These three compare a page with the previous one, so the first page has none.
    previous_is_last = (last_score - middle_score)[:-1]
    text_similarity = np.sqrt(np.asarray(tfidf[1:].multiply(tfidf[:-1]).sum(axis=1)).ravel())
    image_similarity = (image_features[1:] * image_features[:-1]).sum(axis=1)
    has_page_number = [
        any(map(PAGE_NUMBER_PATTERN.fullmatch, page.text.splitlines()[:HEADER_LINE_COUNT]))
        for page in pages
    ]
    return np.column_stack(
        [
            np.ones(len(pages)),
            first_score - middle_score,
            np.r_[0, previous_is_last],
            np.r_[0, text_similarity],
            np.r_[0, image_similarity],
            has_page_number,
        ]
    )


def _compute_ridge_scores(
    features: FloatArray, pseudo_labels: FloatArray, labeled_rows: IntArray
) -> FloatArray:
    """Score each page's similarity to the first pages, by leave-one-out ridge regression."""
    is_labeled = np.isin(np.arange(len(features)), labeled_rows)
    shuffled_rows = np.random.default_rng(0).permutation(len(features))
    pool = shuffled_rows[np.argsort(~is_labeled[shuffled_rows], kind="stable")][:MAX_POOL_SIZE]
    alphas = np.where(is_labeled[pool], LABEL_RIDGE_ALPHA, PSEUDO_LABEL_RIDGE_ALPHA)
    inverse = inv(features[pool] @ features[pool].T + 1 + np.diag(alphas))
    targets = 2 * pseudo_labels[pool] - 1
    dual_weights = inverse @ targets
    scores = features @ (features[pool].T @ dual_weights) + dual_weights.sum()
    if len(pool) > 1:
        scores[pool] = targets - dual_weights / np.diag(inverse)
    return np.asarray(scores * len(pool) / (len(pool) + SHRINKAGE_POOL_SIZE))


def _fit_term_factors(terms: FloatArray, labels: FloatArray) -> FloatArray:
    """Fit a factor for each column by logistic regression, with a Gaussian prior around 1."""
    signed_terms = terms * (2 * labels - 1)[:, None]

    def compute_loss(factors: FloatArray) -> float:
        penalty = PRIOR_PRECISION * ((factors - 1) ** 2).sum()
        return float(-log_expit(signed_terms @ factors).sum() + penalty)

    return np.asarray(minimize(compute_loss, np.ones(terms.shape[1])).x)


def _standardize_embeddings(embeddings: FloatArray) -> FloatArray:
    """Standardize each column, then scale each row to unit length."""
    z_scores = (embeddings - embeddings.mean(axis=0)) / (embeddings.std(axis=0) + 1e-3)
    return np.asarray(z_scores / np.maximum(np.linalg.norm(z_scores, axis=1, keepdims=True), 1e-9))
