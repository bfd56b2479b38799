"""The comparison of two models, and the stored form of a report."""

import pytest

from classifier.evaluation.metrics import Comparison, Report


@pytest.mark.parametrize(
    ("loss_count", "win_count", "expected"), [(12, 2, True), (4, 0, False), (20, 15, False)]
)
def test_comparison_flags_only_significant_drop(loss_count, win_count, expected):
    old_correct = [True] * loss_count + [False] * win_count + [True] * 100
    new_correct = [False] * loss_count + [True] * win_count + [True] * 100
    assert Comparison.from_outcomes(old_correct, new_correct).clearly_worse == expected


def test_report_stores_learning_curve_under_outlook_key():
    report = Report(2, 2, 1.0, 0.0, [], [], {}, learning_curve=[(2, 1.0)])
    stored = report.to_dict()
    assert stored["outlook"] == [(2, 1.0)]
    assert "learning_curve" not in stored
    assert Report.from_dict(stored) == report
