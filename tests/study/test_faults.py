"""After each fault, a rerun gives the right result or says what to do."""

from pathlib import Path

import pytest
import torch
from studies import edit, pending, plan, run_here, set_variants, store, table, trained

from pfm.driver import MAX_STALLS, Driver
from pfm.errors import PfmError
from pfm.study.running import run_job

pytestmark = pytest.mark.usefixtures("finished_study")


@pytest.mark.parametrize("kind", ["data", "train", "model", "samples"])
def test_a_truncated_artifact_is_made_again(kind):
    file = max(store().folder(plan().of_kind(kind)[0].id).iterdir(), key=lambda file: file.stat().st_size)
    scores, size = table()["linear"]["classifier_distance"], file.stat().st_size
    file.write_bytes(file.read_bytes()[: size // 2])
    assert len(pending("train")) == (kind == "train")
    run_here()
    assert (table()["linear"]["classifier_distance"], file.stat().st_size) == (scores, size)


def test_a_second_driver_and_pruning_are_refused_during_a_run(command):
    with Driver(plan()):
        with pytest.raises(PfmError, match="Another run is using"):
            run_here()
        assert "Another run is using" in command("prune", "--yes", fails=True).err


def test_locks_left_by_a_dead_node_hold_nothing_up():
    edit({"defaults.sampling.steps": 3})
    for name in ["driver", *plan().jobs]:
        Path(store().lock(name).lock_file).write_text("12345\nanother-node\n")
    run_here()
    assert table()["linear"]["evaluations"] == "3"


def test_params_edited_during_a_run_never_show_stale_figures():
    edit({"defaults.training.steps": 11})
    with pytest.raises(PfmError, match="changed during the run"):
        run_here(lambda job: job.kind == "model" and edit({"defaults.sampling.steps": 5}))
    assert not Path("results/mini/table.csv").exists()
    assert not pending("train")
    run_here()
    assert table()["linear"]["evaluations"] == "5"


def test_a_diverged_variant_is_marked_and_not_tried_again(command):
    set_variants({"linear": {"degree": 1}, "wild": {"degree": 1, "training": {"lr": 1e30}}})
    run_here()
    assert [row["status"] for row in table().values()] == ["ok", "failed"]
    assert "diverged" in table()["wild"]["note"]
    assert not Path("results/mini/models/wild.safetensors").exists()
    log = store().log(plan().of_kind("train")[-1].id)
    attempts = log.read_text()
    run_here()
    assert log.read_text() == attempts
    assert {row["job"]: row["state"] for row in command("status", "--json").json()}["train wild, stage 1"] == "failed"


def test_the_scores_are_reported_when_timing_fails():
    edit({"defaults.sampling.steps": 3})
    run_here(lambda job: job.kind == "timing" and store().fail(job.id, "Out of memory."), figures=["frontier"])
    assert float(table()["linear"]["classifier_distance"]) > 0 and table()["linear"]["ms_per_image"] == ""
    assert "Quality against time" not in Path("results/mini/report.html").read_text("utf-8")


def test_missing_weights_stop_the_run_before_training():
    before = trained()
    edit({"defaults.training.steps": 11, "defaults.scoring": {"features": "inception", "weights.inception": "gone"}})
    with pytest.raises(PfmError, match="gone does not exist"):
        run_here()
    assert trained() == before


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_a_job_that_asked_for_a_gpu_fails_without_one():
    edit({"defaults.training.steps": 11})
    job = plan().of_kind("train")[0]
    run_job(plan(), job.id, gpus=1)
    assert "'cuda' was asked for and cannot be used" in store().failure(job.id)


def test_a_job_is_tried_again_only_while_it_gets_further():
    edit({"defaults.training.steps": 1000})
    with Driver(plan()) as driver:
        job = driver.plan.of_kind("train")[0]
        store().begin(job.id, {})
        for attempt in range(1, 51):
            (store().workspace(job.id) / "history.jsonl").write_text(f'{{"step": {attempt}}}\n')
            driver.note_attempt(job, attempt)
        assert not store().failure(job.id)
        driver.note_attempt(job, 50 + MAX_STALLS)
        assert "without getting further" in store().failure(job.id)


def test_names_stay_text_in_every_table():
    name = "a $x_1$ & <b>|'100%\""
    set_variants({name: {"degree": 1}})
    run_here()
    assert list(table()) == [name]
    assert "<b>" not in Path("results/mini/report.html").read_text("utf-8")
    assert r"a \$x\_1\$ \&" in Path("results/mini/table.tex").read_text("utf-8")
    assert r"\<b>\|" in Path("results/mini/table.md").read_text("utf-8")
