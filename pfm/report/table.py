"""The table: every figure in the CSV, and the ones to read in Markdown, LaTeX and the page."""

import csv
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from tabulate import tabulate

from pfm.report.results import Outcome, Results
from pfm.settings.experiment import distance_title

Row = dict[str, Any]

MARKDOWN_ESCAPES = str.maketrans({mark: f"\\{mark}" for mark in "\\|*_`<[$&~"})
COUNTS = ("reference_split", "sample_count", "reference_count", "floor_count")


def measured_row(outcome: Outcome) -> Row:
    row = {
        "variant": outcome.name,
        "degree": outcome.settings["degree"],
        "status": "failed" if outcome.failure else "ok",
        "data": outcome.settings["data"]["source"],
    }
    if outcome.failure:
        return row | {"note": outcome.failure}
    row |= outcome.timing.get("default", {})
    for features, score in outcome.runs[0].scores.items():
        row |= {
            f"{features}_distance": outcome.mean_score(features),
            f"{features}_interval": _interval([run.scores[features]["distance"] for run in outcome.runs]),
            f"{features}_kid": outcome.mean_score(features, "kid"),
            f"{features}_floor": score["floor"],
        }
        if "accuracy" in score:
            row[f"{features}_accuracy"] = score["accuracy"]
    seconds = fmean(sum(history[-1]["seconds"] for history in run.histories.values()) for run in outcome.runs)
    counts = {key: score[key] for key in COUNTS}
    return row | counts | {"seeds": len(outcome.runs), "train_seconds": seconds, "note": score["note"]}


def _interval(values: list[float]) -> float | None:
    """Half the width of the 95% Student interval of the mean."""
    if len(values) < 2:
        return None
    from scipy.special import stdtrit

    return float(stdtrit(len(values) - 1, 0.975)) * stdev(values) / len(values) ** 0.5


def figure(value: float | None) -> str:
    """Three significant digits, without an exponent."""
    if value is None:
        return ""
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:#.3g}" if abs(value) >= 1e-4 else "0"


def readable_rows(results: Results) -> list[Row]:
    rows = []
    for row in map(measured_row, results.outcomes):
        shown = {"variant": row["variant"], "degree": row["degree"]}
        if len(results.data) > 1:
            shown["data"] = row["data"]
        for features in results.features:
            interval = row.get(f"{features}_interval")
            distance = figure(row.get(f"{features}_distance")) + (f" ± {figure(interval)}" if interval else "")
            shown[distance_title(features)] = distance if row["status"] == "ok" else "failed"
            shown[f"{features} floor"] = figure(row.get(f"{features}_floor"))
            shown[f"{features} KID"] = figure(row.get(f"{features}_kid"))
        ms, low, high = (figure(row.get(key)) for key in ("ms_per_image", "ms_low", "ms_high"))
        shown["ms per image"] = f"{ms} ({low}–{high})" if ms else ""
        shown["evaluations"] = row.get("evaluations", "")
        shown["training, s"] = f"{row['train_seconds']:,.0f}" if "train_seconds" in row else ""
        rows.append(shown)
    return rows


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
        if row["seeds"] > 1:
            notes.append(f"Scores are means over {row['seeds']} training seeds, ± their 95% interval.")
        if "device" in row:
            notes.append(
                f"Sampling times are medians (quartiles) on {row['device']}. Training times add up a variant's jobs."
            )
    failures = [f"{outcome.name} failed. {outcome.failure}" for outcome in results.outcomes if outcome.failure]
    return list(dict.fromkeys(notes)) + failures


def markdown_table(rows: list[Row]) -> str:
    escaped = [{title: str(cell).translate(MARKDOWN_ESCAPES) for title, cell in row.items()} for row in rows]
    return tabulate(escaped, "keys", "github", disable_numparse=True)


def _not_a_formula(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@")) else cell


def write_tables(results: Results, folder: Path) -> None:
    rows = [measured_row(outcome) for outcome in results.outcomes]
    widest_first = sorted(rows, key=len, reverse=True)
    columns = dict.fromkeys([*(key for row in widest_first for key in row), "ms_per_image"])
    with (folder / "table.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(columns))
        writer.writeheader()
        writer.writerows({key: _not_a_formula(cell) for key, cell in row.items()} for row in rows)
    readable, notes = readable_rows(results), footnotes(results)
    (folder / "table.md").write_text(
        markdown_table(readable) + "\n\n" + "".join(f"- {note.translate(MARKDOWN_ESCAPES)}\n" for note in notes),
        "utf-8",
    )
    latex = tabulate(readable, "keys", "latex", disable_numparse=True).replace("±", r"$\pm$").replace("–", "--")
    comments = "".join(f"% {line}\n" for note in notes for line in note.splitlines())
    (folder / "table.tex").write_text(f"{comments}{latex}\n", "utf-8")
