"""Audit statistics: exact hypergeometric bounds for a sample drawn without replacement.

A batch may be sampled repeatedly, and each round is another chance of a false bound. So the rounds
share one significance level (alpha spending), and all bounds hold together with 95% confidence.
"""

from bisect import bisect_left
from dataclasses import dataclass
from enum import StrEnum

lazy from scipy.stats import hypergeom

TOTAL_ALPHA = 0.05
FIRST_ROUND_ALPHA_FRACTION = 0.7
SAMPLE_GROWTH_FACTOR = 3


class Outcome(StrEnum):
    """The result of an audit round. `NOT_SHOWN` is inconclusive: a larger sample may decide."""

    MET = "met"
    NOT_SHOWN = "not shown"
    FAILED = "failed"


@dataclass(frozen=True)
class AuditRound:
    """One test of whether the error rate among `population` documents is within `tolerance`."""

    population: int
    tolerance: float
    """A fraction from 0 to 1."""
    number: int = 1
    """Counts the rounds on the batch since it last met its tolerance, starting at 1."""

    @property
    def alpha(self) -> float:
        """This round's significance level. The levels of all rounds sum to `TOTAL_ALPHA`."""
        if self.number == 1:
            return TOTAL_ALPHA * FIRST_ROUND_ALPHA_FRACTION
        fraction = (1 - FIRST_ROUND_ALPHA_FRACTION) / max(1, self.number * (self.number - 1))
        return TOTAL_ALPHA * fraction

    def compute_sample_size(self, previous_size: int = 0) -> int:
        """Return the smallest total sample that meets the tolerance despite one error.

        It is at least `SAMPLE_GROWTH_FACTOR * previous_size`, and at most the population.
        """
        sizes = range(2, self.population + 1)
        min_size = sizes.start + bisect_left(
            sizes, True, key=lambda size: self.compute_upper_bound(1, size) <= self.tolerance
        )
        return min(self.population, max(min_size, SAMPLE_GROWTH_FACTOR * previous_size))

    def compute_upper_bound(self, error_count: int, sample_size: int) -> float:
        """Return the exact upper bound on the population's error rate, at level `1 - alpha`."""

        def is_rejected(total_errors: int) -> bool:
            p_value = hypergeom.cdf(error_count, self.population, total_errors, sample_size)
            return bool(p_value <= self.alpha)

        totals = range(error_count, self.population - sample_size + error_count + 1)
        return totals[bisect_left(totals, True, key=is_rejected) - 1] / self.population

    def decide_outcome(self, error_count: int, sample_size: int) -> Outcome:
        """Return `MET` if the bound is within the tolerance, `FAILED` if the sample exceeds it."""
        if self.compute_upper_bound(error_count, sample_size) <= self.tolerance:
            return Outcome.MET
        return Outcome.FAILED if error_count > self.tolerance * sample_size else Outcome.NOT_SHOWN
