"""What the Snakefile asks of pfm: the plan, which of its jobs are done, and when to give one up."""

import os
import sys
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from pfm.errors import PfmError
from pfm.history import read_history
from pfm.settings.experiment import Params
from pfm.study import publishing, versioning
from pfm.study.changes import pending_jobs, refuse_silent_retraining
from pfm.study.plan import RUNNING_PLAN, TIMED_KINDS, TRAINING_KINDS, Job, Plan, make_plan
from pfm.study.store import Store
from pfm.tracking.follower import Follower

# Snakemake deletes a rule's outputs when it sees fit, so its outputs are only stamps.
STAMPS = Path(".snakemake/pfm/done")

# Attempts in a row that may end without any progress before a job counts as failed.
MAX_STALLS = 5
# The kinds of job that share the cores. All training waits for the classifier.
SIDE_BY_SIDE = (("classifier",), TRAINING_KINDS, ("samples", "score", "frontier", "reference"))


class Driver:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.store = plan, Store(plan.storage)
        self.pending: set[str] = set()
        self._held = ExitStack()
        self._progress: dict[str, tuple[int, int]] = {}
        self._follower = Follower(plan)

    @classmethod
    def for_workflow(cls, config: Mapping[str, object], main_process: bool, dry_run: bool) -> Driver:
        """Ends the process with a message if the run cannot start."""
        if not main_process:
            return cls(Plan.load(RUNNING_PLAN))
        try:
            if unknown := config.keys() - {"experiment"}:
                raise PfmError(f"--config takes only 'experiment', not '{min(unknown)}'. Set the rest in params.yaml.")
            params = Params.read()
            for name in params.experiments:
                params.expand(name)
            driver = cls(make_plan(params, str(config.get("experiment", params.experiment))))
            if not (dry_run and driver.store.is_locked("driver")):
                driver.__enter__()  # until the process ends
        except PfmError as error:
            print(f"error: {error}", file=sys.stderr)
            os._exit(1)  # Snakemake would wrap any exception in a traceback
        return driver

    def __enter__(self) -> Self:
        """Takes charge of the store, and tells Snakemake what is done."""
        with ExitStack() as held:
            held.enter_context(self.store.in_charge())
            versioning.adopt(self.store)
            refuse_silent_retraining(self.plan, self.store)
            self._held = held.pop_all()
        self.pending = pending_jobs(self.plan, self.store)
        for id in self.plan.jobs:
            _set_stamp(STAMPS / id, id not in self.pending)
        _set_stamp(self.published, not self.pending and publishing.is_current(self.plan, self.store))
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    @property
    def published(self) -> Path:
        return STAMPS / "published" / self.plan.report.id.partition("/")[2]

    def job(self, kind: str, key: str) -> Job:
        return self.plan.jobs[f"{kind}/{key}"]

    def needs(self, job: Job) -> list[str]:
        return [str(STAMPS / id) for id in (*job.inputs.values(), *job.after)]

    def threads(self, job: Job, cores: int) -> int:
        """Jobs side by side use a CPU better than threads within one. Timing takes the whole machine."""
        if job.kind in TIMED_KINDS:
            return cores
        rivals = next((kinds for kinds in SIDE_BY_SIDE if job.kind in kinds), SIDE_BY_SIDE[-1])
        return max(1, cores // max(1, sum(id.partition("/")[0] in rivals for id in self.pending)))

    def note_attempt(self, job: Job, attempt: int) -> int:
        """A job may be interrupted as often as it takes, so long as it gets further."""
        if job.id not in self.pending:
            return attempt
        history = read_history(self.store.workspace(job.id))
        step = history[-1]["step"] if history else 0
        furthest, since = self._progress.get(job.id, (-1, attempt))
        if step > furthest:
            self._progress[job.id] = step, attempt
        elif attempt - since > MAX_STALLS:
            raise PfmError(f"The job '{job.label}' cannot start. Snakemake's messages above say why.")
        elif attempt - since == MAX_STALLS and not self.store.failure(job.id):
            message = f"It was killed {MAX_STALLS} times without getting further. Give it more memory or time."
            self.store.fail(job.id, message)
        return attempt

    def clear_the_way(self) -> None:
        for id in self.pending:
            self.store.forgive(id)
            self.store.discard(id)
        publishing.withdraw_outdated(self.plan, self.store)

    def start(self) -> None:
        self.clear_the_way()
        self.plan.save(RUNNING_PLAN)
        self._follower.start()

    def end(self) -> None:
        """The table stands even if a variant failed, but the run then ends with a failure."""
        self._follower.finish()
        if failures := {self.store.failure(id) for id in self.plan.jobs if not self.store.finished(id)} - {None}:
            print(*(f"error: {failure}" for failure in failures), sep="\n", file=sys.stderr, flush=True)
            os._exit(1)


def latest_experiment() -> str | None:
    name = Plan.load(RUNNING_PLAN).experiment if RUNNING_PLAN.exists() else None
    return name if name in Params.read().experiments else None


def _set_stamp(stamp: Path, done: bool) -> None:
    if not done:
        stamp.unlink(missing_ok=True)
    elif not stamp.exists():
        stamp.parent.mkdir(parents=True, exist_ok=True)
        stamp.touch()
