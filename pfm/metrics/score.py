"""Scoring samples against real images, beside what real images score themselves."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor

from pfm.data.dataset import Dataset
from pfm.data.large import take
from pfm.devices import Device
from pfm.errors import PfmError
from pfm.metrics.distances import frechet_distance, kernel_distance
from pfm.metrics.features import Extractor
from pfm.metrics.neighbours import check_copying, precision_and_recall
from pfm.settings.experiment import MANY_COPIES, distance_title

# Below this many images, Fréchet's distance is mostly its own bias.
ENOUGH = 1000
CHECKED_FOR_COPYING = 256


@dataclass(frozen=True)
class Reference:
    """The features of the real images, and the floor: what as many other real images score against them."""

    features: Tensor
    facts: dict[str, Any]

    def distance(self, samples: np.ndarray, extractor: Extractor) -> float:
        return frechet_distance(extractor(samples), self.features)

    def score(self, samples: np.ndarray, extractor: Extractor) -> dict[str, Any]:
        if len(samples) < 2:
            raise PfmError("A score needs two or more samples.")
        features = extractor(samples)
        notes = []
        if (fewest := min(len(samples), len(self.features))) < ENOUGH:
            notes.append(f"{fewest} images are too few for a meaningful score; use {ENOUGH:,} or more.")
        if self.facts["floor_count"] < len(samples):
            notes.append("There are too few real images for a floor at this sample size, so the floor is too high.")
        return {
            "distance": frechet_distance(features, self.features),
            "kid": kernel_distance(features, self.features),
            **precision_and_recall(features, self.features),
            "sample_count": len(samples),
            **self.facts,
            "note": " ".join(notes),
        }


def build_reference(data: Dataset, extractor: Extractor, count: int, split: str) -> Reference:
    """`count` is the number of samples to be scored. docs/scores.md describes the splits."""
    fitted, held_out = data.split()
    if split == "all":
        features = extractor.cached(data.images)
        order = np.concatenate([fitted, held_out])
        taken = min(count, len(order) // 2)
        floor, floor_reference = features[order[:taken]], features[order[taken:]]
    else:
        others, images = _outside_and_inside(data, count, split)
        floor, features = extractor.cached(others), extractor.cached(images)
        floor_reference = features
    if len(features) < 2:
        raise PfmError(f"The '{split}' split holds {len(features)} images, and a score needs two or more.")
    facts = {
        "features": extractor.name,
        "floor": frechet_distance(floor, floor_reference) if len(floor) > 1 else None,
        "reference_split": split,
        "reference_count": len(features),
        "floor_count": len(floor),
        "floor_reference_count": len(floor_reference),
    }
    return Reference(features, facts | extractor.facts)


def _outside_and_inside(data: Dataset, count: int, split: str) -> tuple[np.ndarray, np.ndarray]:
    fitted, held_out = data.split()
    if split == "validation":
        return take(data.images, fitted[:count]), take(data.images, held_out)
    if split == "train":
        taken = min(count, len(data.images) // 2)
        return take(data.images, fitted[:taken]), take(data.images, np.concatenate([fitted[taken:], held_out]))
    if data.test_images is None:
        raise PfmError("This data has no test split. Choose the split 'train', 'validation' or 'all'.")
    return take(data.images, np.concatenate([fitted, held_out])[:count]), data.test_images


def with_copying(score: dict[str, Any], samples: np.ndarray, data: Dataset, device: Device) -> dict[str, Any]:
    """A model that has learned its images by heart scores well, so the score says how many it copies."""
    figures, _ = check_copying(samples[:: -(-len(samples) // CHECKED_FOR_COPYING)], data, True, device.handle)
    if figures["copies"] > MANY_COPIES:
        remark = f"{figures['copies']:.0%} of the samples copy a real image, which flatters the score."
        score = score | {"note": f"{score['note']} {remark}".strip()}
    return score | figures


def describe(score: dict[str, Any]) -> str:
    floor = (
        "no floor"
        if score["floor"] is None
        else f"floor {score['floor']:.2f} from {score['floor_count']:,} real images"
    )
    return (
        f"{distance_title(score['features'])} {score['distance']:.2f} ({floor}), KID {score['kid']:.4g}, "
        f"precision {score['precision']:.2f}, recall {score['recall']:.2f}\n"
        f"{score['sample_count']:,} samples against {score['reference_count']:,} real images "
        f"(split: {score['reference_split']}). {score['note']}"
    ).strip()
