"""Finding the work that no experiment in params.yaml needs any more."""

import shutil
from collections.abc import Iterable

from pfm.settings.experiment import Params
from pfm.study.changes import earlier_versions
from pfm.study.plan import make_plan
from pfm.study.store import Store


def unused_jobs(params: Params, store: Store) -> list[str]:
    """Models of older source stay until `pfm keep` or `pfm retrain` has decided their fate."""
    needed: set[str] = set()
    for name in params.experiments:
        plan = make_plan(params, name)
        needed |= plan.jobs.keys() | earlier_versions(plan, store).values()
    return [id for id in store.ids() if id not in needed and not store.is_locked(id)]


def megabytes(store: Store, id: str) -> float:
    return sum(file.stat().st_size for file in store.latest(id).rglob("*")) / 1e6


def describe_job(store: Store, id: str) -> str:
    label = store.record(id)["label"] if store.finished(id) else "unfinished"
    return f"{megabytes(store, id):8.1f} MB  {store.latest(id)}  ({label})"


def delete_jobs(store: Store, ids: Iterable[str]) -> None:
    for id in ids:
        store.discard(id)
        shutil.rmtree(store.workspace(id), ignore_errors=True)
        store.log(id).unlink(missing_ok=True)
