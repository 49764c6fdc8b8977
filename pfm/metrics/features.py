"""Feature extractors by name."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from pfm.data.dataset import Dataset
from pfm.data.tensors import in_batches
from pfm.devices import Device
from pfm.errors import PfmError
from pfm.files import array_digest, atomic, cache_folder, digest, file_digest
from pfm.metrics import classifier
from pfm.metrics.weights import inception_weights
from pfm.progress import progress


def find_weights(features: str, data: Dataset, device: Device, file: Path | None = None) -> Path:
    """Downloads an Inception's weights, or trains the classifier on `data`, once."""
    if features != "classifier":
        return inception_weights(features, file)
    if file:
        raise PfmError("The 'classifier' features are trained on the reference, and take no --weights.")
    name = digest(
        [
            *map(array_digest, (data.images, data.labels, data.test_images)),
            file_digest(Path(classifier.__file__)),
        ]
    )
    weights = cache_folder() / "classifiers" / f"{name}.safetensors"
    if not weights.exists():
        classifier.train_classifier(data, weights, device)
    return weights


@dataclass
class Extractor:
    name: str
    weights: Path
    device: Device

    @cached_property
    def facts(self) -> dict[str, object]:
        """What a reader needs to know about these features."""
        return classifier.load_classifier(self.weights)[1] if self.name == "classifier" else {}

    @cached_property
    def network(self) -> nn.Module:
        if self.name == "classifier":
            network: nn.Module = classifier.load_classifier(self.weights)[0][:-1]
        else:
            from pfm.metrics.inception import load_inception

            network = load_inception(self.name, self.weights)
        return network.to(self.device.handle, memory_format=torch.channels_last)  # type: ignore[call-overload]

    @torch.inference_mode()
    def __call__(self, images: np.ndarray) -> Tensor:
        # Small, so that activations stay in a CPU's cache. Below 16, one thread gets a slow 1×1 convolution.
        size = 16 if self.device.handle.type == "cpu" else 128
        bar = progress(in_batches(images, size, self.device.handle), f"{self.name} features", -(-len(images) // size))
        # cuDNN would otherwise round fp32 convolutions to ten bits.
        with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            return torch.cat([self.network(batch) for batch in bar]).cpu()

    def cached(self, images: np.ndarray) -> Tensor:
        """For real images, which many scores share."""
        file = cache_folder() / "features" / f"{digest([file_digest(self.weights), array_digest(images)])}.safetensors"
        if not file.exists():
            with atomic(file) as scratch:
                save_file({"features": self(images)}, scratch)
        return load_file(file)["features"]
