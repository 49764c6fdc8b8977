"""Images side by side."""

import numpy as np
from PIL import Image

from pfm.data.pixels import to_picture


def image_grid(images: np.ndarray, rows: int = 8, columns: int = 8) -> Image.Image:
    """The first images, unpicked."""
    rows = min(rows, -(-len(images) // columns))
    shown = images[: rows * columns]
    framed = np.pad(shown, ((0, rows * columns - len(shown)), (1, 1), (1, 1), (0, 0)), constant_values=96)
    _, height, width, channels = framed.shape
    cells = framed.reshape(rows, columns, height, width, channels)
    return to_picture(cells.swapaxes(1, 2).reshape(rows * height, columns * width, channels))
