"""The `neighbours` component: zero-shot scores, refined by labels and by self-training."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from classifier.calibration import compute_clipped_log
from classifier.components.base import Component, SubsamplePredictions
from classifier.components.ridge.base import RidgeComponent
from classifier.components.ridge.image import LinearImageComponent
from classifier.components.ridge.text import TextComponent
from classifier.components.self_training.propagation import LabelPropagator, compute_probabilities
from classifier.components.self_training.zero_shot import compute_zero_shot_scores, fit_zero_shot
from classifier.context import TrainingContext
from classifier.dataset import TrainingSet, hash_documents
from classifier.documents import (
    Document,
    FloatArray,
    InputKind,
    IntArray,
    Page,
    State,
    split_into_chunks,
)
from classifier.encoders.registry import get_encoder
from classifier.errors import TrainingError

MAX_POOL_SIZE = 4000
VIEW_WEIGHTS = {"image": 0.35, "text": 0.65}
SECONDS_PER_DOCUMENT = 0.003
SUBSAMPLE_FRACTIONS = (0.125, 0.25, 0.5)
# A descriptive type name is worth several labels. A name such as "Series 4b" only misleads.
HIGH_ZERO_SHOT_WEIGHT = 0.15
LOW_ZERO_SHOT_WEIGHT = 0.02
FOLD_COUNT = 16
LARGE_SET_FOLD_COUNT = 8
LARGE_SET_SIZE = 500


class SelfTrainingComponent(Component):
    """Transductive learning on a pool of labeled and unlabeled documents.

    State keys:
        names.*, image.*, text.*: the states of the zero-shot scorer and of the two views.
        name_weight, bias: the weight of the zero-shot scores, and the intercept.
        fairness: the representativeness of the labels.
        members, members_logits: the hashes and leave-one-out logits of the unlabeled pool.
        rows, with_fewer: the labeled rows of the pool, and their subsample predictions.
    """

    required_inputs = InputKind.TEXT | InputKind.EMBEDDING

    def get_cache_key(self, training_set: TrainingSet, context: TrainingContext) -> object:
        embeddings = [(item.name, item.vector.tobytes()) for item in training_set.label_embeddings]
        return hash_documents(training_set.unlabeled_documents), embeddings

    def estimate_seconds(self, training_set: TrainingSet, context: TrainingContext) -> float:
        document_count = len(training_set.documents) + len(training_set.unlabeled_documents)
        return SECONDS_PER_DOCUMENT * document_count

    def fit(self, training_set: TrainingSet, context: TrainingContext) -> FloatArray:
        if not training_set.label_embeddings:
            raise TrainingError("The neighbours component needs the types' names.")
        unlabeled = training_set.unlabeled_documents[: MAX_POOL_SIZE // 2]
        # A random order of the groups decides which fill the pool, and their folds.
        permutation = np.random.default_rng(0).permutation(len(training_set.labels))
        group_ranks = permutation[training_set.groups]
        rows = np.sort(np.argsort(group_ranks, kind="stable")[: MAX_POOL_SIZE - len(unlabeled)])
        pool = [*(training_set.documents[row] for row in rows), *unlabeled]
        labels = training_set.labels[rows]

        self.state = _add_prefix("names", fit_zero_shot(training_set.label_embeddings, pool))
        views = self._create_views()
        for view in views.values():
            view.fit_features(pool, ())
        kernel = sum(
            VIEW_WEIGHTS[name] * view.compute_kernel(np.arange(len(pool)))
            for name, view in views.items()
        )
        zero_shot_scores = compute_zero_shot_scores(self._get_substate("names"), pool)
        propagator = LabelPropagator(np.asarray(kernel), zero_shot_scores)

        cross_validate = partial(_cross_validate, propagator, labels, group_ranks[rows])
        zero_shot_weight, validated = _select_zero_shot_weight(cross_validate, labels)
        subsampled = [cross_validate(zero_shot_weight, share) for share in SUBSAMPLE_FRACTIONS]
        labeled_indices = np.arange(len(rows))
        result = propagator.propagate_labels(labeled_indices, labels, zero_shot_weight)
        for name, view in views.items():
            view.set_weights(VIEW_WEIGHTS[name] * result.dual_weights)
            self.state |= _add_prefix(name, view.state)
        self.state |= {
            "bias": result.bias + result.dual_weights.sum(axis=0),
            "name_weight": np.array([result.zero_shot_weight]),
            "fairness": np.array([propagator.estimate_representativeness(labeled_indices)]),
            "members": np.array([_hash_document(document) for document in unlabeled], np.int64),
            "members_logits": result.logits[len(rows) :].astype(np.float32),
            "rows": rows,
            "with_fewer": np.stack([*subsampled, validated]).argmax(axis=2),
        }

        probabilities = np.zeros((len(training_set.labels), len(training_set.types)))
        probabilities[rows] = validated
        # Labeled documents outside the pool were not trained on, so they need no folds.
        other_rows = np.setdiff1d(np.arange(len(probabilities)), rows)
        if len(other_rows):
            chunks = split_into_chunks([training_set.documents[row] for row in other_rows.tolist()])
            probabilities[other_rows] = np.vstack([self.predict(chunk) for chunk in chunks])
        return probabilities

    def predict(self, documents: Sequence[Document]) -> FloatArray:
        # Pool members get leave-one-out logits, or their own pseudo-labels would confirm them.
        member_hashes = self.state["members"].tolist()
        logits = dict(zip(member_hashes, self.state["members_logits"], strict=True))
        hashes = [_hash_document(document) for document in documents]
        new_documents = {
            document_hash: document
            for document_hash, document in zip(hashes, documents, strict=True)
            if document_hash not in logits
        }
        if new_documents:
            views = list(self._create_views().values())
            new_logits = self._compute_logits(list(new_documents.values()), views)
            logits |= zip(new_documents, new_logits, strict=True)
        return compute_probabilities(np.stack([logits[document_hash] for document_hash in hashes]))

    def predict_image_only(self, documents: Sequence[Document]) -> FloatArray:
        image_view = self._create_views()["image"]
        return compute_probabilities(self._compute_logits(documents, [image_view]))

    def compute_saliency(self, page: Page, label: int) -> FloatArray:
        document = Document((page,))
        logit_gradient = -self.predict([document])[0]
        logit_gradient[label] += 1
        image_view = LinearImageComponent()
        image_view.state = self._get_substate("image")
        gradient = image_view.backpropagate_logits(document, logit_gradient)
        directions = self._get_substate("names")["directions"]
        pooled_gradient = self.state["name_weight"] * logit_gradient @ directions
        pooled = slice(-len(pooled_gradient), None)
        gradient[pooled] += pooled_gradient / np.linalg.norm(document.embedding[pooled])
        return get_encoder().compute_pixel_gradient(page.open_thumbnail(), gradient)

    def get_representativeness(self) -> float:
        return float(self.state["fairness"][0])

    def get_subsample_predictions(self) -> SubsamplePredictions:
        predictions = dict(zip([*SUBSAMPLE_FRACTIONS, 1], self.state["with_fewer"], strict=True))
        return SubsamplePredictions(self.state["rows"], predictions)

    def _compute_logits(
        self, documents: Sequence[Document], views: Sequence[RidgeComponent]
    ) -> FloatArray:
        zero_shot_scores = compute_zero_shot_scores(self._get_substate("names"), documents)
        view_logits = sum(view.compute_logits(documents) for view in views)
        return np.asarray(
            view_logits + self.state["name_weight"] * zero_shot_scores + self.state["bias"]
        )

    def _create_views(self) -> dict[str, RidgeComponent]:
        """Return the image and text feature extractors, with their stored states."""
        views = {"image": LinearImageComponent(), "text": TextComponent()}
        for name, view in views.items():
            view.state = self._get_substate(name)
        return views

    def _get_substate(self, prefix: str) -> State:
        """Return the entries that `_add_prefix` stored under `prefix`."""
        return {
            key.removeprefix(f"{prefix}."): array
            for key, array in self.state.items()
            if key.startswith(f"{prefix}.")
        }


def _select_zero_shot_weight(
    cross_validate: Callable[[float, float], FloatArray], labels: IntArray
) -> tuple[float, FloatArray]:
    """Return the zero-shot weight and its out-of-fold probabilities.

    The low weight must improve the log-likelihood by more than one standard error.
    """
    with_high = cross_validate(HIGH_ZERO_SHOT_WEIGHT, 1)
    with_low = cross_validate(LOW_ZERO_SHOT_WEIGHT, 1)
    log_ratios = compute_clipped_log(with_low) - compute_clipped_log(with_high)
    gains = log_ratios[np.arange(len(labels)), labels]
    if len(gains) > 2 and gains.mean() > gains.std() / np.sqrt(len(gains)):
        return LOW_ZERO_SHOT_WEIGHT, with_low
    return HIGH_ZERO_SHOT_WEIGHT, with_high


def _cross_validate(
    propagator: LabelPropagator,
    labels: IntArray,
    group_ranks: IntArray,
    zero_shot_weight: float,
    label_fraction: float,
) -> FloatArray:
    """Return out-of-fold probabilities (labels, classes), using `label_fraction` of the groups.

    A label leaks back to its document through the pseudo-labels, so each fold is propagated anew.
    """
    _, first_rows, group_indices = np.unique(group_ranks, return_index=True, return_inverse=True)
    # Stratified, because a fold that held more of a class would make that class look rarer.
    stratified_ranks = np.argsort(np.argsort(labels[first_rows], kind="stable"))
    fold_count = FOLD_COUNT if len(labels) < LARGE_SET_SIZE else LARGE_SET_FOLD_COUNT
    folds = stratified_ranks[group_indices] % fold_count
    is_sampled = group_indices < label_fraction * len(first_rows)
    probabilities = np.zeros((len(labels), propagator.class_count))
    for fold in np.unique(folds):
        train_rows = np.flatnonzero(is_sampled & (folds != fold))
        test_rows = np.flatnonzero(folds == fold)
        result = propagator.propagate_labels(train_rows, labels[train_rows], zero_shot_weight)
        probabilities[test_rows] = compute_probabilities(result.logits[test_rows])
    return probabilities


def _add_prefix(prefix: str, state: State) -> State:
    return {f"{prefix}.{key}": array for key, array in state.items()}


def _hash_document(document: Document) -> int:
    """Return a 60-bit content hash, which fits an int64 array."""
    return int(hash_documents([document])[:15], 16)
