import math

import pytest

from pfm.report.frontier import Setting, frontier, speedups, time_to_reach
from pfm.report.results import Outcome, Results, RunResult

CURVE = [Setting(1, 100, "1"), Setting(2, 120, "2"), Setting(4, 25, "4")]


def test_the_frontier_drops_settings_that_a_faster_one_beats():
    assert frontier(CURVE) == [CURVE[0], CURVE[2]]


@pytest.mark.parametrize(("distance", "ms"), [(200, 1), (100, 1), (50, 2), (25, 4), (24, math.inf)])
def test_times_are_interpolated_and_never_extrapolated(distance, ms):
    assert time_to_reach(CURVE, distance) == pytest.approx(ms)


def outcome(name, degree, ms_per_step, default_steps):
    """Its distance is 100 / steps."""
    steps = {"1": 1, "8": 8, "default": default_steps}
    settings = {"degree": degree, "data": {}, "scoring": {"features": ["classifier"], "samples": 9, "split": None}}
    scores, frontiers = {"classifier": {"distance": 100 / default_steps}}, {"classifier": {"1": 100, "8": 12.5}}
    run = RunResult(0, None, {}, scores, frontiers, {}, None, {})
    return Outcome(name, settings, {key: {"ms_per_image": ms_per_step * n} for key, n in steps.items()}, [run])


def test_a_baseline_with_more_steps_than_it_needs_does_not_inflate_the_speedup():
    (speedup,) = speedups(Results("", "", [outcome("linear", 1, 3, 8), outcome("quartic", 4, 1, 2)], {}, {}))
    assert (speedup.distance, speedup.ratio) == pytest.approx((50, 3))
