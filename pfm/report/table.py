"""The table: every figure in the CSV, and the ones to read in Markdown, LaTeX and the page."""

import csv
import math
from decimal import Decimal
from pathlib import Path
from statistics import fmean
from typing import Any

from tabulate import tabulate

from pfm.report.results import MEASURES, Outcome, Results
from pfm.report.statistics import interval, ties
from pfm.settings.experiment import MANY_COPIES, distance_title

Row = dict[str, Any]

MARKDOWN_ESCAPES = str.maketrans({mark: f"\\{mark}" for mark in "\\|*_`<[$&~"})
LATEX_SYMBOLS = str.maketrans({"±": r"$\pm$", "–": "--", "∞": r"$\infty$", "×": r"$\times$", "√": r"$\surd$"})
PUBLISHED = {"published_fid": "published FID", "published_ms_per_image": "published ms per image"}
COUNTS = ("reference_split", "sample_count", "reference_count", "floor_count")
ROUNDING_ERROR = 1e-6


def measured_row(outcome: Outcome) -> Row:
    row = {
        "variant": outcome.name,
        "degree": outcome.settings["degree"],
        "status": "failed" if outcome.failure else "ok",
        "data": outcome.settings["data"]["source"],
    }
    row |= {f"published_{name}": value for name, value in outcome.settings["published"].items() if value}
    if outcome.failure:
        return row | {"note": outcome.failure}
    row |= outcome.timing.get("default", {})
    for features, score in outcome.runs[0].scores.items():
        row |= {f"{features}_{measure}": outcome.mean_score(features, measure) for measure in MEASURES}
        row |= {f"{features}_interval": interval(outcome.scores(features)), f"{features}_floor": score["floor"]}
        if "accuracy" in score:
            row[f"{features}_accuracy"] = score["accuracy"]
    row |= {name: fmean(run.inspection[name] for run in outcome.runs) for name in outcome.runs[0].inspection}
    seconds = fmean(sum(history[-1]["seconds"] for history in run.histories.values()) for run in outcome.runs)
    counts = {key: score[key] for key in COUNTS}
    return row | counts | {"seeds": len(outcome.runs), "train_seconds": seconds, "note": score["note"]}


def figure(value: float | None) -> str:
    """Three significant digits, without an exponent."""
    if value is None:
        return ""
    if math.isinf(value):
        return "∞"
    if abs(value) < ROUNDING_ERROR:
        return "0"
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{Decimal(f'{value:.2e}'):f}"


def readable_rows(results: Results) -> list[Row]:
    rows, measured = [], [measured_row(outcome) for outcome in results.outcomes]
    published = {key: title for key, title in PUBLISHED.items() if any(key in row for row in measured)}
    for row in measured:
        shown = {"variant": row["variant"], "degree": row["degree"]}
        if len(results.data) > 1:
            shown["data"] = row["data"]
        for features in results.features:
            margin = row.get(f"{features}_interval")
            distance = figure(row.get(f"{features}_distance")) + (f" ± {figure(margin)}" if margin else "")
            shown[distance_title(features)] = distance if row["status"] == "ok" else "failed"
            shown[f"{features} floor"] = figure(row.get(f"{features}_floor"))
            shown[f"{features} KID"] = figure(row.get(f"{features}_kid"))
        ms, low, high = (figure(row.get(key)) for key in ("ms_per_image", "ms_low", "ms_high"))
        shown["ms per image"] = f"{ms} ({low}–{high})" if ms else ""
        shown["evaluations"] = row.get("evaluations", "")
        shown["training, s"] = f"{row['train_seconds']:,.0f}" if "train_seconds" in row else ""
        shown["Eq. 6"] = figure(row.get("divergence"))
        rows.append(shown | {title: f"{row[key]:.2f}" if key in row else "" for key, title in published.items()})
    return rows


