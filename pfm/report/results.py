"""An experiment's results, as the report reads them."""

from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

from pfm.history import Point


@dataclass(frozen=True)
class RunResult:
    seed: int
    samples: Path
    histories: dict[str, list[Point]]  # by stage
    scores: dict[str, dict[str, Any]]  # by features
    frontiers: dict[str, dict[str, float]]  # distances, by features and step count


@dataclass
class Outcome:
    """A variant, with a run for each training seed."""

    name: str
    settings: dict[str, Any]
    timing: dict[str, dict[str, Any]]  # by step count, and for the model's `default`
    runs: list[RunResult] = field(default_factory=list)
    failure: str | None = None

    def mean_score(self, features: str, measure: str = "distance") -> float:
        return fmean(run.scores[features][measure] for run in self.runs)


@dataclass(frozen=True)
class Results:
    experiment: str
    description: str
    outcomes: list[Outcome]
    data: dict[str, Path]

    @property
    def succeeded(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if not outcome.failure]

    @property
    def features(self) -> list[str]:
        return list(
            dict.fromkeys(name for outcome in self.outcomes for name in outcome.settings["scoring"]["features"])
        )
