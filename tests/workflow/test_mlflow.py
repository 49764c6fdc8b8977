import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from helpers import wait_until
from studies import edit, plan, run_here, store, table

from pfm.history import append_history
from pfm.tracking.records import register, tracking_uri

pytestmark = [pytest.mark.usefixtures("finished_study"), pytest.mark.xdist_group("mlflow")]


def runs(uri=None):
    from mlflow import MlflowClient

    client = MlflowClient(uri or tracking_uri(store()))
    return client, client.search_runs([client.get_experiment_by_name("mini").experiment_id])


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(port, *words):
    def answers():
        assert server.poll() is None
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    environment = {key: value for key, value in os.environ.items() if key != "MLFLOW_TRACKING_URI"}
    with subprocess.Popen(words, env=environment, start_new_session=True) as server:
        try:
            wait_until(answers)
            yield
        finally:
            os.killpg(server.pid, signal.SIGKILL)


def test_every_run_arrives_once_and_a_lost_database_is_rebuilt(command):
    command("track")
    run_here()
    command("track")
    client, found = runs()
    assert sorted(run.info.run_name for run in found) == ["linear", "quadratic", "stage 1", "stage 1", "stage 2"]
    by_name = {run.info.run_name: run for run in found}
    quadratic, stage, row = by_name["quadratic"], by_name["stage 2"], table()["quadratic"]
    assert stage.data.tags["mlflow.parentRunId"] == quadratic.info.run_id
    assert [point.step for point in client.get_metric_history(stage.info.run_id, "loss")] == list(range(1, 11))
    assert (quadratic.data.params["training.steps"], quadratic.info.status) == ("10", "FINISHED")
    for name in ("classifier_distance", "ms_per_image"):
        assert quadratic.data.metrics[name] == pytest.approx(float(row[name]))
    assert len(quadratic.data.tags["data_sha256"]) == 64
    assert [file.path for file in client.list_artifacts(quadratic.info.run_id)] == ["samples.png"]

    # A curve appears while its job is still at work.
    edit({"experiments.mini.variants.linear.training.steps": 500})
    register(plan())
    append_history(store().begin(plan().of_kind("train")[0].id, {}), {"step": 5, "loss": 0.5})
    shutil.rmtree("artifacts/mlflow")
    with serving(port := free_port(), "pfm", "ui", f"--port={port}"):
        _, rebuilt = runs(f"http://127.0.0.1:{port}")
    assert len(rebuilt) == 7
    assert {run.data.metrics.get("loss") for run in rebuilt if run.info.status == "RUNNING"} == {0.5, None}


def test_runs_reach_a_server_that_was_down_and_its_password_reaches_no_file(tmp_path, monkeypatch):
    port = free_port()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://me:hunter2@127.0.0.1:{port}")
    monkeypatch.setenv("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    shutil.rmtree("results")
    with socket.create_server(("127.0.0.1", port)):  # takes connections, and never answers
        run = subprocess.run(["snakemake"], capture_output=True, check=True)
        assert table()["linear"]["status"] == "ok"
        wait_until(lambda: "failed" in store().log("mlflow").read_text())

    places = [f"--backend-store-uri=sqlite:///{tmp_path}/team.db", f"--artifacts-destination={tmp_path}/team"]
    with serving(port, sys.executable, "-m", "mlflow", "server", f"--port={port}", "--workers=1", *places):
        wait_until(lambda: "up to date" in store().log("mlflow").read_text())
        assert len(runs()[1]) == 5
    files = [file.read_bytes() for file in Path().rglob("*") if file.is_file()]
    assert not any(b"hunter2" in content for content in [*files, run.stdout, run.stderr])
