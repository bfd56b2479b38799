"""Trains a model: the recipe's components, then their fusion."""

import hashlib
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from classifier.components.fitted import FittedComponent
from classifier.components.registry import create_component, get_component_spec
from classifier.components.ridge.ngrams import count_ngrams
from classifier.components.ridge.text import get_cached_corpus
from classifier.context import EpochMetrics, Progress, TrainingContext
from classifier.dataset import LabelEmbedding, TrainingSet
from classifier.documents import Document, split_into_chunks
from classifier.duplicates import find_duplicate_groups
from classifier.errors import TrainingError
from classifier.evaluation.metrics import build_report
from classifier.fusion import Fusion
from classifier.model import Model
from classifier.recipes import DEFAULT_RECIPE, find_recipe
from classifier.reliability import add_reliability_estimates
from classifier.serialization import deserialize_states, serialize_states, write_atomically
lazy from classifier.encoders import label_embedding


def train(
    documents: Sequence[Document],
    labels: Sequence[str],
    *,
    recipe: str = DEFAULT_RECIPE,
    unlabeled_documents: Sequence[Document] = (),
    label_embeddings: Mapping[str, LabelEmbedding] | None = None,
    context: TrainingContext | None = None,
    cached_components: Iterable[FittedComponent] = (),
) -> Model:
    """Train a model on `documents` and their `labels`.

    Args:
        recipe: A name that `find_recipe` accepts.
        unlabeled_documents: A random sample of the documents that are to be classified.
        label_embeddings: The embedding of each type, which may include types without labels.
            By default the labels themselves are embedded.
        context: The options, the checkpoint directory and the progress callback.
        cached_components: Fitted components, which are reused if their cache key matches.
    """
    if label_embeddings is None and find_recipe(recipe).uses_label_embeddings:
        label_embeddings = embed_type_names(labels)
    training_set = TrainingSet.from_labels(
        documents, labels, unlabeled_documents, label_embeddings=label_embeddings
    )
    context = context or TrainingContext()
    return TrainingPipeline(training_set, recipe, context, cached_components).fit_model()


def warm_feature_caches(documents: Sequence[Document]) -> None:
    """Cache the n-gram counts and text hashes of `documents`, to speed up the first training."""
    for chunk in split_into_chunks(documents):
        count_ngrams(chunk)
        find_duplicate_groups(chunk)


def embed_type_names(type_names: Iterable[str]) -> dict[str, LabelEmbedding]:
    """Return the label embedding of each distinct name. This loads the text encoder."""
    names = sorted(set(type_names))
    vectors = label_embedding.embed_labels([(name, "") for name in names])
    return {name: LabelEmbedding(name, vector) for name, vector in zip(names, vectors, strict=True)}


