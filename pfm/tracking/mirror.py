"""Copies the store's runs to MLflow. Only what is missing there is sent, so nothing arrives twice."""

import logging
import os
import time
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from pfm.data.grids import image_grid
from pfm.errors import PfmError
from pfm.files import digest, file_digest
from pfm.history import read_history
from pfm.report.results import MEASURES
from pfm.settings.experiment import Params
from pfm.study.outcomes import DATA, SAMPLES, read_result
from pfm.study.plan import make_plan
from pfm.study.store import Store
from pfm.study.versioning import adopt
from pfm.tracking.records import (
    Record,
    local_folder,
    read_records,
    register,
    team_server,
    tracking_uri,
    without_credentials,
)

# MLflow reads these when it is imported.
os.environ |= {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "5",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run, ViewType

# Its own messages quote the URI, password and all.
for _name in ("mlflow", "urllib3", "alembic"):
    logging.getLogger(_name).setLevel(logging.CRITICAL)

KEY, STATE = "pfm.key", "pfm.state"


def send_everything() -> Store:
    """Includes results that came from `dvc pull` and were never run here."""
    params = Params.read()
    store = Store(params.storage_folder)
    if not store.is_locked("driver"):
        adopt(store)
    for name in params.experiments:
        # An experiment whose data is not on this machine has no plan.
        with suppress(PfmError):
            if store.finished((plan := make_plan(params, name)).report.id):
                register(plan)
    Mirror(store).update()
    return store


class Mirror:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.sent: dict[str, str] = {}

    @cached_property
    def client(self) -> MlflowClient:
        local_folder(self.store).mkdir(parents=True, exist_ok=True)
        return MlflowClient(tracking_uri(self.store))

    def update(self) -> None:
        with self.store.lock("mlflow"):
            try:
                _ = self.client
                for record in read_records(self.store):
                    self._update_run(record)
            except Exception as error:
                uri = without_credentials(tracking_uri(self.store))
                fix = "Check the server" if team_server() else f"Delete {local_folder(self.store)}"
                raise PfmError(
                    f"MLflow at {uri} failed ({type(error).__name__}). {fix}, then run `pfm track`."
                ) from None

    def _update_run(self, record: Record) -> None:
        store = self.store
        jobs = [*record["training"].values(), record["samples"], *record["scores"].values(), record["timing"]]
        histories = {stage: read_history(store.latest(id)) for stage, id in record["training"].items()}
        state = digest([[(id, self._status([id])) for id in jobs], [len(history) for history in histories.values()]])
        if self.sent.get(record["key"]) == state or (not any(histories.values()) and self._status(jobs) == "RUNNING"):
            return
        experiment = self._experiment(record["experiment"])
        tags = {"mlflow.source.git.commit": record["commit"], "variant": record["variant"]}
        run = self._find_or_create(experiment, record["key"], record["name"], tags)
        if run.info.lifecycle_stage == "active" and run.data.tags.get(STATE) != state:
            for stage, history in histories.items():
                if history:
                    nested = tags | {"mlflow.parentRunId": run.info.run_id}
                    child = self._find_or_create(experiment, f"{record['key']} {stage}", stage, nested)
                    self._send_curve(child, history, self._status([record["training"][stage]]))
            self._send_results(run, record)
            self._set_status(run, self._status(jobs))
            self.client.set_tag(run.info.run_id, STATE, state)
        self.sent[record["key"]] = state

    def _status(self, ids: list[str]) -> str:
        unfinished = [id for id in ids if not self.store.finished(id)]
        return "FAILED" if any(map(self.store.failure, unfinished)) else "RUNNING" if unfinished else "FINISHED"

    def _set_status(self, run: Run, status: str) -> None:
        if status == "RUNNING":
            self.client.update_run(run.info.run_id, status)
        elif run.info.status != status:
            self.client.set_terminated(run.info.run_id, status)

    def _experiment(self, name: str) -> str:
        if (found := self.client.get_experiment_by_name(name)) is None:
            location = None if team_server() else (local_folder(self.store) / "artifacts").as_uri()
            return self.client.create_experiment(name, location, {"mlflow.experimentKind": "custom_model_development"})
        if found.lifecycle_stage != "active":
            self.client.restore_experiment(found.experiment_id)
        return found.experiment_id

    def _find_or_create(self, experiment: str, key: str, name: str, tags: dict[str, Any]) -> Run:
        found = self.client.search_runs([experiment], f"tags.`{KEY}` = '{key}'", ViewType.ALL)
        return found[0] if found else self.client.create_run(experiment, tags=tags | {KEY: key}, run_name=name)

    def _send_curve(self, run: Run, history: list[dict[str, Any]], status: str) -> None:
        if run.info.lifecycle_stage != "active":
            return
        last, now = run.data.metrics.get("step", 0), int(time.time() * 1000)
        for start in range(0, len(new := [point for point in history if point["step"] > last]), 300):
            metrics = [
                Metric(name, point[name], now, point["step"])
                for point in new[start : start + 300]
                for name in ("step", "loss", "validation_loss")
                if name in point
            ]
            self.client.log_batch(run.info.run_id, metrics)
        self._set_status(run, status)

    def _send_results(self, run: Run, record: Record) -> None:
        store, id = self.store, run.info.run_id
        timing = read_result(store, record["timing"]).get(record["variant"], {}).get("default", {})
        values = {name: timing.get(name) for name in ("ms_per_image", "evaluations")}
        for features, job in record["scores"].items():
            score = read_result(store, job)
            values |= {f"{features}_{name}": score.get(name) for name in (*MEASURES, "floor")}
        now = int(time.time() * 1000)
        metrics = [
            Metric(name, value, now, 0)
            for name, value in values.items()
            if value not in (None, run.data.metrics.get(name))
        ]
        params = [Param(name, str(value)) for name, value in record["params"].items() if name not in run.data.params]
        self.client.log_batch(id, metrics, params)
        if "data_sha256" not in run.data.tags and store.finished(record["data"]):
            self.client.set_tag(id, "data_sha256", file_digest(store.folder(record["data"]) / DATA))
        if store.finished(record["samples"]):
            self.client.log_image(
                id, image_grid(np.load(store.folder(record["samples"]) / SAMPLES)["images"]), "samples.png"
            )
