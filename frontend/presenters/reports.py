"""Builds the tables and charts of the model page from the reports of model versions."""

import math
from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _

from archive.models import ModelVersion
from frontend.presenters.charts import Chart, build_line_chart

SHADE_COUNT = 5
# Further labeling is reported as of little use if twice the labels gain less accuracy than this.
MIN_ACCURACY_GAIN = 0.01
PROJECTED_POINT_COUNT = 2


def build_type_rows(version: ModelVersion) -> list[dict[str, Any]]:
    """Return each type's metrics and its row of the confusion matrix, sorted by type name."""
    names_by_uuid = version.collection.get_type_names()
    names = [names_by_uuid[type_uuid] for type_uuid in version.types]
    order = sorted(range(len(names)), key=lambda index: names[index].casefold())
    rows = []
    for true_index in order:
        counts = version.report["confusion"][true_index]
        total = sum(counts) or 1
        cells = [
            {
                "count": counts[predicted_index],
                "is_correct": predicted_index == true_index,
                "predicted_name": names[predicted_index],
                "type_uuid": version.types[predicted_index],
                "shade": math.ceil(counts[predicted_index] * SHADE_COUNT / total),
            }
            for predicted_index in order
        ]
        rows.append(
            {
                **version.report["types"][true_index],
                "name": names[true_index],
                "type_uuid": version.types[true_index],
                "cells": cells,
            }
        )
    return rows


def compare_components(versions: Sequence[ModelVersion]) -> list[tuple[str, list[float | None]]]:
    """Return each component's name and its own accuracy in each version, or None if absent."""
    accuracies_by_version = [version.report["components"] for version in versions]
    names = dict.fromkeys(name for accuracies in accuracies_by_version for name in accuracies)
    return [
        (name, [accuracies.get(name) for accuracies in accuracies_by_version]) for name in names
    ]


def build_training_charts(version: ModelVersion) -> list[Chart]:
    """Plot the loss and the accuracy by epoch for each network of `version`."""
    charts = []
    for name, curve in version.curves.items():
        if not curve:
            continue
        losses, accuracies = zip(*curve, strict=True)
        x_labels = [""] * (len(curve) - 1) + [f"epoch {len(curve)}"]
        loss_title = f"{name}: loss {losses[-1]:.2f}"
        accuracy_title = f"{name}: accuracy {accuracies[-1]:.0%}"
        max_loss = max(losses) or 1
        charts += [
            build_line_chart(loss_title, x_labels, losses, y_range=(0, max_loss), y_format=".1f"),
            build_line_chart(accuracy_title, x_labels, accuracies, y_range=(0, 1), y_format=".0%"),
        ]
    return charts


def summarize_learning_curve(version: ModelVersion) -> dict[str, Any] | None:
    """Return the learning curve's chart, and the accuracy now and with twice the labels.

    Return None if `version` was imported or has no learning curve.
    """
    if version.imported or not (points := version.report.get("outlook")):
        return None
    label_counts, accuracies = zip(*points, strict=True)
    y_min = min(0.8, math.floor(min(accuracies) * 10) / 10)
    chart = build_line_chart(
        _("Accuracy by number of labels"),
        [f"{count:,}" for count in label_counts],
        accuracies,
        y_range=(y_min, 1),
        y_format=".0%",
        projected_count=PROJECTED_POINT_COUNT,
    )
    current_index = len(points) - PROJECTED_POINT_COUNT - 1
    accuracy, projected_accuracy = accuracies[current_index : current_index + 2]
    return {
        "chart": chart,
        "label_count": label_counts[current_index],
        "accuracy": accuracy,
        "projected_accuracy": projected_accuracy,
        "has_plateaued": projected_accuracy - accuracy < MIN_ACCURACY_GAIN,
    }


def describe_inactive_version(version: ModelVersion | None) -> str:
    """Explain why a manually requested `version` is not in use. Otherwise return ""."""
    if not version or version.is_in_use or version.automatic:
        return ""
    if version.state == ModelVersion.State.ASKING:
        return _("This training would take long. Start it on the Model page.")
    if version.error_message:
        return version.error_message
    return _("{version} is not in use.").format(version=version) + f" {version.verdict}"
