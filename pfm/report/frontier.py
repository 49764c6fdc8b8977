"""Quality against time, and the speedup at equal quality that is read off it."""

import math
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from pfm.report.results import Outcome, Results


@dataclass(frozen=True, order=True)
class Setting:
    ms_per_image: float
    distance: float
    steps: str


@dataclass(frozen=True)
class Speedup:
    variant: str
    baseline: str
    features: str
    distance: float
    variant_ms: float
    baseline_ms: float

    @property
    def ratio(self) -> float:
        return self.baseline_ms / self.variant_ms


def curve(outcome: Outcome, features: str) -> list[Setting]:
    """Every step count that was both timed and scored, fastest first, as the mean over seeds."""
    first = outcome.runs[0]
    distances = {
        steps: fmean(run.frontiers[features][steps] for run in outcome.runs)
        for steps in first.frontiers.get(features, ())
    }
    if features in first.scores:
        distances["default"] = outcome.mean_score(features)
    timed = outcome.timing.keys() & distances.keys()
    return sorted(Setting(outcome.timing[steps]["ms_per_image"], distances[steps], steps) for steps in timed)


def frontier(settings: list[Setting]) -> list[Setting]:
    """The settings that no faster one beats."""
    best: list[Setting] = []
    for setting in sorted(settings):
        if not best or setting.distance < best[-1].distance:
            best.append(setting)
    return best


def time_to_reach(settings: list[Setting], distance: float) -> float:
    """Straight between neighbours on logarithmic axes, and never beyond what was measured."""
    best = frontier(settings)
    for worse, better in pairwise(best):
        if better.distance <= distance < worse.distance:
            share = math.log(worse.distance / distance) / math.log(worse.distance / better.distance)
            return worse.ms_per_image * (better.ms_per_image / worse.ms_per_image) ** share
    return best[0].ms_per_image if best[0].distance <= distance else math.inf


def speedups(results: Results) -> list[Speedup]:
    """Each variant against the first linear one on its data, at the worse of their default settings' distances."""
    found = []
    for outcome in results.succeeded:
        linear = (o for o in results.succeeded if o.settings["degree"] == 1 and o.is_comparable_with(outcome))
        if (baseline := next(linear, outcome)) is outcome or not (outcome.timing and baseline.timing):
            continue
        for features in [name for name in outcome.runs[0].scores if name in outcome.runs[0].frontiers]:
            distance = max(outcome.mean_score(features), baseline.mean_score(features))
            times = (time_to_reach(curve(side, features), distance) for side in (outcome, baseline))
            found.append(Speedup(outcome.name, baseline.name, features, distance, *times))
    return found
