"""From arrays in the usual layouts and ranges to uint8, N×H×W×C. What could be read two ways is refused."""

import logging

import numpy as np

from pfm.data.dataset import Dataset
from pfm.data.large import chunks, map_rows
from pfm.errors import PfmError

log = logging.getLogger(__name__)

MAX_CLASSES = 100_000
CHANNELS = (1, 3)


def as_dataset(source: object, **arrays: np.ndarray) -> Dataset:
    """Takes the fields of a Dataset. `source` names them in messages."""
    for split in ("", "test_"):
        if f"{split}images" in arrays:
            images = arrays[f"{split}images"] = _as_pixels(_channels_last(arrays[f"{split}images"], source), source)
            if f"{split}labels" in arrays:
                arrays[f"{split}labels"] = _as_labels(arrays[f"{split}labels"], len(images), source)
    data = Dataset(**arrays)
    if data.test_images is not None and data.test_images.shape[1:] != data.images.shape[1:]:
        raise PfmError(f"{source} has images and test_images of different shapes. Give them one.")
    if data.classes is not None and (data.labels is None or data.labels.max() >= data.classes.size):
        raise PfmError(f"{source} has an array 'classes' that does not name every label. Mend or remove it.")
    return data


def _channels_last(images: np.ndarray, source: object) -> np.ndarray:
    shape = images.shape
    if images.size and len(shape) == 3 and shape[2] > 4:
        return images[..., None]
    if images.size and len(shape) == 4 and shape[3] in CHANNELS and shape[1] not in CHANNELS:
        return images
    if images.size and len(shape) == 4 and shape[1] in CHANNELS and shape[3] > 4:
        return images.transpose(0, 2, 3, 1)
    raise PfmError(
        f"{source} has shape {shape}, whose layout is unknown or ambiguous. "
        "Give N×H×W, N×H×W×C or N×C×H×W, with 1 or 3 channels."
    )


def _as_pixels(images: np.ndarray, source: object) -> np.ndarray:
    if images.dtype == np.uint8:
        return images if images.flags.c_contiguous else map_rows(np.asarray, images)
    low, high = _value_range(images, source)
    log.info("%s: reading %s values from %d to %d as black to white", source, images.dtype, low, high)
    return map_rows(lambda rows: np.rint((rows.astype(np.float32) - low) * (255 / (high - low))), images)


def _value_range(images: np.ndarray, source: object) -> tuple[int, int]:
    kind = images.dtype.kind
    if kind not in "biuf":
        raise PfmError(f"{source} holds {images.dtype} values, which are not pixels.")
    least, most = float(images.min()), float(images.max())
    if not np.isfinite([least, most]).all():
        raise PfmError(f"{source} holds NaN or infinite values, which are not pixels. Make the images again.")
    if kind in "bf" and least >= 0 and most <= 1:
        return 0, 1
    # A little below zero could as well be [0, 1] with some overshoot.
    if kind == "f" and -1 <= least < -0.5 and most <= 1:
        return -1, 1
    # A maximum far below 255 could be another scale, and uint16 could be dark 16-bit pictures.
    if least >= 0 and 127 < most <= 255 and kind != "u" and all((rows % 1 == 0).all() for rows in chunks(images)):
        return 0, 255
    raise PfmError(
        f"{source} holds {images.dtype} values from {least:g} to {most:g}, so its range is ambiguous. "
        "Give uint8 from 0 to 255, or floats in [0, 1] or [-1, 1]."
    )


def _as_labels(labels: np.ndarray, count: int, source: object) -> np.ndarray:
    if labels.size != count or labels.dtype.kind not in "iu" or not 0 <= labels.min() <= labels.max() < MAX_CLASSES:
        raise PfmError(
            f"{source} has {count} images, but labels of shape {labels.shape} and type {labels.dtype}. "
            f"Give each image one whole number from 0 to {MAX_CLASSES - 1:,}."
        )
    return np.array(labels, np.int64).ravel()
