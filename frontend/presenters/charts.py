"""Computes the SVG coordinates of line charts for `partials/chart.html`."""

from collections.abc import Sequence
from dataclasses import dataclass

# The plot area, in the units of the template's `viewBox`.
LEFT = 44
RIGHT = 350
TOP = 10
BOTTOM = 140


@dataclass(frozen=True)
class Chart:
    """A line chart. The points are `<polyline>` attributes, and a tick is (coordinate, label)."""

    title: str
    points: str
    projected_points: str
    last_point: tuple[str, str]
    x_ticks: list[tuple[str, str]]
    y_ticks: list[tuple[int, str]]


def build_line_chart(
    title: str,
    x_labels: Sequence[str],
    values: Sequence[float],
    *,
    y_range: tuple[float, float],
    y_format: str,
    projected_count: int = 0,
) -> Chart:
    """Plot `values` at equal steps, the last `projected_count` of them as a dashed line."""
    y_min, y_max = y_range
    x_step = (RIGHT - LEFT) / max(1, len(values) - 1)
    height = BOTTOM - TOP
    coordinates = []
    for index, value in enumerate(values):
        x = LEFT + index * x_step
        y = BOTTOM - (value - y_min) / (y_max - y_min) * height
        coordinates.append((f"{x:.1f}", f"{y:.1f}"))
    points = [",".join(pair) for pair in coordinates]
    measured_count = len(values) - projected_count
    return Chart(
        title=title,
        points=" ".join(points[:measured_count]),
        projected_points=" ".join(points[measured_count - 1 :]),
        last_point=coordinates[measured_count - 1],
        x_ticks=[(x, label) for (x, _), label in zip(coordinates, x_labels, strict=True) if label],
        y_ticks=[
            (
                round(BOTTOM - fraction * height),
                format(y_min + fraction * (y_max - y_min), y_format),
            )
            for fraction in (0, 0.5, 1)
        ],
    )
