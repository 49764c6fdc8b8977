import signal

import numpy as np
import pytest
import torch
from helpers import TINY_NETWORKS, random_model, same_weights, tiny_recipe

from pfm.data.batches import Batches, Images
from pfm.data.dataset import Dataset
from pfm.errors import DivergedError, StoppedError
from pfm.history import read_history
from pfm.model.sampler import load_sampler
from pfm.model.storage import ModelFile
from pfm.settings.recipe import Training
from pfm.training.checkpoint import checkpoints
from pfm.training.flow_matching import FlowMatching
from pfm.training.train import Course
from pfm.training.update import Updater, learning_rate_factor
from pfm.training.whole import train_model


def train_to_file(recipe, data, device, out):
    train_model(Course(recipe, data, device), out)


def train_network(recipe, index, data, device, folder):
    return Course(recipe, data, device).train(index, folder)


@pytest.fixture
def interrupt_at(monkeypatch):
    """Sends this process a real SIGTERM during each of the given steps, counted over all training."""

    def arrange(*steps):
        take_step, taken = Updater.__call__, iter(range(10**6))

        def interrupted(self, batch):
            if next(taken) in steps:
                signal.raise_signal(signal.SIGTERM)
            return take_step(self, batch)

        monkeypatch.setattr(Updater, "__call__", interrupted)

    return arrange


@pytest.mark.parametrize(
    "recipe",
    [
        tiny_recipe(training={"flips": True}),
        tiny_recipe("transformer", anchors="literal", frame="raw"),
        tiny_recipe("unet", degree=1, network={"dropout": 0.1}, training={"batch": 2}),
    ],
    ids=TINY_NETWORKS,
)
def test_a_resumed_run_ends_bit_for_bit(recipe, digits, plain, tmp_path, interrupt_at):
    data = digits.first(40)
    train_to_file(recipe, data, plain, tmp_path / "whole")
    interrupt_at(2, 8)
    for _ in range(2):
        with pytest.raises(StoppedError):
            train_to_file(recipe, data, plain, tmp_path / "resumed")
    train_to_file(recipe, data, plain, tmp_path / "resumed")
    assert same_weights(ModelFile.load(tmp_path / "whole"), ModelFile.load(tmp_path / "resumed"))
    assert not list(tmp_path.glob(".*"))


def test_a_truncated_checkpoint_gives_way_to_the_one_before(digits, plain, tmp_path, interrupt_at):
    whole = train_network(tiny_recipe(), 0, digits, plain, tmp_path / "whole")
    interrupt_at(2, 5)
    for _ in range(2):
        with pytest.raises(StoppedError):
            train_network(tiny_recipe(), 0, digits, plain, tmp_path)
    newest = checkpoints(tmp_path)[0]
    newest.write_bytes(newest.read_bytes()[:-100])
    assert same_weights(train_network(tiny_recipe(), 0, digits, plain, tmp_path), whole)
    assert [point["step"] for point in read_history(tmp_path)] == list(range(1, 9))


def test_accumulating_a_batch_changes_nothing(digits, plain, tmp_path):
    whole, pieces = (
        train_network(tiny_recipe(training={"micro_batch": size}), 0, digits, plain, tmp_path / str(size))
        for size in (None, 5)
    )
    for name, weights in whole.weights.items():
        np.testing.assert_allclose(pieces.weights[name], weights, atol=1e-5)


def test_divergence_leaves_nothing(digits, plain, tmp_path):
    with pytest.raises(DivergedError, match="Lower the learning rate"):
        train_to_file(tiny_recipe(training={"lr": 1e30}), digits, plain, tmp_path / "model")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "changes",
    [{}, {"network.shared": False, "distillation.length": 0}, {"frame": "raw", "sampling.steps": 32}],
    ids=str,
)
def test_parts_learn_to_agree_with_each_other(changes, plain, tmp_path):
    """The images are all dark or all light. A second stage that ignored the first would mix them."""
    data = Dataset(np.tile(np.array([40, 215], np.uint8), 50).repeat(4).reshape(100, 2, 2, 1))
    recipe = tiny_recipe(training={"steps": 300, "batch": 64, "lr": 5e-3}, **changes)
    train_to_file(recipe, data, plain, tmp_path / "model")
    images = load_sampler(tmp_path / "model", plain).sample(400).reshape(400, 4).astype(int)
    light = images[:, :1] > 128
    assert 0.35 < light.mean() < 0.65
    assert (abs(images - np.where(light, 215, 40)).max(1) < 40).mean() > 0.85


def test_the_velocity_loss_does_not_reach_the_anchor():
    model = random_model(tiny_recipe(network={"shared": False}))
    objective = FlowMatching(model, 1)
    _, velocity_loss = objective(*objective.draw(torch.randn(4, 1, 16, 16), torch.zeros(4), torch.Generator()))
    velocity_loss.sum().backward()
    assert model.network(1).anchor.weight.grad is None
    assert model.network(1).encoder.read.weight.grad.any()


def test_shared_weights_see_no_later_part():
    model, images = random_model(tiny_recipe(degree=4)), torch.rand(4, 1, 16, 16) + 1
    earlier, part = FlowMatching(model, 0).context_and_part(images, torch.arange(4))
    assert (earlier != 0).flatten(2).any(2).sum(1).tolist() == [0, 1, 2, 3]
    assert torch.equal(part[2], images[2, :, 8:12])


def test_each_epoch_shows_each_image_once():
    images = Images(Dataset(np.arange(10, dtype=np.uint8).reshape(10, 1, 1, 1)), torch.device("cpu"))
    batches = Batches(images, np.arange(10), 4, False, 0)
    seen = torch.cat([batches(step, torch.Generator())[0] for step in range(5)]).flatten()
    assert len(seen[:10].unique()) == len(seen[10:].unique()) == 10
    assert not torch.equal(seen[:10], seen[10:])


def test_the_learning_rate_rises_holds_and_falls():
    schedule = Training(steps=100, warmup=10, decay=0.5)
    assert [learning_rate_factor(schedule, step) for step in (0, 9, 50, 75)] == [0.1, 1, 1, 0.5]
