"""What nearest neighbours tell: precision and recall among features, and copying among pixels."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

from pfm.data.dataset import Dataset
from pfm.data.large import take
from pfm.data.tensors import in_batches

ROWS = 1024  # compared at a time
NEIGHBOURS = 3
# A copy is a third as far from one training image as from its tenth nearest. A fixed distance would take plain
# images for copies, and the second nearest may be a duplicate of the first.
COPY_CLOSENESS = 1 / 3
CROWD = 10
SHOWN = 8


def precision_and_recall(samples: Tensor, real: Tensor) -> dict[str, float]:
    """Each set is a union of balls that reach a point's third neighbour. These are the shares inside the other's."""
    sample_radii, real_radii = _radii(samples), _radii(real)
    precise, recalled = [], torch.zeros(len(real), dtype=torch.bool)
    for rows, radii in zip(samples.split(ROWS), sample_radii.split(ROWS), strict=True):
        distances = torch.cdist(rows, real)
        precise.append((distances <= real_radii).any(1))
        recalled |= (distances <= radii[:, None]).any(0)
    return {"precision": float(torch.cat(precise).double().mean()), "recall": float(recalled.double().mean())}


def _radii(points: Tensor) -> Tensor:
    nearest = min(NEIGHBOURS + 1, len(points))  # the first is the point itself
    return torch.cat(
        [torch.cdist(rows, points).topk(nearest, largest=False).values[:, -1] for rows in points.split(ROWS)]
    )


def check_copying(
    samples: np.ndarray, data: Dataset, flips: bool, device: torch.device
) -> tuple[dict[str, float], dict[str, np.ndarray]]:
    """The figures, and each sample's nearest training image, with pictures of the closest pairs."""
    fitted, held_out = data.split()

    def nearest(images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        batches = in_batches(images, 4 * ROWS, device)
        found = [_nearest(batch, _blocks(data, fitted, flips, device)) for batch in batches]
        distances, indices = (torch.cat(column).cpu().numpy() for column in zip(*found, strict=True))
        return distances, indices

    distances, indices = nearest(samples)
    closeness = distances[:, 0] / distances[:, -1].clip(min=1e-6)
    figures = {"copies": float((closeness < COPY_CLOSENESS).mean())}
    if len(held_out) and (usual := np.median(nearest(take(data.images, held_out[: min(ROWS, len(samples))]))[0][:, 0])):
        figures["nearest_ratio"] = float(np.median(distances[:, 0]) / usual)
    closest = closeness.argsort()[:SHOWN]
    pairs = np.concatenate([samples[closest], data.images[indices[closest, 0]]])
    return figures, {"nearest_index": indices[:, 0], "nearest_distance": distances[:, 0], "closest_pairs": pairs}


def _blocks(data: Dataset, rows: np.ndarray, flips: bool, device: torch.device) -> Iterable[tuple[Tensor, Tensor]]:
    for indices in torch.from_numpy(rows).split(ROWS):
        (images,) = in_batches(data.images[indices.numpy()], ROWS, device)
        for seen in (images, images.flip(3))[: 1 + flips]:
            yield seen, indices.to(device)


def _nearest(images: Tensor, blocks: Iterable[tuple[Tensor, Tensor]]) -> tuple[Tensor, Tensor]:
    """The distances and the indices of each image's crowd, nearest first."""
    best, where = images.new_empty(len(images), 0), images.new_empty(len(images), 0, dtype=torch.long)
    for block, indices in blocks:
        distances = torch.cat([best, torch.cdist(images.flatten(1), block.flatten(1))], dim=1)
        best, places = distances.topk(min(CROWD, distances.shape[1]), largest=False)
        where = torch.cat([where, indices.expand(len(images), -1)], dim=1).gather(1, places)
    return best, where
