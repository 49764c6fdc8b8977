"""results/EXPERIMENT: copies of the current table, report and models, under names that people type."""

import shutil
from pathlib import Path

from pfm.errors import PfmError
from pfm.files import atomic, read_json, write_json
from pfm.settings.experiment import Params
from pfm.study.outcomes import MODEL
from pfm.study.plan import Plan, make_plan
from pfm.study.store import RECORD, Store

RESULTS = Path("results")
MANIFEST = ".published.json"
OUTDATED = "outdated"


def results_folder(plan: Plan) -> Path:
    return RESULTS / plan.experiment


def published_files(plan: Plan, store: Store) -> dict[str, Path]:
    """From names in the results folder to the store's files."""
    report = store.folder(plan.report.id)
    files = {file.name: file for file in report.glob("*") if file.name != RECORD}
    for run in plan.runs:
        first = next(other for other in plan.runs if other.variant == run.variant)
        name = f"models/{run.variant}" if run is first else f"models/seed{run.seed}/{run.variant}"
        if store.finished(run.model):
            files[f"{name}.safetensors"] = store.folder(run.model) / MODEL
    return files


def is_current(plan: Plan, store: Store) -> bool:
    folder = results_folder(plan)
    if not store.finished(plan.report.id) or _manifest(folder).get("report") != plan.report.id:
        return False
    copies = ((folder / name, original) for name, original in published_files(plan, store).items())
    return all(copy.is_file() and copy.stat().st_size == original.stat().st_size for copy, original in copies)


def withdraw_outdated(plan: Plan, store: Store) -> None:
    """Moves earlier results aside, so that nobody takes them for this run's. Users' own files stay."""
    folder = results_folder(plan)
    if is_current(plan, store):
        return
    for name in _manifest(folder).get("files", ()):
        if (folder / name).is_file():
            (folder / OUTDATED / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).replace(folder / OUTDATED / name)
    (folder / MANIFEST).unlink(missing_ok=True)


def publish(plan: Plan) -> None:
    if make_plan(Params.read(), plan.experiment).report.id != plan.report.id:
        raise PfmError(
            "params.yaml, the data or the source changed during the run. All finished work is kept; run again."
        )
    folder, files = results_folder(plan), published_files(plan, Store(plan.storage))
    write_json(folder / MANIFEST, {"report": plan.report.id, "files": list(files)})
    for name, original in files.items():
        with atomic(folder / name) as scratch:
            shutil.copyfile(original, scratch)
    shutil.rmtree(folder / OUTDATED, ignore_errors=True)


def _manifest(folder: Path) -> dict:
    return read_json(folder / MANIFEST) if (folder / MANIFEST).exists() else {}
