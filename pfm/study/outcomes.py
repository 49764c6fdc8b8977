"""What an experiment's jobs left in the store, gathered for the report."""

from pfm.files import read_json
from pfm.history import read_history
from pfm.report.results import Outcome, Results, RunResult
from pfm.study.plan import Plan, Run
from pfm.study.store import Store

DATA = "data.npz"
MODEL = "model.safetensors"
SAMPLES = "samples.npz"
RESULT = "result.json"
ARRAYS = "arrays.npz"


def gather(plan: Plan, store: Store) -> Results:
    timing = read_result(store, plan.timing.id)
    outcomes: dict[str, Outcome] = {}
    for run in plan.runs:
        outcome = outcomes.setdefault(run.variant, Outcome(run.variant, run.settings, timing.get(run.variant, {})))
        if unfinished := [id for id in run.jobs if not store.finished(id)]:
            outcome.failure = outcome.failure or store.failure(unfinished[0]) or "A job did not finish."
        else:
            outcome.runs.append(_run_result(run, store))
    data = {run.settings["data"]["source"]: store.folder(run.data) / DATA for run in plan.runs}
    complexity = next((read_result(store, job.id) for job in plan.of_kind("complexity")), {})
    return Results(plan.experiment, plan.description, list(outcomes.values()), data, complexity)


def _run_result(run: Run, store: Store) -> RunResult:
    return RunResult(
        seed=run.seed,
        samples=store.folder(run.samples) / SAMPLES,
        histories={stage: read_history(store.folder(id)) for stage, id in run.training.items()},
        scores={features: read_result(store, id) for features, id in run.scores.items()},
        frontiers={features: read_result(store, id) for features, id in run.frontiers.items()},
        inspection=read_result(store, run.inspection),
        arrays=store.folder(run.inspection) / ARRAYS,
        snapshots=read_result(store, run.snapshots) if run.snapshots else {},
    )


def read_result(store: Store, id: str) -> dict:
    return read_json(store.folder(id) / RESULT) if store.finished(id) else {}