def variety_rows(results: Results) -> list[Row]:
    titles = {
        f"{name}_{measure}": f"{name} {measure}" for name in results.features for measure in ("precision", "recall")
    }
    return [
        {"variant": row["variant"]}
        | {title: figure(row.get(key)) for key, title in (titles | {"nearest_ratio": "nearest image, ratio"}).items()}
        | {"copies": f"{row['copies']:.1%}" if "copies" in row else ""}
        for row in map(measured_row, results.succeeded)
    ]


def with_figures(rows: list[Row]) -> list[Row]:
    return [
        {key: figure(cell) if isinstance(cell, float | None) else cell for key, cell in row.items()} for row in rows
    ]


def footnotes(results: Results) -> list[str]:
    """How the figures were measured, and what failed."""
    notes = []
    for row in map(measured_row, results.succeeded):
        notes.append(
            f"{row['data']}: {row['sample_count']:,} samples against {row['reference_count']:,} real images "
            f"({row['reference_split']} split). The floor is what {row['floor_count']:,} other real images score. "
            f"Lower is better. {row['note']}".strip()
        )
        if accuracy := row.get("classifier_accuracy"):
            notes.append(f"The classifier of {row['data']} is {accuracy:.1%} accurate on held-out images.")
        if row.get("copies", 0) > MANY_COPIES:
            notes.append(f"{row['copies']:.0%} of the samples of {row['variant']} copy a training image.")
        if row.keys() & PUBLISHED:
            notes.append("Published figures come from other hardware, and only FID can be set beside their FID.")
        if row["seeds"] > 1:
            notes.append(f"Scores are means over {row['seeds']} training seeds, ± their 95% interval.")
        if "device" in row:
            notes.append(
                f"Sampling times are medians (quartiles) on {row['device']}. Training times add up a variant's jobs."
            )
    for features in results.features:
        if tied := [f"{a.name} and {b.name}" for a, b in ties(results, features)]:
            notes.append(f"By {distance_title(features)}, these cannot be told apart (Welch, 95%): {'; '.join(tied)}.")
    failures = [f"{outcome.name} failed. {outcome.failure}" for outcome in results.outcomes if outcome.failure]
    return list(dict.fromkeys(notes)) + failures


def markdown_table(rows: list[Row]) -> str:
    escaped = [{title: str(cell).translate(MARKDOWN_ESCAPES) for title, cell in row.items()} for row in rows]
    return tabulate(escaped, "keys", "github", disable_numparse=True)


def _not_a_formula(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@")) else cell


def write_tables(results: Results, folder: Path) -> None:
    rows = [measured_row(outcome) for outcome in results.outcomes]
    _write_csv(folder / "table.csv", rows)
    _write_readable(folder / "table", readable_rows(results), footnotes(results))
    if results.complexity:
        _write_csv(folder / "complexity.csv", results.complexity["rows"])
        _write_readable(folder / "complexity", with_figures(results.complexity["rows"]), [complexity_note(results)])


def complexity_note(results: Results) -> str:
    side, device = results.complexity["side"], results.complexity["device"]
    return f"The whole sampler on {side}×{side} images in k row strips, at equal steps, untrained, on {device}."


def _write_csv(file: Path, rows: list[Row]) -> None:
    widest_first = sorted(rows, key=len, reverse=True)
    columns = dict.fromkeys([*(key for row in widest_first for key in row), "ms_per_image"])
    with file.open("w", newline="", encoding="utf-8") as opened:
        writer = csv.DictWriter(opened, list(columns))
        writer.writeheader()
        writer.writerows({key: _not_a_formula(cell) for key, cell in row.items()} for row in rows)


def _write_readable(stem: Path, rows: list[Row], notes: list[str]) -> None:
    bullets = "".join(f"- {note.translate(MARKDOWN_ESCAPES)}\n" for note in notes)
    stem.with_suffix(".md").write_text(f"{markdown_table(rows)}\n\n{bullets}", "utf-8")
    latex = tabulate(rows, "keys", "latex", disable_numparse=True).translate(LATEX_SYMBOLS)
    comments = "".join(f"% {line}\n" for note in notes for line in note.splitlines())
    stem.with_suffix(".tex").write_text(f"{comments}{latex}\n", "utf-8")
