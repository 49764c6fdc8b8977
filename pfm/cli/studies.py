"""Commands on a study folder."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from pfm.cli.options import ExperimentArgument, JsonOption, finish

if TYPE_CHECKING:
    from pfm.study.plan import Plan
    from pfm.study.store import Store

app = Typer()


def _open(experiment: str | None) -> tuple[Plan, Store]:
    from pfm.settings.experiment import Params
    from pfm.study.plan import make_plan
    from pfm.study.store import Store

    plan = make_plan(Params.read(), experiment)
    return plan, Store(plan.storage)


@app.command()
def init(folder: Annotated[Path, Argument(metavar="DIR")]) -> None:
    """Make a study folder for Snakemake, DVC and MLflow. Overwrites nothing."""
    from pfm.study.scaffold import create_study

    for name in create_study(folder.expanduser()):
        print(f"kept your {name}")
    print(f"{folder} is ready. In it, `snakemake` runs the experiment that params.yaml names.")


@app.command()
def status(
    experiment: Annotated[str | None, Argument(help="By default the one that ran last.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Show each job's state, step, time left and log, and why it would run."""
    from tabulate import tabulate

    from pfm.driver import latest_experiment
    from pfm.study.status import job_states

    plan, _ = _open(experiment or latest_experiment())
    rows = job_states(plan)
    finish(rows, as_json, f"experiment {plan.experiment}\n{tabulate(rows, 'keys')}")


@app.command()
def keep(experiment: ExperimentArgument = None) -> None:
    """After an upgrade or an edit of the source, go on with the existing models."""
    from pfm.study.changes import keep_models

    plan, store = _open(experiment)
    with store.in_charge():
        print(f"Kept the work of {keep_models(plan, store)} training jobs.")


@app.command()
def retrain(experiment: ExperimentArgument = None) -> None:
    """After an upgrade or an edit of the source, let the next run train new models."""
    from pfm.study.changes import allow_retraining

    plan, store = _open(experiment)
    with store.in_charge():
        print(f"The next run will repeat {allow_retraining(plan, store)} training jobs.")


@app.command()
def prune(yes: Annotated[bool, Option("--yes", help="Delete them.")] = False) -> None:
    """List the artifacts that no experiment in params.yaml needs."""
    from pfm.settings.experiment import Params
    from pfm.study.pruning import delete_jobs, describe_job, megabytes, unused_jobs
    from pfm.study.store import Store

    params = Params.read()
    store = Store(params.storage_folder)
    with store.in_charge():
        ids = unused_jobs(params, store)
        for id in ids:
            print(describe_job(store, id))
        total = f"{len(ids)} artifacts, {sum(megabytes(store, id) for id in ids):.1f} MB"
        if yes:
            delete_jobs(store, ids)
        print(f"Deleted {total}." if yes else f"Nothing was deleted. `pfm prune --yes` deletes these {total}.")


@app.command()
def track() -> None:
    """Send all runs to MLflow now."""
    from pfm.tracking.mirror import send_everything
    from pfm.tracking.records import tracking_uri, without_credentials

    print(f"MLflow at {without_credentials(tracking_uri(send_everything()))} is up to date.")


@app.command()
def ui(port: Annotated[int, Option(min=1, max=65535)] = 5000) -> None:
    """Open MLflow on loopback, with all runs in it."""
    from pfm.tracking.mirror import send_everything
    from pfm.tracking.records import team_server, without_credentials
    from pfm.tracking.ui import serve

    store = send_everything()
    if server := team_server():
        print(f"The runs are at {without_credentials(server)}.")
    else:
        print(f"MLflow is starting at http://127.0.0.1:{port}", flush=True)
        serve(store, port)
