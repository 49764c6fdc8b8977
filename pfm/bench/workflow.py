"""Snakemake and DVC beside the sum of the jobs that they run."""

import tempfile
from contextlib import chdir
from pathlib import Path
from typing import Any

import yaml

from pfm.bench.cases import Case
from pfm.bench.commands import run_python
from pfm.settings.experiment import Params
from pfm.study.scaffold import create_study
from pfm.study.store import Store


def time_workflow(case: Case | None) -> dict[str, Any]:
    """Of `quick`, or of an experiment on `case`. Jobs run one at a time, so that their times add up."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        create_study(Path())
        if case:
            _set_experiment(case)

        def seconds(*words: object) -> float:
            return run_python("-m", *words, PFM_CACHE=folder, MLFLOW_TRACKING_URI="").seconds

        planning, whole = seconds("snakemake", "--dry-run", "--quiet"), seconds("snakemake", "--cores", 1, "--quiet")
        store = Store(Params.read().storage_folder)
        jobs = sum(store.record(id)["seconds"] for id in store.ids())
        return {
            "experiment": str(case or "quick"),
            "its jobs, s": jobs,
            "snakemake, s": whole,
            "over, %": (whole / jobs - 1) * 100,
            "snakemake -n, s": planning,
            "pfm status, s": seconds("pfm", "status"),
            "then dvc repro, s": seconds("dvc", "repro", "--quiet"),
        }


def _set_experiment(case: Case) -> None:
    case.data().save(Path("data.npz"))
    experiment = {
        "data": {"source": "data.npz", "size": case.side},
        "training": {"steps": case.steps},
        "scoring": {"samples": case.images},
        "variants": {"pfm": {"degree": case.degree}},
    }
    Path("params.yaml").write_text(
        yaml.safe_dump({"experiment": "case", "defaults": {}, "experiments": {"case": experiment}})
    )
