"""A grid of samples that is drawn again as training goes on."""

import time
from dataclasses import replace
from pathlib import Path

import torch

from pfm.data.grids import image_grid
from pfm.data.tensors import to_pixels
from pfm.devices import Device
from pfm.files import atomic
from pfm.flow.noise import image_noise
from pfm.history import Point
from pfm.model.model import Model
from pfm.model.storage import ModelFile, merge_files

COUNT = 32
# Previews may take this share of the time.
SHARE = 0.02


class Preview:
    def __init__(self, file: Path, device: Device) -> None:
        self.file, self.device = file, device
        self.finished: list[ModelFile] = []  # the networks before the one in training
        self._due = 0.0

    def __call__(self, training: Model, _: Point) -> None:
        if (started := time.monotonic()) > self._due:
            undistilled = [replace(file, weights=_without_leaps(file)) for file in self.finished]
            self.draw(merge_files([*undistilled, training.to_file()], training.recipe))
            self._due = started + (time.monotonic() - started) / SHARE

    @torch.inference_mode()
    def draw(self, file: ModelFile) -> None:
        """Parts whose networks are still to come stay grey."""
        networks = len({name.partition(".")[0] for name in file.weights})
        device = self.device.handle
        model = Model.from_file(file.with_fixed_steps(None), range(networks)).to(device)
        noise = image_noise(0, 0, COUNT, model.noise_shape, device)
        labels = torch.arange(COUNT, device=device) % len(model.classes) if model.classes else None
        parts = torch.zeros_like(noise)
        with self.device.autocast():
            for stage in range(model.recipe.degree if model.recipe.network.shared else networks):
                parts[:, stage] = model.draw_part(parts[:, :stage], noise[:, stage], labels)
        with atomic(self.file) as scratch:
            image_grid(to_pixels(model.partition.join(parts)).cpu().numpy()).save(scratch)


def _without_leaps(file: ModelFile) -> dict:
    return {name: weights for name, weights in file.weights.items() if ".leap." not in name}
