"""The contract that every registered component must meet."""

import numpy as np
import pytest

from classifier.components.registry import COMPONENTS, create_component, get_component_spec
from classifier.context import TrainingContext
from classifier.dataset import LabelEmbedding, TrainingSet
from classifier.documents import Document, InputKind
from classifier.options import Options
from classifier.reading.images import PageImage
from classifier.reading.reader import read_page
from tests.support.scans import draw_page, embed_fake_labels


@pytest.fixture(scope="module")
def training_set():
    labels = ["letter", "invoice"] * 2
    images = [PageImage(draw_page(label, seed)) for seed, label in enumerate(labels)]
    documents = [Document((read_page(image).as_page(),)) for image in images]
    embeddings = {
        label: LabelEmbedding(label, *embed_fake_labels([(label, "")])) for label in labels
    }
    return TrainingSet.from_labels(documents, labels, label_embeddings=embeddings)


@pytest.mark.parametrize("name", [*COMPONENTS, "bow-1k"])
def test_component_meets_contract(name, training_set):
    spec = get_component_spec(name)
    context = TrainingContext(Options(epochs=1, random_weights=True))
    component, restored = create_component(name), create_component(name)

    out_of_fold_probabilities = component.fit(training_set, context)
    assert out_of_fold_probabilities.shape == (4, 2)
    assert np.allclose(out_of_fold_probabilities[training_set.holdout_rows].sum(axis=1), 1)
    cache_key = component.get_cache_key(training_set, context)
    assert repr(cache_key) == repr(restored.get_cache_key(training_set, context))

    first_page, second_page = (document.pages[0] for document in training_set.documents[:2])
    documents = [Document((first_page,)), Document((second_page, first_page))]
    probabilities = component.predict(documents)
    assert probabilities.shape == (2, 2)
    assert np.allclose(probabilities.sum(axis=1), 1)
    restored.state = component.state
    assert np.allclose(restored.predict(documents), probabilities)

    image_only = restored.predict_image_only(documents)
    assert (image_only is not None) == spec.supports_image_only
    assert image_only is None or np.allclose(image_only.sum(axis=1), [1, 1])

    saliency = restored.compute_saliency(first_page, 0)
    assert (saliency is None) == (component.required_inputs == InputKind.TEXT)
    assert saliency is None or (saliency.ndim == 2 and saliency.max() > 0)

    assert 0 <= restored.get_representativeness() <= 1
    if subsamples := restored.get_subsample_predictions():
        assert subsamples.predictions_by_fraction[1].shape == subsamples.rows.shape
