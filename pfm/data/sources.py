"""Reads whatever DATA names: a known data set, a folder, an array file, or images already in Python."""

from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from pfm.data import named
from pfm.data.arrays import read_arrays
from pfm.data.dataset import Dataset
from pfm.data.folders import is_picture, read_folder, read_pictures
from pfm.data.large import map_rows
from pfm.data.locating import locate
from pfm.data.objects import read_object
from pfm.data.pixels import Size, resize, with_channels

DEFAULT_SIZE = (32, 32)


def load_images(source: Any, size: Size | None = None, channels: int | None = None) -> Dataset:
    """Without `size` or `channels`, the images keep their own."""
    if not isinstance(source, str | PathLike):
        data = read_object(source, size)
    elif (path := locate(source)) is None:
        data = getattr(named, str(source))()
    elif path.is_file():
        data = Dataset(read_pictures([path], size)) if is_picture(path) else read_arrays(path)
    elif named.is_mnist(path):
        data = named.read_mnist(path)
    elif named.is_cifar10(path):
        data = named.read_cifar10(path)
    else:
        data = read_folder(path, size)
    return prepare(data, size, channels)


def load_for_training(source: Any, size: Size | None = None) -> Dataset:
    """Arrays keep their size. Pictures and named data sets are brought to the default one."""
    return load_images(source, size or (None if _is_array(source) else DEFAULT_SIZE))


def load_pair(samples: Any, reference: Any, size: Size | None = None) -> tuple[np.ndarray, Dataset]:
    """Both go through one preparation: the samples' size unless told, and colour if either has it."""
    drawn = load_images(samples, size)
    real = load_images(reference, drawn.shape[1:])
    channels = max(drawn.shape[0], real.shape[0])
    return prepare(drawn, None, channels).images, prepare(real, None, channels)


def prepare(data: Dataset, size: Size | None, channels: int | None) -> Dataset:
    if size in (None, data.shape[1:]) and channels in (None, data.shape[0]):
        return data

    def prepared(images: np.ndarray) -> np.ndarray:
        return map_rows(lambda rows: with_channels(resize(rows, size), channels), images)

    test_images = None if data.test_images is None else prepared(data.test_images)
    return replace(data, images=prepared(data.images), test_images=test_images)


def _is_array(source: Any) -> bool:
    if isinstance(source, str | PathLike):
        path = locate(source)
        return path is not None and path.is_file() and not is_picture(path)
    if hasattr(source, "shape") or not hasattr(source, "__len__") or not len(source):
        return True
    return hasattr(source[0][0] if isinstance(source[0], tuple | list) else source[0], "shape")
