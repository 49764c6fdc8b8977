"""versioned/: the one folder that DVC manages. It holds copies, so nothing that DVC deletes is lost."""

import csv
import shutil
from collections.abc import Iterable
from pathlib import Path

from pfm.files import copy_tree, write_json
from pfm.report.frontier import curve
from pfm.report.table import measured_row
from pfm.study.outcomes import gather
from pfm.study.plan import Plan
from pfm.study.publishing import published_files
from pfm.study.store import Store

VERSIONED = Path("versioned")
COPIES = Store(VERSIONED / "artifacts")


def adopt(store: Store) -> None:
    """Takes in whatever `dvc pull` or `dvc checkout` brought."""
    _copy_missing(COPIES.ids(), COPIES, store)


def export(plan: Plan) -> None:
    store = Store(plan.storage)
    for id in set(COPIES.ids()) - plan.jobs.keys():
        COPIES.discard(id)
    _copy_missing(plan.jobs, store, COPIES)
    shutil.rmtree(VERSIONED / "results", ignore_errors=True)
    for name, original in published_files(plan, store).items():
        (VERSIONED / "results" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(original, VERSIONED / "results" / name)

    results = gather(plan, store)
    metrics = {
        row["variant"]: {
            key: value for key, value in row.items() if key.endswith(("_distance", "_kid", "ms_per_image"))
        }
        for row in map(measured_row, results.succeeded)
    }
    write_json(VERSIONED / "metrics.json", metrics)
    losses = [
        (f"{outcome.name}, {stage}", point["step"], point["loss"])
        for outcome in results.succeeded
        for stage, history in outcome.runs[0].histories.items()
        for point in history
    ]
    _write_csv(VERSIONED / "losses.csv", [("curve", "step", "loss"), *losses])
    settings = [
        (f"{outcome.name}, {features}", setting.ms_per_image, setting.distance)
        for outcome in results.succeeded
        for features in results.features
        for setting in curve(outcome, features)
    ]
    _write_csv(VERSIONED / "frontier.csv", [("curve", "ms_per_image", "distance"), *settings])


def _copy_missing(ids: Iterable[str], source: Store, target: Store) -> None:
    for id in ids:
        if not target.finished(id) and source.finished(id):
            copy_tree(source.folder(id), target.folder(id))


def _write_csv(file: Path, rows: Iterable[Iterable[object]]) -> None:
    with file.open("w", newline="", encoding="utf-8") as opened:
        csv.writer(opened).writerows(rows)
