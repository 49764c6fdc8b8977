"""Reads whatever DATA names: a known data set, a folder or an array file."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from pfm.data import named
from pfm.data.arrays import read_arrays
from pfm.data.dataset import Dataset
from pfm.data.folders import read_folder
from pfm.data.locating import locate
from pfm.data.pixels import Size, resize, with_channels

DEFAULT_SIZE = (32, 32)


def load_images(source: str | Path, size: Size | None = None, channels: int | None = None) -> Dataset:
    """Without `size` or `channels`, the images keep their own."""
    if (path := locate(source)) is None:
        data = getattr(named, str(source))()
    elif path.is_file():
        data = read_arrays(path)
    elif named.is_mnist(path):
        data = named.read_mnist(path)
    elif named.is_cifar10(path):
        data = named.read_cifar10(path)
    else:
        data = read_folder(path, size)
    return prepare(data, size, channels)


def load_for_training(source: str | Path, size: Size | None = None, channels: int | None = None) -> Dataset:
    """An array file counts as prepared. Anything else is brought to the default size."""
    path = locate(source)
    return load_images(source, size or (None if path and path.is_file() else DEFAULT_SIZE), channels)


def load_pair(samples: str | Path, reference: str | Path, size: Size | None = None) -> tuple[np.ndarray, Dataset]:
    """Both go through one preparation: the samples' size unless told, and colour if either has it."""
    drawn = load_images(samples, size)
    real = load_images(reference, drawn.shape[1:])
    channels = max(drawn.shape[0], real.shape[0])
    return with_channels(drawn.images, channels), prepare(real, None, channels)


def prepare(data: Dataset, size: Size | None, channels: int | None) -> Dataset:
    def prepared(images: np.ndarray) -> np.ndarray:
        return with_channels(resize(images, size), channels)

    test_images = None if data.test_images is None else prepared(data.test_images)
    return replace(data, images=prepared(data.images), test_images=test_images)
