"""The commands that the workflow's rules call. Each works on the plan of the run under way."""

import os
import sys
from typing import TYPE_CHECKING

from typer import Typer

if TYPE_CHECKING:
    from pfm.study.plan import Plan

app = Typer()


def _plan() -> Plan:
    from pfm.study.plan import RUNNING_PLAN, Plan

    return Plan.load(RUNNING_PLAN)


@app.command(hidden=True)
def job(id: str, gpus: int = 0) -> None:
    from pfm.study.running import run_job

    run_job(_plan(), id, gpus)
    if gpus < 2:  # torchrun's processes must part in order
        sys.stdout.flush()
        os._exit(0)  # unloading torch takes longer than many a job's work


@app.command(hidden=True)
def publish() -> None:
    from pfm.study import publishing

    publishing.publish(_plan())


@app.command(hidden=True)
def export() -> None:
    from pfm.study import versioning

    versioning.export(_plan())


@app.command(hidden=True)
def follow() -> None:
    from pfm.tracking import follower

    follower.follow(_plan())
