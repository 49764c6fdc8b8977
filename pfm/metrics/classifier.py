"""A small classifier of the real images. Its last hidden layer gives cheap features that know the subject."""

import json
import math
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from pfm.data.batches import Images
from pfm.data.dataset import Dataset
from pfm.data.tensors import in_batches
from pfm.devices import Device
from pfm.errors import PfmError
from pfm.files import atomic
from pfm.progress import progress

STEPS = 1200
MAX_EPOCHS = 25
BATCH = 128
FEATURES = 128


def _network(channels: int, classes: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(channels, 16, 5, stride=2, padding=2),
        nn.ReLU(),
        nn.Conv2d(16, 32, 3, stride=2, padding=1),
        nn.ReLU(),
        nn.Conv2d(32, 64, 3, stride=2, padding=1),
        nn.ReLU(),
        nn.AdaptiveAvgPool2d(4),
        nn.Flatten(),
        nn.Linear(64 * 4 * 4, FEATURES),
        nn.ReLU(),
        nn.Linear(FEATURES, classes),
    )


def train_classifier(data: Dataset, out: Path, device: Device) -> None:
    """Saves the network with its accuracy on the test split, or else on the validation split."""
    if data.labels is None:
        raise PfmError(
            "The 'classifier' features need labelled images: class subfolders, or an array 'labels'. "
            "Use the 'inception' or 'inception-tv' features."
        )
    fitted, held_out = data.split()
    steps = min(STEPS, math.ceil(MAX_EPOCHS * len(fitted) / BATCH) + 10)
    images = Images(data, device.handle)
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(0)
        network = _network(data.shape[0], int(data.labels.max()) + 1)
        batches = torch.from_numpy(fitted)[torch.randint(len(fitted), (steps, BATCH))].to(images.home)
    network.to(device.handle, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimizer = torch.optim.AdamW(network.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, total_steps=steps)
    for step in progress(range(steps), "classifier"):
        optimizer.zero_grad()
        batch, labels = images[batches[step]]
        with device.autocast():
            loss = nn.functional.cross_entropy(network(batch), labels)
        loss.backward()
        optimizer.step()
        schedule.step()

    network.cpu()
    if data.test_images is not None and data.test_labels is not None:
        split, accuracy = "test", _accuracy(network, data.test_images, data.test_labels)
    else:
        split, accuracy = "validation", _accuracy(network, data.images[held_out], data.labels[held_out])
    weights = {name: tensor.contiguous() for name, tensor in network.state_dict().items()}
    with atomic(out) as scratch:
        save_file(weights, scratch, {"facts": json.dumps({"accuracy": accuracy, "accuracy_split": split})})


@torch.no_grad()
def _accuracy(network: nn.Module, images: np.ndarray, labels: np.ndarray) -> float | None:
    if not len(images):
        return None
    guesses = torch.cat([network(batch).argmax(1) for batch in in_batches(images, 256)])
    return float((guesses.numpy() == labels).mean())


def load_classifier(file: Path) -> tuple[nn.Sequential, dict[str, object]]:
    with safe_open(file, "pt") as stored:
        weights: dict[str, Tensor] = {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118
        facts = json.loads(stored.metadata()["facts"])
    network = _network(weights["0.weight"].shape[1], len(weights["10.bias"]))
    network.load_state_dict(weights)
    return network, facts
