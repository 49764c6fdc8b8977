"""Images that are already in Python: arrays, tensors, and torch data sets of images or of (image, label)."""

from typing import Any

import numpy as np
from PIL import Image

from pfm.data.conventions import as_dataset
from pfm.data.dataset import Dataset
from pfm.data.folders import as_displayed, collect_pictures
from pfm.data.large import allocate
from pfm.data.pixels import Size, fit
from pfm.errors import PfmError
from pfm.progress import progress


def read_object(given: Any, size: Size | None) -> Dataset:
    if isinstance(given, Dataset):
        return given
    if hasattr(given, "shape"):
        return as_dataset("The array", images=_as_array(given))
    if not (hasattr(given, "__len__") and hasattr(given, "__getitem__") and len(given)):
        raise PfmError(f"This {type(given).__name__} holds no images. Give a path, an array, a tensor or a data set.")
    labels: list[Any] = []

    def image(index: int) -> Any:
        item = given[index]
        picture, *rest = item if isinstance(item, tuple | list) else [item]
        labels.extend(map(_as_array, rest[:1]))
        return picture

    first, indices = image(0), progress(range(len(given)), "reading", unit="image")
    labels.clear()
    if isinstance(first, Image.Image):
        images = collect_pictures((fit(as_displayed(image(n)), size) for n in indices), range(len(given)))
    else:
        images = allocate((len(given), *first.shape), _as_array(first).dtype)
        for index in indices:
            if (pixels := _as_array(image(index))).shape != images.shape[1:]:
                raise PfmError(f"Image {index} has shape {pixels.shape}, and image 0 {images.shape[1:]}. Resize them.")
            images[index] = pixels
    return as_dataset("The data set", images=images, **({"labels": np.array(labels)} if labels else {}))


def _as_array(given: Any) -> np.ndarray:
    if hasattr(given, "detach"):
        given = (given.float() if given.is_floating_point() else given).numpy(force=True)
    return np.asarray(given)
