"""Arrays that may not fit in memory, and so live in a mapped file."""

import math
import tempfile
from collections.abc import Callable

import numpy as np

from pfm.errors import PfmError
from pfm.files import cache_folder

MAX_BYTES = 2**40
IN_MEMORY_BYTES = 2**28
CHUNK_BYTES = 2**24


def check_size(shape: tuple[int, ...], source: object) -> None:
    if math.prod(shape) > MAX_BYTES:
        raise PfmError(f"{source} would be an array of shape {shape}, past the limit of 1 TiB. Use fewer pixels.")


def allocate(shape: tuple[int, ...], dtype: np.dtype | type = np.uint8) -> np.ndarray:
    check_size(shape, "The images")
    if math.prod(shape) * np.dtype(dtype).itemsize <= IN_MEMORY_BYTES:
        return np.empty(shape, dtype)
    # Not in /tmp, which is often memory itself. The file has no name, so it ends with the array.
    cache_folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=cache_folder()) as file:
        # Written out now, since a mapped file that meets a full disk kills the process.
        for _ in range(0, math.prod(shape) * np.dtype(dtype).itemsize, CHUNK_BYTES):
            file.write(bytes(CHUNK_BYTES))
        file.flush()
        return np.memmap(file, dtype, "r+", shape=shape)


def chunks(array: np.ndarray) -> list[np.ndarray]:
    rows = max(1, CHUNK_BYTES // max(1, array[:1].nbytes))
    return [array[start : start + rows] for start in range(0, len(array), rows)]


def map_rows(change: Callable[[np.ndarray], np.ndarray], array: np.ndarray) -> np.ndarray:
    """`change(array)`, a chunk of rows at a time."""
    sample = change(array[:1])
    result = allocate((len(array), *sample.shape[1:]))
    rows = max(1, CHUNK_BYTES // max(sample.nbytes, array[:1].nbytes))
    for start in range(0, len(array), rows):
        result[start : start + rows] = change(array[start : start + rows])
    return result


def take(images: np.ndarray, indices: np.ndarray) -> np.ndarray:
    return map_rows(images.__getitem__, indices) if len(indices) else images[:0]
