"""The base class of the kernel ridge components."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from classifier.components.base import Component
from classifier.components.ridge.regression import fit_kernel_ridge
from classifier.context import TrainingContext
from classifier.dataset import TrainingSet, hash_documents
from classifier.documents import Document, FloatArray, IntArray

SECONDS_PER_DOCUMENT = 0.002


class RidgeComponent(Component):
    """Kernel ridge regression, for which a subclass supplies the features and the kernel."""

    @abstractmethod
    def fit_features(
        self, documents: Sequence[Document], unlabeled_documents: Sequence[Document]
    ) -> None:
        """Extract the features of `documents`. The unlabeled ones only add to the statistics."""

    @abstractmethod
    def compute_kernel(self, rows: IntArray) -> FloatArray:
        """Return the (rows, rows) kernel matrix of documents that `fit_features` received."""

    @abstractmethod
    def set_weights(self, dual_weights: FloatArray) -> None:
        """Store what `compute_logits` needs, from `dual_weights` (documents, classes)."""

    @abstractmethod
    def compute_logits(self, documents: Sequence[Document]) -> FloatArray:
        """Return logits without the intercept, of the shape (documents, classes)."""

    def get_cache_key(self, training_set: TrainingSet, context: TrainingContext) -> object:
        return hash_documents(training_set.unlabeled_documents)

    def estimate_seconds(self, training_set: TrainingSet, context: TrainingContext) -> float:
        document_count = len(training_set.documents) + len(training_set.unlabeled_documents)
        return SECONDS_PER_DOCUMENT * document_count

    def fit(self, training_set: TrainingSet, context: TrainingContext) -> FloatArray:
        self.state = {}
        self.fit_features(training_set.documents, training_set.unlabeled_documents)
        solution = fit_kernel_ridge(self.compute_kernel, training_set)
        self.set_weights(solution.dual_weights)
        self.state["bias"] = solution.dual_weights.sum(axis=0)
        return solution.out_of_fold_probabilities

    def predict(self, documents: Sequence[Document]) -> FloatArray:
        return np.asarray(softmax(self.compute_logits(documents) + self.state["bias"], axis=1))
