"""Measured figures, their targets, and the report that a benchmark prints."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    """A measured value with optional inclusive bounds. `unit` includes any leading space."""

    name: str
    value: float
    unit: str = ""
    at_least: float | None = None
    at_most: float | None = None

    @property
    def is_met(self) -> bool:
        """Whether `value` is within both bounds."""
        meets_minimum = self.at_least is None or self.value >= self.at_least
        meets_maximum = self.at_most is None or self.value <= self.at_most
        return meets_minimum and meets_maximum

    def __str__(self) -> str:
        text = f"{self.name} {round(self.value, 2):,g}{self.unit}"
        verdict = "" if self.is_met else ", MISSED"
        for relation, target in (("at least", self.at_least), ("at most", self.at_most)):
            if target is not None:
                text += f" (target: {relation} {round(target, 2):,g}{verdict})"
        return text


def compare_throughput(
    baseline_name: str, baseline_rate: float, pigeonhole_rate: float, target_speedup: float
) -> Iterator[Figure]:
    """Yield both rates in pages per second, and their ratio with its target."""
    yield Figure(baseline_name, baseline_rate, " pages/s")
    yield Figure("Pigeonhole", pigeonhole_rate, " pages/s")
    yield Figure("ratio", pigeonhole_rate / baseline_rate, at_least=target_speedup)


def report_figures(benchmark_name: str, figures: Iterable[Figure]) -> bool:
    """Print each figure as it arrives, then a summary line. Return whether all targets are met."""
    reported = []
    for figure in figures:
        print(figure, flush=True)
        reported.append(figure)
    print(f"\n{benchmark_name}: {'; '.join(map(str, reported))}")
    return all(figure.is_met for figure in reported)
