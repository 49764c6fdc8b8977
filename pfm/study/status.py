"""The state of each job of an experiment."""

from datetime import timedelta
from typing import Any

from pfm.history import read_history
from pfm.study.changes import reasons_to_run
from pfm.study.plan import Plan
from pfm.study.store import Store


def job_states(plan: Plan) -> list[dict[str, Any]]:
    store = Store(plan.storage)
    reasons = reasons_to_run(plan, store)
    rows = []
    for job in plan.jobs.values():
        history, why = read_history(store.latest(job.id)), reasons.get(job.id)
        if why is None:
            state = "done"
        elif store.is_locked(job.id):
            state, why = "running", None
        elif failure := store.failure(job.id):
            state, why = "failed", failure
        elif history and not store.folder(job.id).exists():
            state, why = "interrupted", "resumes from its checkpoint"
        else:
            state = "waiting"
        row = {"job": job.label, "state": state, "step": None, "time_left": None}
        if history:
            step, steps, seconds = (history[-1][key] for key in ("step", "steps", "seconds"))
            row["step"] = f"{step}/{steps}"
            row["time_left"] = str(timedelta(seconds=round(seconds / step * (steps - step)))) if step < steps else None
        rows.append(row | {"log": str(store.log(job.id)) if store.log(job.id).exists() else None, "why": why})
    return rows
