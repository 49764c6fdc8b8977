"""Running one job: once, alone, and with its failure kept as a result, so that the other variants go on."""

import logging
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pfm.errors import DivergedError, PfmError, StoppedError, explain
from pfm.study.plan import TRAINING_KINDS, Job, Plan
from pfm.study.source import source_of
from pfm.study.store import Store
from pfm.study.task import Task
from pfm.study.work import WORK

log = logging.getLogger(__name__)

# Without these there is nothing to report, so their failure ends the run.
ESSENTIAL = ("data", "weights", "report")
# These make do with the variants that worked.
SUMMARIES = ("complexity", "timing", "report")


def run_job(plan: Plan, id: str, gpus: int = 0) -> None:
    """With `gpus`, the job must run on CUDA."""
    store, job = Store(plan.storage), plan.jobs[id]
    os.environ.setdefault("PFM_CACHE", str(store.root / "cache"))
    task = Task(plan, store, job, "cuda" if gpus else "auto")
    if "TORCHELASTIC_RUN_ID" in os.environ:
        _attempt(task, WORK[job.kind])
        return
    # A job of a driver that was killed may still be at work.
    with store.lock(id):
        if store.finished(id):
            return
        started = time.monotonic()
        if not store.failure(id):
            with _logging_to(store.log(id)):
                log.info("%s", job.label)
                _attempt(task, lambda task: _work(task, gpus))
        if not (failure := store.failure(id)):
            store.finish(id, time.monotonic() - started)
        elif job.kind in ESSENTIAL:
            raise PfmError(failure)
        elif not _failed_need(store, job):
            log.error("failed: %s. %s (log: %s)", job.label, failure, store.log(id))


def _attempt(task: Task, work: Callable[[Task], None]) -> None:
    try:
        work(task)
    except StoppedError:
        raise
    except Exception as error:
        message = explain(error)
        log.error("%s", message or "", exc_info=not message)
        permanent = isinstance(error, DivergedError)
        task.store.fail(task.job.id, message or f"{type(error).__name__}: {error}", permanent)


def _work(task: Task, gpus: int) -> None:
    job, store, source = task.job, task.store, task.plan.sources[task.job.code]
    if failure := _failed_need(store, job):
        raise PfmError(failure)
    if not source_of(job.kind).items() <= source.items():
        raise PfmError("pfm's source was edited during the run. Run again.")
    store.begin(job.id, {"label": job.label, "settings": job.settings, "inputs": job.inputs, "source": source})
    if gpus:
        _ = task.device  # fails now, not after the data is read
    if gpus < 2 or job.kind not in TRAINING_KINDS:
        WORK[job.kind](task)
        return
    launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone", f"--nproc-per-node={gpus}"]
    if subprocess.run([*launcher, "-m", "pfm", "job", job.id, f"--gpus={gpus}"]).returncode and not store.failure(
        job.id
    ):
        raise StoppedError("torchrun ended early. The job goes on from its checkpoint.")


def _failed_need(store: Store, job: Job) -> str | None:
    needs = [] if job.kind in SUMMARIES else [*job.inputs.values(), *job.after]
    return next(
        (store.failure(id) or "An input is missing. Run again." for id in needs if not store.finished(id)),
        None,
    )


@contextmanager
def _logging_to(file: Path) -> Iterator[None]:
    """Appends, so that a job that was pre-empted keeps one log."""
    file.parent.mkdir(parents=True, exist_ok=True)
    terminal = os.dup(2)
    with file.open("a") as opened:
        os.dup2(opened.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(terminal, 2)
        os.close(terminal)
