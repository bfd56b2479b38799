"""Tests of the two fusions, and of the recipe's choice between them."""

import numpy as np
import pytest
from scipy.special import softmax

from classifier.context import TrainingContext
from classifier.dataset import TrainingSet
from classifier.fusion import Fusion
from classifier.model import Model
from classifier.options import Options
from classifier.recipes import RECIPES, Recipe, find_recipe
from classifier.training import TrainingPipeline
from tests.support.scans import make_documents

CONTEXT = TrainingContext(Options(epochs=2))


@pytest.fixture(scope="module")
def training_set():
    """Large enough for trees: its hold-out has 108 documents."""
    return TrainingSet.from_labels(*make_documents([180, 180, 180]))


@pytest.fixture(scope="module")
def components(training_set):
    return TrainingPipeline(training_set, "image+bow-1k", CONTEXT).fit_components()


def test_standard_fusion_adds_trees_where_pooling_fails(training_set):
    labels = training_set.labels
    shifted = softmax(np.eye(3)[(labels + 1) % 3], axis=1)
    fusion = Fusion()
    assert (fusion.fit([shifted] * 2, training_set).argmax(axis=1) == labels).all()
    assert (fusion.predict([shifted] * 2).argmax(axis=1) == labels).all()


@pytest.mark.parametrize(
    ("recipe", "expected"),
    [
        ("multimodal", True),
        (" Multimodal ", True),
        ("tiny", True),
        ("standard", False),
        ("everything", False),
        ("standard+vgg16", False),
        ("multimodal+text", False),
        ("vgg16+bow-200k", False),
    ],
)
def test_find_recipe_selects_paper_fusion_only_for_paper_recipes(recipe, expected):
    assert find_recipe(recipe).use_paper_fusion == expected


def test_custom_recipe_with_network_uses_standard_fusion(training_set, components):
    model = TrainingPipeline(training_set, "image+bow-1k", CONTEXT, components).fit_model()
    assert (model.fusion.state["weights"] > 0).all()
    assert model.report.tested == 108
    assert model.report.accuracy > 0.95


@pytest.fixture
def paper_model(training_set, components, monkeypatch):
    """A model with the paper fusion, under a name that otherwise selects the standard fusion."""
    recipe = Recipe("image+bow-1k", ("image", "bow-1k"), use_paper_fusion=True)
    with monkeypatch.context() as patch:
        patch.setitem(RECIPES, recipe.name, recipe)
        return TrainingPipeline(training_set, recipe.name, CONTEXT, components).fit_model()


def test_paper_recipe_uses_trees_without_pooling(paper_model):
    assert "trees" in paper_model.fusion.state
    assert not paper_model.fusion.state["weights"].any()
    assert paper_model.report.accuracy > 0.95


def test_stored_model_keeps_its_fusion(paper_model):
    loaded = Model.from_bytes(paper_model.to_bytes())
    documents, _ = make_documents([2, 2, 2], start=999)
    assert not find_recipe(loaded.recipe).use_paper_fusion
    assert not loaded.fusion.state["weights"].any()
    assert loaded.predict(documents) == paper_model.predict(documents)
