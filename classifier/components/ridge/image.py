"""The `image` component: kernel ridge regression on standardized page embeddings."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.linalg import solve
from sklearn.preprocessing import normalize

from classifier.components.ridge.base import RidgeComponent
from classifier.components.ridge.regression import MAX_PARTITION_SIZE
from classifier.documents import Document, FloatArray, InputKind, IntArray, Page, split_into_chunks
from classifier.encoders.registry import get_encoder

STATISTICS_SAMPLE_SIZE = 10_000
MAX_LANDMARK_COUNT = MAX_PARTITION_SIZE


class LinearImageComponent(RidgeComponent):
    """Ridge regression with the cosine kernel.

    State keys: `mean` and `spread` (the standard deviation) of the embeddings, `weights`, `bias`,
    and `examples`, the training features, which only a nonlinear kernel keeps.
    """

    required_inputs = InputKind.EMBEDDING

    def fit_features(
        self, documents: Sequence[Document], unlabeled_documents: Sequence[Document]
    ) -> None:
        all_documents = [*documents, *unlabeled_documents]
        stride = 1 + len(all_documents) // STATISTICS_SAMPLE_SIZE
        embeddings = _stack_embeddings(all_documents[::stride])
        std = embeddings.std(axis=0)
        self.state["mean"] = embeddings.mean(axis=0)
        # Without a floor, a feature that hardly varies in a small sample dominates on a new page.
        self.state["spread"] = std + 0.05 * np.median(std) + 1e-4
        chunks = split_into_chunks(documents)
        self.state["examples"] = np.vstack(
            [self._extract_features(chunk).astype(np.float16) for chunk in chunks]
        )

    def compute_kernel(self, rows: IntArray) -> FloatArray:
        features = self.state["examples"][rows].astype(np.float32)
        return np.asarray(features @ features.T)

    def set_weights(self, dual_weights: FloatArray) -> None:
        self.state["weights"] = self.state.pop("examples").astype(np.float32).T @ dual_weights

    def compute_logits(self, documents: Sequence[Document]) -> FloatArray:
        return np.asarray(self._extract_features(documents) @ self.state["weights"])

    def predict_image_only(self, documents: Sequence[Document]) -> FloatArray:
        return self.predict(documents)

    def compute_saliency(self, page: Page, label: int) -> FloatArray:
        gradient = self.compute_embedding_gradient(Document((page,)), label)
        return get_encoder().compute_pixel_gradient(page.open_thumbnail(), gradient)

    def compute_embedding_gradient(self, document: Document, label: int) -> FloatArray:
        """Return the gradient of the log-probability of `label` with respect to the embedding."""
        logit_gradient = -self.predict([document])[0]
        logit_gradient[label] += 1
        return self.backpropagate_logits(document, logit_gradient)

    def backpropagate_logits(self, document: Document, logit_gradient: FloatArray) -> FloatArray:
        """Return the gradient of `logits @ logit_gradient` with respect to the embedding."""
        [features] = self._extract_features([document])
        gradient = self._compute_feature_gradient(features, logit_gradient)
        norm = np.linalg.norm((document.embedding - self.state["mean"]) / self.state["spread"])
        # The features are normalized, so the gradient has no component along them.
        tangent = gradient - features * (features @ gradient)
        return np.asarray(tangent / self.state["spread"] / (norm or 1))

    def _extract_features(self, documents: Sequence[Document]) -> FloatArray:
        """Return the standardized embeddings, scaled to unit length."""
        standardized = (_stack_embeddings(documents) - self.state["mean"]) / self.state["spread"]
        return np.asarray(normalize(standardized))

    def _compute_feature_gradient(
        self, features: FloatArray, logit_gradient: FloatArray
    ) -> FloatArray:
        return np.asarray(self.state["weights"] @ logit_gradient)


class ImageComponent(LinearImageComponent):
    """Ridge regression with an RBF kernel, which is more accurate when no text is available."""

    def compute_kernel(self, rows: IntArray) -> FloatArray:
        return np.exp(super().compute_kernel(rows) - 1)

    def set_weights(self, dual_weights: FloatArray) -> None:
        if len(dual_weights) > MAX_LANDMARK_COUNT:
            dual_weights = self._reduce_to_landmarks(dual_weights)
        self.state["weights"] = dual_weights.astype(np.float32)
        vars(self).pop("_landmarks", None)

    def compute_logits(self, documents: Sequence[Document]) -> FloatArray:
        kernel = _compute_rbf_kernel(self._extract_features(documents), self._landmarks)
        return np.asarray(kernel @ self.state["weights"])

    def _reduce_to_landmarks(self, dual_weights: FloatArray) -> FloatArray:
        """Keep a random subset of the examples, and return its weights (Nyström approximation).

        Prediction time is linear in the number of examples that are kept.
        """
        examples = self.state["examples"]
        rows = np.random.default_rng(0).choice(len(examples), MAX_LANDMARK_COUNT, replace=False)
        landmarks = examples[rows].astype(np.float32)
        chunks = np.array_split(np.arange(len(examples)), len(examples) // MAX_LANDMARK_COUNT)
        logits = sum(
            _compute_rbf_kernel(landmarks, examples[chunk].astype(np.float32)) @ dual_weights[chunk]
            for chunk in chunks
        )
        kernel = _compute_rbf_kernel(landmarks, landmarks) + 1e-3 * np.eye(len(landmarks))
        self.state["examples"] = examples[rows]
        return np.asarray(solve(kernel, logits, assume_a="pos"))

    def _compute_feature_gradient(
        self, features: FloatArray, logit_gradient: FloatArray
    ) -> FloatArray:
        similarities = _compute_rbf_kernel(features, self._landmarks)
        coefficients = similarities * (self.state["weights"] @ logit_gradient)
        return np.asarray(coefficients @ self._landmarks)

    @cached_property
    def _landmarks(self) -> FloatArray:
        return self.state["examples"].astype(np.float32)


def _stack_embeddings(documents: Sequence[Document]) -> FloatArray:
    return np.stack([document.embedding for document in documents])


def _compute_rbf_kernel(first: FloatArray, second: FloatArray) -> FloatArray:
    """Return `exp(-distance ** 2 / 2)` between the rows, which must have unit length."""
    return np.asarray(np.exp(first @ second.T - 1))
