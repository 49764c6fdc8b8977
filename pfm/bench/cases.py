"""A small and a large input that nothing was tuned on."""

from dataclasses import dataclass

import numpy as np

from pfm.data.dataset import Dataset
from pfm.data.pixels import resize


@dataclass(frozen=True)
class Case:
    images: int  # to learn from, and to draw
    side: int
    degree: int
    steps: int

    def __str__(self) -> str:
        return f"{self.images:,} of {self.side}×{self.side}, degree {self.degree}"

    def data(self) -> Dataset:
        """Smooth colours, labelled by the strongest."""
        coarse = np.random.default_rng(0).integers(0, 256, (self.images, 4, 4, 3), np.uint8)
        return Dataset(resize(coarse, (self.side, self.side)), coarse.sum((1, 2)).argmax(1))


SMALL = Case(images=1000, side=24, degree=3, steps=200)
LARGE = Case(images=10_000, side=64, degree=8, steps=200)
