import pytest

from pfm.report.results import Outcome, Results, RunResult
from pfm.report.statistics import interval, ties

SETTINGS = {"data": {}, "scoring": {"features": ["classifier"], "samples": 9, "split": None}}


def test_the_interval_is_students():
    assert interval([1, 2, 3]) == pytest.approx(4.3027 / 3**0.5, rel=1e-4)
    assert interval([1]) is None


def test_only_variants_within_their_scatter_are_tied():
    def outcome(name, *distances):
        runs = [RunResult(0, None, {}, {"classifier": {"distance": d}}, {}, {}, None, {}) for d in distances]
        return Outcome(name, SETTINGS, {}, runs)

    results = Results("", "", [outcome("b", 11, 12, 13), outcome("a", 10, 11, 12), outcome("c", 20, 21, 22)], {}, {})
    assert [(a.name, b.name) for a, b in ties(results, "classifier")] == [("a", "b")]