class TrainingPipeline:
    """One training run, which reuses `cached_components` and checkpoints by their cache key."""

    def __init__(
        self,
        training_set: TrainingSet,
        recipe: str,
        context: TrainingContext,
        cached_components: Iterable[FittedComponent] = (),
    ) -> None:
        self._training_set = training_set
        self._recipe = find_recipe(recipe)
        self._context = context
        names = list(self._recipe.components)
        if np.count_nonzero(training_set.class_counts) < 2:
            names = [name for name in names if get_component_spec(name).is_zero_shot]
            if not names:
                raise TrainingError("This recipe needs documents of at least two types.")
        self._cache_keys = {name: self._compute_cache_key(name) for name in names}
        self._fitted = {
            fitted.name: fitted
            for fitted in cached_components
            if self._cache_keys.get(fitted.name) == fitted.cache_key
        }
        self._pending_seconds: dict[str, float] = {}

    def estimate_seconds(self) -> float:
        """Estimate the duration of `fit_model`, by timing a few steps of each network."""
        for name in self._cache_keys:
            path = self._get_cache_path(name)
            if name in self._fitted or (path and path.exists()):
                continue
            self._context.on_progress(Progress("Working out how long it will take"))
            self._pending_seconds[name] = create_component(name).estimate_seconds(
                self._training_set, self._context
            )
        return sum(self._pending_seconds.values())

    def fit_components(self) -> list[FittedComponent]:
        """Fit the components that are not cached, and return all of them in the recipe's order."""
        for name in self._cache_keys:
            if name not in self._fitted:
                self._fitted[name] = self._load_component(name) or self._fit_component(name)
        get_cached_corpus.cache_clear()
        return [self._fitted[name] for name in self._cache_keys]

    def fit_model(self) -> Model:
        """Fit the components, the recipe's fusion and the reliability estimates."""
        components = self.fit_components()
        self._context.on_progress(Progress("Joining and calibrating"))
        model = fit_fusion_model(
            components,
            self._training_set,
            self._recipe.name,
            self._context,
            use_paper_fusion=self._recipe.use_paper_fusion,
        )
        return add_reliability_estimates(model, self._training_set)

    def _fit_component(self, name: str) -> FittedComponent:
        """Fit one component. If it trains by epochs, replace its checkpoint with the result."""
        self._pending_seconds.pop(name, None)
        later_seconds = sum(self._pending_seconds.values())
        title = f"Training the {name} component"
        curve: list[EpochMetrics] = []

        def forward_progress(progress: Progress) -> None:
            curve[:] = progress.curve
            step = f"{title}, {progress.step}"
            seconds_left = (progress.seconds_left or 0) + later_seconds
            self._context.on_progress(Progress(step, seconds_left, name, curve))

        self._context.on_progress(Progress(title))
        path = self._get_cache_path(name)
        directory = path.with_suffix("") if path else None
        context = replace(
            self._context, on_progress=forward_progress, checkpoint_directory=directory
        )
        component = create_component(name)
        probabilities = component.fit(self._training_set, context).astype(np.float16)
        fitted = FittedComponent(name, self._cache_keys[name], component, probabilities, curve)
        if path and directory and curve:
            content = serialize_states(fitted.get_metadata(), {name: fitted.get_state()})
            write_atomically(path, content)
            shutil.rmtree(directory, ignore_errors=True)
        return fitted

    def _load_component(self, name: str) -> FittedComponent | None:
        path = self._get_cache_path(name)
        if not path or not path.exists():
            return None
        with deserialize_states(path.read_bytes()) as (metadata, states):
            return FittedComponent.from_state(metadata, states[name])

    def _get_cache_path(self, name: str) -> Path | None:
        directory = self._context.checkpoint_directory
        return directory / f"{name}-{self._cache_keys[name]}.safetensors" if directory else None

    def _compute_cache_key(self, name: str) -> str:
        component_key = create_component(name).get_cache_key(self._training_set, self._context)
        key = repr((self._training_set.content_hash, component_key))
        return hashlib.sha256(key.encode()).hexdigest()[:24]


def fit_fusion_model(
    components: Sequence[FittedComponent],
    training_set: TrainingSet,
    recipe: str,
    context: TrainingContext,
    *,
    use_paper_fusion: bool,
) -> Model:
    """Fit a fusion of `components`, and return the model without reliability estimates."""
    component_probabilities = {
        fitted.name: fitted.out_of_fold_probabilities.astype(np.float32) for fitted in components
    }
    zero_shot_index = None
    representativeness = 1.0
    for index, fitted in enumerate(components):
        if get_component_spec(fitted.name).is_zero_shot:
            zero_shot_index = index
            representativeness = fitted.component.get_representativeness()
    fusion = Fusion()
    probabilities = fusion.fit(
        list(component_probabilities.values()),
        training_set,
        use_paper_fusion=use_paper_fusion,
        zero_shot_index=zero_shot_index,
        representativeness=representativeness,
    )
    types = training_set.types
    report = build_report(probabilities, training_set.labels, types, component_probabilities)
    return Model(recipe, context.options, types, components, fusion, report, probabilities)
