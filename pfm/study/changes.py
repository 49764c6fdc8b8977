"""What is left to do, why, and what happens to finished models when the source changes."""

from pfm.errors import PfmError
from pfm.files import copy_tree
from pfm.settings.reading import differences
from pfm.study.plan import TRAINING_KINDS, Job, Plan
from pfm.study.store import RECORD, Store


def pending_jobs(plan: Plan, store: Store) -> set[str]:
    """Unfinished jobs, and whatever was made from them, except training, which is never thrown away."""
    pending: set[str] = set()
    for job in plan.jobs.values():
        outdated = job.kind not in TRAINING_KINDS and not pending.isdisjoint(job.inputs.values())
        if outdated or not store.finished(job.id):
            pending.add(job.id)
    return pending


def earlier_versions(plan: Plan, store: Store) -> dict[str, str]:
    """For each training job that has not begun, the newest work that older source did on the same settings."""
    by_lineage: dict[str, list[str]] = {}
    for id in store.ids():
        by_lineage.setdefault(id.partition("-")[0], []).append(id)

    def worth_keeping(id: str) -> bool:
        return store.finished(id) or any(store.workspace(id).glob("*.checkpoint"))

    found = {}
    for job in plan.of_kind(*TRAINING_KINDS):
        versions = by_lineage.get(job.lineage, [])
        if job.id not in versions and (kept := list(filter(worth_keeping, versions))):
            found[job.id] = max(kept, key=lambda id: (store.finished(id), store.latest(id).stat().st_mtime))
    return found


def changed_files(plan: Plan, store: Store, job: Job, earlier: str) -> list[str]:
    before, now = store.record(earlier)["source"], plan.sources[job.code]
    return [file for file in sorted(before | now) if before.get(file) != now.get(file)]


def refuse_silent_retraining(plan: Plan, store: Store) -> None:
    if versions := earlier_versions(plan, store):
        files = {
            file for id, earlier in versions.items() for file in changed_files(plan, store, plan.jobs[id], earlier)
        }
        raise PfmError(
            f"The source has changed since {len(versions)} of this experiment's training jobs ran: "
            f"{', '.join(sorted(files))}.\n"
            f"  pfm keep {plan.experiment}       goes on with the existing models\n"
            f"  pfm retrain {plan.experiment}    trains new ones, and leaves the old ones in place"
        )


def keep_models(plan: Plan, store: Store) -> int:
    """Gives earlier work the current names. Its record still says which source made it."""
    versions = earlier_versions(plan, store)
    for id, earlier in versions.items():
        copy_tree(store.latest(earlier), store.folder(id) if store.finished(earlier) else store.workspace(id))
    return len(versions)


def allow_retraining(plan: Plan, store: Store) -> int:
    versions = earlier_versions(plan, store)
    for id in versions:
        store.workspace(id).mkdir()
    return len(versions)


def reasons_to_run(plan: Plan, store: Store) -> dict[str, str]:
    """Compares each pending job with the last finished one that had its label."""
    finished = sorted(filter(store.finished, store.ids()), key=lambda id: (store.folder(id) / RECORD).stat().st_mtime)
    by_label = {store.record(id)["label"]: id for id in finished}
    by_lineage = {id.partition("-")[0]: id for id in finished}
    reasons = {}
    for job in map(plan.jobs.__getitem__, pending_jobs(plan, store)):
        if store.finished(job.id):
            reasons[job.id] = "an input will be made again"
        elif store.folder(job.id).exists():
            reasons[job.id] = "a file of its result is missing or cut short"
        elif earlier := by_lineage.get(job.lineage):
            reasons[job.id] = "source changed: " + ", ".join(changed_files(plan, store, job, earlier))
        elif earlier := by_label.get(job.label):
            changes = differences(store.record(earlier)["settings"], job.settings) if job.kind != "report" else []
            reasons[job.id] = "; ".join(changes) or "an input changed"
        else:
            reasons[job.id] = "not run yet"
    return reasons
