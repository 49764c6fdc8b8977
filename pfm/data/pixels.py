"""The one preparation that every image goes through, whatever its source."""

import numpy as np
from PIL import Image, ImageOps

Size = tuple[int, int]  # height, width


def fit(image: Image.Image, size: Size | None) -> np.ndarray:
    """Centre-crops and resizes, bilinear with antialiasing, to H×W×C."""
    if size and image.size != size[::-1]:
        image = ImageOps.fit(image, size[::-1], Image.Resampling.BILINEAR)
    return np.atleast_3d(np.asarray(image))


def to_picture(pixels: np.ndarray) -> Image.Image:
    return Image.fromarray(pixels[..., 0] if pixels.shape[-1] == 1 else pixels)


def resize(images: np.ndarray, size: Size | None) -> np.ndarray:
    if size is None or images.shape[1:3] == size:
        return images
    return np.stack([fit(to_picture(pixels), size) for pixels in images])


def with_channels(images: np.ndarray, channels: int | None) -> np.ndarray:
    if channels is None or images.shape[-1] == channels:
        return images
    if channels == 3:
        return images.repeat(3, axis=-1)
    column = Image.fromarray(images.reshape(-1, *images.shape[-2:])).convert("L")
    return np.array(column).reshape(*images.shape[:-1], 1)
