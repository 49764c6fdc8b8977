"""Training images, held on the device. A step's batch depends on the step alone."""

import numpy as np
import torch
from torch import Tensor

from pfm.data.tensors import from_pixels
from pfm.flow.frames import per_image
from pfm.flow.noise import derive_seed


class Batches:
    def __init__(self, pixels: np.ndarray, size: int, flips: bool, seed: int, device: torch.device) -> None:
        self.pixels = torch.from_numpy(pixels).to(device)
        self.size, self.flips, self.seed = size, flips, seed
        self._epochs, self._order = range(0), torch.empty(0)

    def __call__(self, step: int, generator: torch.Generator) -> Tensor:
        images = from_pixels(self.pixels.index_select(0, self._indices(step)))
        if not self.flips:
            return images
        flipped = torch.rand(self.size, generator=generator, device=images.device) < 0.5
        return torch.where(per_image(flipped), images.flip(3), images)

    def _indices(self, step: int) -> Tensor:
        """Epochs follow one another without a gap, so a batch may span several."""
        count = len(self.pixels)
        first, offset = divmod(step * self.size, count)
        epochs = range(first, first + (offset + self.size - 1) // count + 1)
        if epochs != self._epochs:
            generators = (torch.Generator().manual_seed(derive_seed(self.seed, epoch)) for epoch in epochs)
            orders = [torch.randperm(count, generator=generator) for generator in generators]
            self._epochs, self._order = epochs, torch.cat(orders).to(self.pixels.device)
        return self._order[offset : offset + self.size]
