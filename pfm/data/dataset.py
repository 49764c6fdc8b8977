"""Prepared images, their splits and their file."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pfm.files import atomic

MAX_VALIDATION = 5000


@dataclass(frozen=True)
class Dataset:
    """Images are uint8, N×H×W×C, with one channel or three."""

    images: np.ndarray
    labels: np.ndarray | None = None
    test_images: np.ndarray | None = None
    test_labels: np.ndarray | None = None
    classes: np.ndarray | None = None  # the labels' names, if they have any

    @property
    def shape(self) -> tuple[int, int, int]:
        """Channels, height, width."""
        _, height, width, channels = self.images.shape
        return channels, height, width

    def split(self) -> tuple[np.ndarray, np.ndarray]:
        """Indices of the images to fit and of a tenth held out for validation, shuffled the same way always."""
        # RandomState, unlike Generator, promises the same stream in every NumPy release.
        order = np.random.RandomState(0).permutation(len(self.images))
        held_out = min(MAX_VALIDATION, len(order) // 10)
        return order[held_out:], order[:held_out]

    def class_sizes(self) -> dict[str, int]:
        sizes = [] if self.labels is None else np.bincount(self.labels).tolist()
        return {str(label if self.classes is None else self.classes[label]): n for label, n in enumerate(sizes)}

    def first(self, count: int | None) -> Dataset:
        """Cuts the training images short."""
        labels = None if self.labels is None else self.labels[:count]
        return replace(self, images=self.images[:count], labels=labels)

    def save(self, path: Path) -> None:
        arrays = {name: array for name, array in vars(self).items() if array is not None}
        with atomic(path) as scratch, scratch.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)
