"""Images in .npy and .npz files. Nothing is rescaled or transposed on a guess."""

import zipfile
import zlib
from pathlib import Path

import numpy as np

from pfm.data.dataset import Dataset
from pfm.errors import PfmError

NAMES = ("images", "labels", "test_images", "test_labels")


def read_arrays(file: Path) -> Dataset:
    try:
        with file.open("rb") as opened:
            loaded = np.load(opened)
            names = ["images"] if isinstance(loaded, np.ndarray) else list(loaded)
            if isinstance(loaded, np.ndarray):
                arrays = {"images": loaded}
            elif len(names) == 1:
                arrays = {"images": loaded[names[0]]}
            else:
                arrays = {name: loaded[name] for name in names if name in NAMES}
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error):
        raise PfmError(f"{file} is not a whole .npy or .npz file of numbers. Write or copy it again.") from None
    if "images" not in arrays:
        raise PfmError(f"{file} has no array called 'images', only {', '.join(names)}. Rename one.")
    for split in ("", "test_"):
        if f"{split}images" in arrays:
            images = arrays[f"{split}images"] = _checked_images(arrays[f"{split}images"], file)
            if f"{split}labels" in arrays:
                arrays[f"{split}labels"] = _checked_labels(arrays[f"{split}labels"], len(images), file)
    return Dataset(**arrays)


def _checked_images(images: np.ndarray, file: Path) -> np.ndarray:
    if images.dtype.kind == "f" and not np.isfinite(images).all():
        raise PfmError(f"{file} holds NaN or infinite values, which are not pixels. Make the images again.")
    if images.dtype != np.uint8:
        raise PfmError(f"{file} holds {images.dtype} values, whose range is ambiguous. Save uint8, 0 to 255.")
    if images.ndim == 3 and images.shape[-1] > 4:
        images = images[..., None]
    if images.ndim != 4 or images.shape[-1] not in (1, 3) or not images.size:
        raise PfmError(f"{file} has shape {images.shape}. Save N×H×W, or N×H×W×C with 1 or 3 channels.")
    return images


def _checked_labels(labels: np.ndarray, count: int, file: Path) -> np.ndarray:
    if labels.size != count or labels.dtype.kind not in "iu" or labels.min() < 0:
        raise PfmError(
            f"{file} has {count} images, but labels of shape {labels.shape} and type {labels.dtype}. "
            "Save one whole number from 0 up for each image."
        )
    return labels.ravel().astype(np.int64)
