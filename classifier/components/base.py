"""The protocol that every component implements."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from classifier.context import TrainingContext
from classifier.dataset import TrainingSet
from classifier.documents import Document, FloatArray, InputKind, IntArray, Page, State


class SubsamplePredictions(NamedTuple):
    """Out-of-fold predictions after training on fractions of the labels, for a learning curve."""

    rows: IntArray
    """The rows of the training set that were predicted."""
    predictions_by_fraction: dict[float, IntArray]
    """The predicted class of each of `rows`, by fraction of the labels. The fractions include 1."""


class Component(Protocol):
    """A classifier that a recipe can include.

    The methods that are not abstract are optional capabilities. A subclass inherits their
    defaults, which report the capability as absent.
    """

    required_inputs: InputKind
    state: State
    """All fitted parameters. A new instance that is assigned this state predicts the same."""

    @abstractmethod
    def get_cache_key(self, training_set: TrainingSet, context: TrainingContext) -> object:
        """Return every input of `fit` that affects its result, besides the labeled documents.

        A stored result is reused while the `repr` of this value is unchanged.
        """

    @abstractmethod
    def estimate_seconds(self, training_set: TrainingSet, context: TrainingContext) -> float:
        """Estimate the duration of `fit` on this machine."""

    @abstractmethod
    def fit(self, training_set: TrainingSet, context: TrainingContext) -> FloatArray:
        """Set `state`, and return out-of-fold probabilities of the shape (documents, classes).

        Rows outside `training_set.holdout_rows` may be NaN.
        """

    @abstractmethod
    def predict(self, documents: Sequence[Document]) -> FloatArray:
        """Return probabilities of the shape (documents, classes). Each row sums to 1."""

    def predict_image_only(self, documents: Sequence[Document]) -> FloatArray | None:
        """Predict from the embeddings alone, before OCR. Return None if unsupported."""
        return None

    def compute_saliency(self, page: Page, label: int) -> FloatArray | None:
        """Return the gradient magnitude of the log-probability of `label` at each pixel.

        The shape is (height, width). Return None if the component ignores the image.
        """
        return None

    def get_representativeness(self) -> float:
        """Return how much the labels resemble a random sample of the documents, from 0 to 1.

        Only a zero-shot component can estimate this. The default assumes a random sample.
        """
        return 1.0

    def get_subsample_predictions(self) -> SubsamplePredictions | None:
        """Return the data for a learning curve, or None if `fit` does not compute it."""
        return None
