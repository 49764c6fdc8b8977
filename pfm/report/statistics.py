"""What several training seeds say about chance."""

from collections.abc import Iterator
from itertools import combinations
from statistics import stdev

from pfm.report.results import Outcome, Results

CONFIDENCE = 0.95
# With more variants than this, each is compared with the best alone.
MAX_ALL_PAIRS = 5


def interval(values: list[float]) -> float | None:
    """Half the width of the Student interval of the mean."""
    if len(values) < 2:
        return None
    from scipy.special import stdtrit

    return float(stdtrit(len(values) - 1, (1 + CONFIDENCE) / 2)) * stdev(values) / len(values) ** 0.5


def can_be_told_apart(a: list[float], b: list[float]) -> bool:
    """By Welch's test."""
    from scipy.stats import ttest_ind

    return bool(ttest_ind(a, b, equal_var=False).pvalue < 1 - CONFIDENCE)


def ties(results: Results, features: str) -> Iterator[tuple[Outcome, Outcome]]:
    repeated = [
        outcome for outcome in results.succeeded if len(outcome.runs) > 1 and features in outcome.runs[0].scores
    ]
    ranked = sorted(repeated, key=lambda outcome: outcome.mean_score(features))
    for a, b in combinations(ranked, 2):
        if len(ranked) > MAX_ALL_PAIRS and a is not ranked[0]:
            return
        if a.is_comparable_with(b) and not can_be_told_apart(a.scores(features), b.scores(features)):
            yield a, b
