"""A miniature study, and ways to run it."""

import csv
import subprocess
from pathlib import Path
from unittest.mock import patch

import yaml

from pfm.driver import Driver
from pfm.report.figures import FIGURES
from pfm.settings.experiment import Params
from pfm.settings.reading import merge
from pfm.study.changes import pending_jobs
from pfm.study.plan import make_plan
from pfm.study.publishing import publish
from pfm.study.running import run_job
from pfm.study.scaffold import create_study
from pfm.study.store import Store
from pfm.tracking.records import register

PARAMS = {
    "experiment": "mini",
    "defaults": {
        "data": {"source": "my digits.npz", "size": 8},
        "network": {"width": 16, "depth": 1, "context_width": 8, "shared": False},
        "training": {"steps": 10, "batch": 8},
        "distillation": {"length": 0},
        "sampling": {"steps": 2},
        "scoring": {"samples": 16},
    },
    "experiments": {"mini": {"variants": {"linear": {"degree": 1}, "quadratic": {"degree": 2}}}},
}


def create(digits):
    """In the current folder."""
    create_study(Path())
    digits.first(120).save(Path("my digits.npz"))
    Path("params.yaml").write_text(yaml.safe_dump(PARAMS))


def edit(changes):
    file = Path("params.yaml")
    file.write_text(yaml.safe_dump(merge(yaml.safe_load(file.read_text()), changes), sort_keys=False))


def set_variants(variants):
    edit({"experiments.mini.variants": None})
    edit({"experiments.mini.variants": variants})


def plan():
    return make_plan(Params.read())


def store():
    return Store(Params.read().storage_folder)


def pending(*kinds):
    """The labels of the jobs that a run would do."""
    current = plan()
    jobs = map(current.jobs.get, pending_jobs(current, store()))
    return sorted(job.label for job in jobs if not kinds or job.kind in kinds)


def run_here(before_each_job=lambda job: None, figures=()):
    """The driver's and the jobs' own code, without Snakemake and a process for each job."""
    wanted = {name: FIGURES[name] for name in figures}  # all would take most of the tests' time
    with patch.dict(FIGURES, wanted, clear=True), Driver(plan()) as driver:
        driver.clear_the_way()
        register(driver.plan)
        for job in driver.plan.jobs.values():
            before_each_job(job)
            run_job(driver.plan, job.id)
        publish(driver.plan)


def shell(*words, fails=False):
    run = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=280)
    assert bool(run.returncode) == fails, run.stdout
    assert "Traceback" not in run.stdout, run.stdout
    return run.stdout


def table():
    with Path("results/mini/table.csv").open(encoding="utf-8") as file:
        return {row["variant"]: row for row in csv.DictReader(file)}


def trained():
    """Each trained network's file, with the time at which it was written."""
    return {file: file.stat().st_mtime_ns for file in store().root.glob("train/*/model.safetensors")}
