"""Images in .npy and .npz files, which are mapped and not read."""

import math
import struct
import zipfile
import zlib
from pathlib import Path
from typing import IO

import numpy as np

from pfm.data.conventions import as_dataset
from pfm.data.dataset import Dataset
from pfm.data.large import CHUNK_BYTES, IN_MEMORY_BYTES, allocate, check_size
from pfm.errors import PfmError

NAMES = ("images", "labels", "test_images", "test_labels", "classes")


def read_arrays(file: Path) -> Dataset:
    try:
        arrays = _read_npz(file) if zipfile.is_zipfile(file) else {"images": np.lib.format.open_memmap(file, "r")}
    except ValueError, EOFError, zipfile.BadZipFile, zlib.error:
        raise PfmError(f"{file} is not a whole .npy or .npz file of numbers. Write or copy it again.") from None
    return as_dataset(file, **arrays)


def _read_npz(file: Path) -> dict[str, np.ndarray]:
    with zipfile.ZipFile(file) as archive:
        members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
        if len(members) == 1:
            members = {"images": members.popitem()[1]}
        if "images" not in members:
            raise PfmError(f"{file} has no array called 'images', only {', '.join(members)}. Rename one.")
        return {name: _read_member(file, archive, member) for name, member in members.items() if name in NAMES}


def _read_member(file: Path, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> np.ndarray:
    with archive.open(member) as stream:
        shape, fortran, dtype = _header(stream)
        check_size(shape, file)
        size = math.prod(shape) * dtype.itemsize
        if dtype.hasobject or stream.tell() + size != member.file_size:
            raise ValueError
        if member.compress_type == zipfile.ZIP_STORED and size > IN_MEMORY_BYTES:
            flat: np.ndarray = np.memmap(file, np.uint8, "r", _data_offset(file, member) + stream.tell(), size)
        else:
            flat = allocate((size,))
            for start in range(0, size, CHUNK_BYTES):
                flat[start : start + CHUNK_BYTES] = np.frombuffer(stream.read(CHUNK_BYTES), np.uint8)
    return flat.view(dtype).reshape(shape, order="F" if fortran else "C")


def _header(stream: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype]:
    old = np.lib.format.read_magic(stream) == (1, 0)
    return (np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0)(stream)


def _data_offset(file: Path, member: zipfile.ZipInfo) -> int:
    """NumPy cannot map an array inside an archive. Its bytes follow a 30-byte header, a name and an extra field."""
    with file.open("rb") as opened:
        opened.seek(member.header_offset + 26)
        return member.header_offset + 30 + sum(struct.unpack("<HH", opened.read(4)))
