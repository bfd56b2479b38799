"""Tests of the audit statistics."""

from functools import cache

import numpy as np
import pytest

from classifier.evaluation.audit import AuditRound, Outcome

TOLERANCE = 0.05


@cache
def evaluate_sample(audit_round, error_count, sample_size):
    bound = audit_round.compute_upper_bound(error_count, sample_size)
    return bound, audit_round.decide_outcome(error_count, sample_size)


@cache
def compute_sample_size(audit_round, previous_size):
    return audit_round.compute_sample_size(previous_size)


def simulate_audits(rng, population, error_count):
    """Return the lowest bound from a series of audits.

    An inconclusive sample is always enlarged. After a failure, retraining accepts a new set with
    as many errors, which is audited again.
    """
    bounds = []
    outcome = None
    while len(bounds) < 5 and outcome != Outcome.MET:
        is_error = rng.permutation(population) < error_count
        sample_size = 0
        outcome = Outcome.NOT_SHOWN
        while outcome == Outcome.NOT_SHOWN:
            audit_round = AuditRound(population, TOLERANCE, len(bounds) + 1)
            sample_size = compute_sample_size(audit_round, sample_size)
            sample_errors = int(is_error[:sample_size].sum())
            bound, outcome = evaluate_sample(audit_round, sample_errors, sample_size)
            bounds.append(bound)
    return min(bounds)


def test_upper_bound_matches_clopper_pearson_for_large_population():
    bound = AuditRound(10**7, TOLERANCE).compute_upper_bound(0, 60)
    assert bound == pytest.approx(1 - 0.035 ** (1 / 60), abs=1e-5)


def test_first_sample_tolerates_one_error():
    audit_round = AuditRound(10**7, TOLERANCE)
    assert audit_round.compute_sample_size() == 102
    outcomes = [audit_round.decide_outcome(error_count, 102) for error_count in (1, 2, 5, 6)]
    assert outcomes == ["met", "not shown", "not shown", "failed"]


def test_alphas_sum_to_five_percent():
    total = sum(AuditRound(100, TOLERANCE, number).alpha for number in range(1, 5000))
    assert 0.0499 < total <= 0.05


def test_sample_covers_small_population():
    assert [AuditRound(size, TOLERANCE).compute_sample_size() for size in (1, 12)] == [1, 12]
    assert AuditRound(12, TOLERANCE).compute_upper_bound(1, 12) == 1 / 12


@pytest.mark.parametrize("population", [400, 5000])
@pytest.mark.parametrize("error_rate", [0.03, 0.0525, 0.08, 0.15])
def test_bounds_hold_jointly_across_rounds(population, error_rate):
    rng = np.random.default_rng(0)
    error_count = round(error_rate * population)
    bounds = np.array([simulate_audits(rng, population, error_count) for _ in range(2000)])
    assert np.mean(bounds < error_count / population) <= 0.05
