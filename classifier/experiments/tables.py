"""Runs the papers' experiments, and formats their result tables as Markdown."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from classifier.components.fitted import FittedComponent
from classifier.context import Progress, TrainingContext
from classifier.documents import FloatArray, InputKind
from classifier.evaluation.metrics import compute_accuracy
from classifier.experiments.splits import LabeledDataset, Split
from classifier.training import TrainingPipeline, fit_fusion_model

PROTOCOL_SPLIT_COUNT = 5


def run_dauphinee(
    dataset: LabeledDataset, component_names: Sequence[str], context: TrainingContext
) -> Iterator[str]:
    """Yield the lines of two tables: each component alone, and the fusions of components."""
    split = dataset.build_predefined_split()
    training_set = split.training_set
    holdout_rows = training_set.holdout_rows
    components, test_probabilities = _fit_and_predict(split, component_names, context)
    yield f"## Dauphinee et al.\n\n{_describe_split(split)}\n"
    yield "| Component | Epochs | Validation | Test |\n|---|---|---|---|"
    for fitted in components:
        validation = compute_accuracy(
            fitted.out_of_fold_probabilities[holdout_rows], training_set.labels[holdout_rows]
        )
        test = compute_accuracy(test_probabilities[fitted.name], split.test_labels)
        yield f"| {fitted.name} | {len(fitted.curve) or '–'} | {validation:.1%} | {test:.1%} |"
    if len(components) == 1:
        return
    yield "\n| Fusion | Validation | Test | Test, with the standard fusion |\n|---|---|---|---|"
    for name, members in _list_combinations(components).items():
        paper = fit_fusion_model(members, training_set, name, context, use_paper_fusion=True)
        standard = fit_fusion_model(members, training_set, name, context, use_paper_fusion=False)
        inputs = [test_probabilities[fitted.name] for fitted in members]
        paper_test = compute_accuracy(paper.fusion.predict(inputs), split.test_labels)
        standard_test = compute_accuracy(standard.fusion.predict(inputs), split.test_labels)
        yield f"| {name} | {paper.report.accuracy:.1%} | {paper_test:.1%} | {standard_test:.1%} |"


def run_hassanpour(
    dataset: LabeledDataset, component_names: Sequence[str], context: TrainingContext
) -> Iterator[str]:
    """Yield the lines of a table of each component's test accuracy over five random splits."""
    accuracies: dict[str, list[float]] = {name: [] for name in component_names}
    epoch_counts: dict[str, list[int]] = {name: [] for name in component_names}
    for seed in range(PROTOCOL_SPLIT_COUNT):
        split = dataset.sample_protocol_split(seed)
        split_context = _add_progress_prefix(context, f"Split {seed + 1}: ")
        components, test_probabilities = _fit_and_predict(split, component_names, split_context)
        for fitted in components:
            accuracy = compute_accuracy(test_probabilities[fitted.name], split.test_labels)
            accuracies[fitted.name].append(accuracy)
            epoch_counts[fitted.name].append(len(fitted.curve))
    yield f"## Hassanpour and Malek\n\n{_describe_split(split)} {PROTOCOL_SPLIT_COUNT} splits.\n"
    yield "| Component | Epochs | Mean | Standard deviation | Range |\n|---|---|---|---|---|"
    for name, values in accuracies.items():
        epoch_range = sorted({min(epoch_counts[name]), max(epoch_counts[name])} - {0})
        epochs = " to ".join(map(str, epoch_range)) or "–"
        yield (
            f"| {name} | {epochs} | {np.mean(values):.1%} | {np.std(values, ddof=1):.1%} "
            f"| {min(values):.1%} to {max(values):.1%} |"
        )


EXPERIMENTS = {"dauphinee": run_dauphinee, "hassanpour": run_hassanpour}


def _list_combinations(components: list[FittedComponent]) -> dict[str, list[FittedComponent]]:
    """Return each pair of an image and a text component, and the set of all, by row title."""
    image_components = [
        fitted for fitted in components if InputKind.TEXT not in fitted.component.required_inputs
    ]
    text_components = [
        fitted for fitted in components if fitted.component.required_inputs == InputKind.TEXT
    ]
    combinations = {
        f"{image.name} + {text.name}": [image, text]
        for image, text in product(image_components, text_components)
    }
    if len(components) > 2 or not combinations:
        combinations["all together"] = components
    return combinations


def _fit_and_predict(
    split: Split, component_names: Sequence[str], context: TrainingContext
) -> tuple[list[FittedComponent], dict[str, FloatArray]]:
    """Return the fitted components, and their probabilities on the test set by name."""
    pipeline = TrainingPipeline(split.training_set, "+".join(component_names), context)
    components = pipeline.fit_components()
    context.on_progress(Progress("Testing"))
    test_probabilities = {
        fitted.name: fitted.component.predict(split.test_documents) for fitted in components
    }
    return components, test_probabilities


def _add_progress_prefix(context: TrainingContext, prefix: str) -> TrainingContext:
    def forward_progress(progress: Progress) -> None:
        context.on_progress(replace(progress, step=prefix + progress.step))

    return replace(context, on_progress=forward_progress)


def _describe_split(split: Split) -> str:
    validation_count = len(split.training_set.holdout_rows)
    train_count = len(split.training_set.labels) - validation_count
    return (
        f"{len(split.training_set.types)} types; {train_count:,} documents to train on, "
        f"{validation_count:,} to validate and {len(split.test_documents):,} to test."
    )
