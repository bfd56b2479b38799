"""Pairwise document similarity from image and text features, without a trained model."""

from collections.abc import Sequence

import numpy as np

from classifier.components.ridge.image import LinearImageComponent
from classifier.components.ridge.text import TfidfCorpus
from classifier.documents import Document, FloatArray


def compute_similarity_matrix(documents: Sequence[Document], text_weight: float) -> FloatArray:
    """Return the weighted mean of the centered image and text cosine similarities.

    The shape is (documents, documents). Duplicates score 1, and unrelated documents about 0.
    """
    rows = np.arange(len(documents))
    image_component = LinearImageComponent()
    image_component.state = {}
    image_component.fit_features(documents, ())
    image_term = (1 - text_weight) * image_component.compute_kernel(rows)
    return image_term + text_weight * TfidfCorpus(documents).compute_kernel(rows)
