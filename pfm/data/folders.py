"""A folder of pictures at any depth. First-level subfolders are classes."""

import logging
import os
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from pfm.data.dataset import Dataset
from pfm.data.large import allocate, chunks, map_rows
from pfm.data.locating import visible_files
from pfm.data.pixels import Size, fit
from pfm.errors import PfmError
from pfm.progress import progress

log = logging.getLogger(__name__)

SUFFIXES = {".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".webp", ".bmp", ".tif", ".tiff", ".gif", ".avif", ".ppm", ".pgm"}
# Pictures that Pillow may lack a decoder for. They get a message, and are never passed over as other files are.
SUFFIXES |= {".heic", ".heif", ".jxl", ".jp2"}
# A large JPEG is decoded at a half, a quarter or an eighth, so long as this many times the wanted side is left.
DRAFT_MARGIN = 4
DRAFT_MIN_SIDE = 256


def read_folder(folder: Path, size: Size | None) -> Dataset:
    found = visible_files(folder)
    files = [file for file in found if is_picture(file)]
    if not files:
        raise PfmError(f"{folder} holds no images. Expected PNG, JPEG, WebP, BMP or TIFF files, at any depth.")
    if others := [file for file in found if not is_picture(file)]:
        log.info("%s: passing over what is not an image, such as %s (%d in all)", folder, others[0].name, len(others))
    images = read_pictures(files, size)
    places = [file.relative_to(folder).parts for file in files]
    classes, labels = np.unique([unicodedata.normalize("NFC", place[0]) for place in places], return_inverse=True)
    if len(classes) < 2 or any(len(place) == 1 for place in places):
        return Dataset(images)
    return Dataset(images, labels, classes=classes)


def is_picture(file: Path) -> bool:
    return file.suffix.lower() in SUFFIXES


def read_pictures(files: list[Path], size: Size | None) -> np.ndarray:
    with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
        return collect_pictures(progress(_decoded(files, size), "reading", len(files), unit="image"), files)


def collect_pictures(pictures: Iterable[np.ndarray], names: Sequence[object]) -> np.ndarray:
    """The result has one channel if every pixel is grey, however the pictures were stored."""
    images = np.empty(0)
    for index, picture in enumerate(pictures):
        if index == 0:
            images = allocate((len(names), *picture.shape[:2], 3))
        if picture.shape[:2] != images.shape[1:3]:
            raise PfmError(f"Images {names[index]} and {names[0]} differ in size. Pass --size to bring all to one.")
        images[index] = picture
    grey = all((rows == rows[..., :1]).all() for rows in chunks(images))
    return map_rows(lambda rows: rows[..., :1], images) if grey else images


def worker_count() -> int:
    return min(16, os.process_cpu_count() or 1)


def _decoded(files: list[Path], size: Size | None) -> Iterator[np.ndarray]:
    def read(group: list[Path]) -> list[np.ndarray]:
        return [_read_picture(file, size) for file in group]

    # Pillow releases the interpreter while it decodes. Files go out in groups, so that tiny ones are not all overhead.
    workers = worker_count()
    step = max(1, min(16, len(files) // (8 * workers)))
    with ThreadPoolExecutor(workers) as pool:
        for group in pool.map(read, (files[start : start + step] for start in range(0, len(files), step))):
            yield from group


def _read_picture(file: Path, size: Size | None) -> np.ndarray:
    try:
        with Image.open(file) as image:
            # A camera's JPEG often has a thumbnail for a second frame.
            if image.format != "MPO" and getattr(image, "is_animated", False):
                raise ValueError("it holds several pages or frames")
            if size:
                image.draft(None, (max(DRAFT_MIN_SIDE, DRAFT_MARGIN * max(size)),) * 2)
            ImageOps.exif_transpose(image, in_place=True)
            return fit(as_displayed(image), size)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise PfmError(f"{file} cannot be read as an image ({error}). Convert it, or move it away.") from None


def as_displayed(image: Image.Image) -> Image.Image:
    """In 8-bit grey or RGB, over white."""
    if image.mode in ("I", "F"):
        raise ValueError("its 32-bit pixels have no fixed range")
    mode = "L" if Image.getmodebase(image.mode) == "L" else "RGB"
    if image.mode.startswith("I;16"):
        levels = np.asarray(image)
        transparent = levels == image.info.get("transparency", -1)
        image = Image.fromarray(np.where(transparent, 255, levels >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == mode else image.convert(mode)
