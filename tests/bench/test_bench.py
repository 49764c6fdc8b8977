from dataclasses import replace
from itertools import islice

import pytest
import torch
from helpers import random_model, tiny_recipe

from pfm.bench import calls, lead, peer, preparing, scale
from pfm.bench.cases import Case
from pfm.data.dataset import Dataset
from pfm.data.pixels import resize
from pfm.metrics import complexity


def test_the_lead_over_the_peer_is_the_product_of_its_factors(digits, plain, tmp_path, monkeypatch):
    for module, name, value in [(peer, "BATCH", 4), (peer, "EPOCHS", 1), (lead, "FEATURES", ("classifier",))]:
        monkeypatch.setattr(module, name, value)
    monkeypatch.setattr(lead, "EULER_STEPS", (2, 4))
    data = Dataset(resize(digits.images[::60], (28, 28)), digits.labels[::60])
    models = {"linear": tmp_path / "linear", "pfm": tmp_path / "pfm"}
    for degree, file in enumerate(models.values(), 1):
        random_model(tiny_recipe(degree=degree), data.shape).to_file().save(file)
    contest = lead.Contest(replace(data, test_images=data.images), plain, samples=2)
    tables = contest.sampling(models, rounds=1)
    stock, _, linear, ours, _ = tables["sampling"]
    assert stock["evaluations"] > 6 and (linear["evaluations"], ours["evaluations"]) == (2, 4)
    assert tables["the lead's factors"][0]["product"] == pytest.approx(ours["times faster than dopri5"])

    monkeypatch.setattr(lead, "FIRST_SCHEDULE", 1)
    contest.target = {"classifier": 0}
    theirs, ours = contest.training(tiny_recipe())
    assert theirs["seconds"] > 0 and ours["times faster"] is None  # a miss is never shown as a ratio


def test_an_interrupted_peer_ends_as_an_unbroken_one(digits, plain, tmp_path, monkeypatch):
    monkeypatch.setattr(peer, "BATCH", 2)
    images = resize(digits.images[:4], (28, 28))
    unbroken = peer.Peer(images, plain.handle)
    unbroken.train(tmp_path / "unbroken")
    stopped = peer.Peer(images, plain.handle)
    list(islice(stopped.training(), 3))
    stopped.state.save(tmp_path / "stopped")
    resumed = peer.Peer(images, plain.handle)
    resumed.train(tmp_path / "stopped")
    assert resumed.state.step == 6
    torch.testing.assert_close(resumed.network.state_dict(), unbroken.network.state_dict(), rtol=0, atol=0)


def test_strips_save_the_transformers_flops_and_not_the_unets(plain, monkeypatch):
    monkeypatch.setattr(complexity, "DEGREES", (1,))
    monkeypatch.setattr(complexity, "STEPS", 1)
    rows = complexity.partition_speedups(plain, 1, side=32)
    saved = {row["network"]: row["in FLOPs"] for row in rows if row["k"] == "4 (√d)"}
    assert 2.5 < saved["transformer, a token a pixel"] < 4
    assert 1 < saved["UNet"] < 1.1


def test_a_commands_time_and_memory_are_read(plain, tmp_path):
    random_model(tiny_recipe()).to_file().save(tmp_path / "model")
    (row,) = scale.many_images(tmp_path / "model", plain, (8,))
    assert row["images"] == 8 and row["ms_per_image"] > 0 and row["peak MB"] > 10


def test_both_readers_take_the_same_photographs(monkeypatch):
    monkeypatch.setattr(preparing, "CAMERA", (60, 80))
    theirs, ours = preparing.compare_preparing(3, rounds=1)
    assert ours["times faster"] == pytest.approx(theirs["ms_per_image"] / ours["ms_per_image"])


def test_a_call_takes_longer_than_its_arithmetic(plain, monkeypatch):
    every = calls._calls
    monkeypatch.setattr(calls, "_calls", lambda *given: {"train": every(*given)["train"]})
    row, *_ = calls.compare_calls((Case(images=20, side=8, degree=2, steps=2),), plain, calls.matrix_rate(plain))
    assert 0 < row["arithmetic, s"] < row["Python, s"]
