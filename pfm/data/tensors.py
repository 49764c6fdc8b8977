"""Between 8-bit pixels, N×H×W×C, and the networks' N×C×H×W in [-1, 1]."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor


def from_pixels(pixels: Tensor) -> Tensor:
    return (pixels.permute(0, 3, 1, 2) / 127.5).sub_(1)


def in_batches(images: np.ndarray, size: int, device: torch.device | None = None) -> Iterator[Tensor]:
    """Copies a batch at a time, so that `images` may be a mapped file."""
    for start in range(0, len(images), size):
        yield from_pixels(torch.tensor(images[start : start + size], device=device))


def to_pixels(images: Tensor) -> Tensor:
    return (images * 127.5).add_(128).clamp_(0, 255).to(torch.uint8).permute(0, 2, 3, 1).contiguous()
