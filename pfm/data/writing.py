"""Streams batches of images to disk, so that memory does not grow with their number."""

import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from pfm.data.pixels import to_picture
from pfm.files import atomic
from pfm.progress import progress


def write_images(batches: Iterable[np.ndarray], count: int, out: Path) -> None:
    """A .npz file with the array `images`, or else a folder of PNG files."""
    with atomic(out) as scratch:
        write = _write_npz if out.suffix.lower() == ".npz" else _write_folder
        write(_with_progress(batches, count), count, scratch)


def _with_progress(batches: Iterable[np.ndarray], count: int) -> Iterator[np.ndarray]:
    with progress(desc="sampling", total=count, unit="image") as bar:
        for batch in batches:
            yield batch
            bar.update(len(batch))


def _write_npz(batches: Iterable[np.ndarray], count: int, file: Path) -> None:
    with zipfile.ZipFile(file, "w") as archive, archive.open("images.npy", "w", force_zip64=True) as array:
        for index, batch in enumerate(batches):
            if index == 0:
                header = {"descr": "|u1", "fortran_order": False, "shape": (count, *batch.shape[1:])}
                np.lib.format.write_array_header_1_0(array, header)
            array.write(batch.tobytes())


def _write_folder(batches: Iterable[np.ndarray], count: int, folder: Path) -> None:
    folder.mkdir()
    digits = max(6, len(str(count)))
    for index, image in enumerate(image for batch in batches for image in batch):
        to_picture(image).save(folder / f"{index:0{digits}}.png", compress_level=1)
