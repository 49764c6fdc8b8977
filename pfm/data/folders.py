"""A folder of pictures at any depth. First-level subfolders are classes."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from pfm.data.dataset import Dataset
from pfm.data.locating import visible_files
from pfm.data.pixels import Size, fit, with_channels
from pfm.errors import PfmError
from pfm.progress import progress

SUFFIXES = {".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tif", ".tiff"}


def read_folder(folder: Path, size: Size | None) -> Dataset:
    files = [file for file in visible_files(folder) if file.suffix.lower() in SUFFIXES]
    if not files:
        raise PfmError(f"{folder} holds no images. Expected PNG, JPEG, WebP, BMP or TIFF files, at any depth.")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        decoded = pool.map(partial(_read_picture, size=size), files)
        pictures = list(progress(decoded, "reading", len(files), unit="image"))
    for file, picture in zip(files, pictures, strict=True):
        if picture.shape[:2] != pictures[0].shape[:2]:
            raise PfmError(f"{file} and {files[0]} differ in size. Pass --size to bring all images to one.")
    channels = max(picture.shape[-1] for picture in pictures)
    images = np.stack([with_channels(picture, channels) for picture in pictures])
    return Dataset(images, _labels([file.relative_to(folder) for file in files]))


def _labels(files: list[Path]) -> np.ndarray | None:
    if any(len(file.parts) == 1 for file in files):
        return None
    classes, labels = np.unique([file.parts[0] for file in files], return_inverse=True)
    return labels if len(classes) > 1 else None


def _read_picture(file: Path, size: Size | None) -> np.ndarray:
    try:
        with Image.open(file) as image:
            return fit(_as_displayed(image), size)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise PfmError(f"{file} cannot be read as an image ({error}). Repair it or move it away.") from None


def _as_displayed(image: Image.Image) -> Image.Image:
    """Upright, in 8-bit grey or RGB, over white."""
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode in ("I", "F"):
        raise ValueError("its 32-bit pixels have no fixed range")
    mode = "L" if Image.getmodebase(image.mode) == "L" else "RGB"
    if image.mode.startswith("I;16"):
        levels = np.asarray(image)
        transparent = levels == image.info.get("transparency", -1)
        image = Image.fromarray(np.where(transparent, 255, levels >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert(mode)
