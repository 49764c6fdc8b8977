"""Training images and their labels. A step's batch depends on the step alone."""

import numpy as np
import torch
from torch import Tensor

from pfm.data.dataset import Dataset
from pfm.data.tensors import from_pixels
from pfm.flow.frames import per_image
from pfm.flow.noise import derive_seed

# Data of up to this size is held on the GPU. Larger data stays where it is, which may be a mapped file.
MAX_BYTES_ON_DEVICE = 2**31


class Images:
    """Rows of a data set, as the networks take them."""

    def __init__(self, data: Dataset, device: torch.device) -> None:
        self.device, self.host = device, data.images
        held = device.type != "cpu" and data.images.nbytes <= MAX_BYTES_ON_DEVICE
        self.held = torch.tensor(data.images, device=device) if held else None
        self.home = device if held else torch.device("cpu")  # of the indices
        labels = np.zeros(len(data.images), np.int64) if data.labels is None else data.labels
        self.labels = torch.tensor(labels, device=self.home)

    def __getitem__(self, indices: Tensor) -> tuple[Tensor, Tensor]:
        pixels = torch.from_numpy(self.host[indices.numpy()]) if self.held is None else self.held[indices]
        return from_pixels(pixels.to(self.device)), self.labels[indices].to(self.device)


class Batches:
    def __init__(self, images: Images, rows: np.ndarray, size: int, flips: bool, seed: int) -> None:
        self.images, self.rows, self.size, self.flips, self.seed = images, torch.from_numpy(rows), size, flips, seed
        self._epochs, self._order = range(0), torch.empty(0)

    def __call__(self, step: int, generator: torch.Generator) -> tuple[Tensor, Tensor]:
        images, labels = self.images[self._indices(step)]
        if not self.flips:
            return images, labels
        flipped = torch.rand(self.size, generator=generator, device=images.device) < 0.5
        return torch.where(per_image(flipped), images.flip(3), images), labels

    def _indices(self, step: int) -> Tensor:
        """Epochs follow one another without a gap, so a batch may span several."""
        count = len(self.rows)
        first, offset = divmod(step * self.size, count)
        epochs = range(first, first + (offset + self.size - 1) // count + 1)
        if epochs != self._epochs:
            generators = (torch.Generator().manual_seed(derive_seed(self.seed, epoch)) for epoch in epochs)
            orders = [torch.randperm(count, generator=generator) for generator in generators]
            self._epochs, self._order = epochs, self.rows[torch.cat(orders)].to(self.images.home)
        return self._order[offset : offset + self.size]
