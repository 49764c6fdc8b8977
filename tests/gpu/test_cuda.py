import signal

import numpy as np
import pytest
import torch
from helpers import TINY_NETWORKS, random_model, tiny_recipe

import pfm
from pfm.devices import pick_device
from pfm.errors import StoppedError
from pfm.model.model import Model
from pfm.model.request import Request
from pfm.model.sampler import Sampler
from pfm.replaying import Replayed
from pfm.training.train import Course

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")

RECIPES = {
    **{backbone: {"backbone": backbone} for backbone in TINY_NETWORKS},
    "raw spline": {"frame": "raw", "path": "spline"},
    "literal": {"frame": "raw", "anchors": "literal"},
    "divergence": {"training": {"anchor_loss": "divergence"}},
    "accumulated": {"training": {"micro_batch": 5, "flips": True}},
    "dropout": {"backbone": "unet", "network": {"dropout": 0.2}},
}


def trainer_for(changes, digits):
    recipe = tiny_recipe(**changes)
    return Course(recipe, digits, pick_device("cuda", fp32=True)).learner(recipe.network_count - 1)


@pytest.mark.parametrize("changes", RECIPES.values(), ids=RECIPES)
def test_replayed_training_has_the_losses_of_plain_training(changes, digits):
    replayed, plain = trainer_for(changes, digits), trainer_for(changes, digits)
    plain.update.gradients = plain.update.gradients.function
    found, expected = (torch.stack([t.update(t._batch(step)) for step in range(8)]) for t in (replayed, plain))
    assert replayed.update.gradients.recorded
    torch.testing.assert_close(found, expected, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("changes", RECIPES.values(), ids=RECIPES)
def test_no_training_step_waits_for_the_device(changes, digits):
    trainer = trainer_for(changes, digits)
    for step in range(4):
        trainer.update(trainer._batch(step))
    torch.cuda.set_sync_debug_mode("error")
    try:
        loss = trainer.update(trainer._batch(4))
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert loss.isfinite().all()


@pytest.mark.parametrize("backbone", TINY_NETWORKS)
def test_replayed_sampling_follows_its_seed_and_counts_its_evaluations(backbone):
    model, device = random_model(tiny_recipe(backbone)), pick_device("cuda", fp32=True)
    replayed = Sampler(model, device, batch=4)
    for seed in (0, 1):
        assert np.abs(replayed.sample(22, seed).astype(int) - Sampler(model, device).sample(22, seed)).max() <= 1
    assert isinstance(replayed._run, Replayed) and replayed._run.recorded
    assert replayed.evaluations(4) == 4


def test_replayed_sampling_follows_labels_and_kept_parts(digits):
    model, device = Model(tiny_recipe(), (1, 16, 16), classes={"a": 1, "b": 1}), pick_device("cuda", fp32=True)
    replayed = Sampler(model, device, batch=2)
    for request in (
        Request(12, label="a"),
        Request(12, label="b"),
        Request(12),
        Request(12, 0, "a", digits.images[:12], 1),
    ):
        found, expected = (np.concatenate(list(s.batches(request))) for s in (replayed, Sampler(model, device)))
        assert np.abs(found.astype(int) - expected).max() <= 1


@pytest.mark.parametrize("devices", [("cuda", "cpu"), ("cpu", "cuda")])
def test_training_goes_on_on_another_device(devices, digits, tmp_path):
    def interrupt(_, point):
        if point["step"] == 5:
            signal.raise_signal(signal.SIGTERM)

    first, second = (Course(tiny_recipe(), digits, pick_device(name)).learner(0) for name in devices)
    with pytest.raises(StoppedError):
        first.run("first", tmp_path, interrupt)
    second.run("second", tmp_path)
    assert second.state.history[:5] == first.state.history[:5]
    assert [point["step"] for point in second.state.history] == list(range(1, 9))


def test_a_score_is_the_same_on_both_devices(digits):
    on_gpu, on_cpu = (pfm.score(digits.images[:100], digits, "classifier", device=name) for name in ("cuda", "cpu"))
    assert on_gpu["distance"] == pytest.approx(on_cpu["distance"], rel=1e-3)
