"""An experiment's results, as the report reads them."""

from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

from pfm.history import Point

MEASURES = ("distance", "kid", "precision", "recall")
# A large search is pictured by its best variants.
MAX_PICTURED = 16


@dataclass(frozen=True)
class RunResult:
    seed: int
    samples: Path
    histories: dict[str, list[Point]]  # by stage
    scores: dict[str, dict[str, Any]]  # by features
    frontiers: dict[str, dict[str, float]]  # distances, by features and step count
    inspection: dict[str, float]  # Equation 6, and the check on copying
    arrays: Path  # images along ψ, and each sample's nearest training image
    snapshots: dict[str, list[list[float]]]  # training seconds and distances, by features


@dataclass
class Outcome:
    """A variant, with a run for each training seed."""

    name: str
    settings: dict[str, Any]
    timing: dict[str, dict[str, Any]]  # by step count, and for the model's `default`
    runs: list[RunResult] = field(default_factory=list)
    failure: str | None = None

    def scores(self, features: str, measure: str = "distance") -> list[float]:
        return [run.scores[features][measure] for run in self.runs]

    def mean_score(self, features: str, measure: str = "distance") -> float:
        return fmean(self.scores(features, measure))

    def is_comparable_with(self, other: Outcome) -> bool:
        ours, theirs = self.settings["scoring"], other.settings["scoring"]
        same_scoring = all(ours[key] == theirs[key] for key in ("features", "samples", "split"))
        return same_scoring and self.settings["data"] == other.settings["data"]


@dataclass(frozen=True)
class Results:
    experiment: str
    description: str
    outcomes: list[Outcome]
    data: dict[str, Path]
    complexity: dict[str, Any]  # Table 1, if it was asked for

    @property
    def succeeded(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if not outcome.failure]

    @property
    def pictured(self) -> list[Outcome]:
        ranked = sorted(self.succeeded, key=lambda outcome: outcome.mean_score(next(iter(outcome.runs[0].scores))))
        best = {outcome.name for outcome in ranked[:MAX_PICTURED]}
        return [outcome for outcome in self.succeeded if outcome.name in best]

    @property
    def features(self) -> list[str]:
        return list(
            dict.fromkeys(name for outcome in self.outcomes for name in outcome.settings["scoring"]["features"])
        )
