"""What MLflow should show, kept in the store, so that its database can always be rebuilt."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

from pfm.files import digest, read_json, write_json
from pfm.settings.reading import flatten
from pfm.study.plan import Plan
from pfm.study.store import Store

Record = dict[str, Any]


def register(plan: Plan) -> None:
    """A run keeps the commit at which it was first planned."""
    commit = _commit()
    for run in plan.runs:
        key = digest([plan.experiment, run.variant, run.model, run.scores])
        file = plan.storage / "runs" / f"{key}.json"
        earlier = read_json(file) if file.exists() else {"commit": commit}
        several = sum(other.variant == run.variant for other in plan.runs) > 1
        record = {
            "key": key,
            "experiment": plan.experiment,
            "variant": run.variant,
            "name": f"{run.variant} (seed {run.seed})" if several else run.variant,
            "params": flatten(run.settings),
            "data": run.data,
            "training": run.training,
            "samples": run.samples,
            "scores": run.scores,
            "timing": plan.timing.id,
        }
        write_json(file, earlier | record)


def read_records(store: Store) -> list[Record]:
    return [read_json(file) for file in sorted(store.root.glob("runs/*.json"), key=lambda file: file.stat().st_mtime)]


def local_folder(store: Store) -> Path:
    return store.root.resolve() / "mlflow"


def team_server() -> str | None:
    return os.environ.get("MLFLOW_TRACKING_URI") or None


def tracking_uri(store: Store) -> str:
    return team_server() or f"sqlite:///{local_folder(store) / 'mlflow.db'}"


def without_credentials(uri: str) -> str:
    return re.sub(r"(?<=://).*@|\?.*", "", uri)


def _commit() -> str:
    if not shutil.which("git"):
        return ""
    return subprocess.run(
        ["git", "rev-parse", "--verify", "--quiet", "HEAD"], capture_output=True, text=True
    ).stdout.strip()
