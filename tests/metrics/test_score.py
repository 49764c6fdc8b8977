from dataclasses import replace

import numpy as np
import pytest
import torch

from pfm.data.dataset import Dataset
from pfm.errors import PfmError
from pfm.metrics.features import Extractor, find_weights
from pfm.metrics.score import build_reference, describe


class Pixels:
    """Features that are the pixels, so that a test can see which images were used."""

    name, facts = "classifier", {}

    def __init__(self):
        self.seen = []

    def cached(self, images):
        self.seen.append(set(images.ravel().tolist()))
        return torch.from_numpy(images).flatten(1).float()


NUMBERED = Dataset(np.arange(200, dtype=np.uint8).reshape(-1, 1, 1, 1))


@pytest.mark.parametrize(("split", "size"), [("test", 50), ("train", 170), ("validation", 20)])
def test_the_floor_uses_as_many_real_images_from_outside_the_reference(split, size):
    data, extractor = replace(NUMBERED, test_images=NUMBERED.images[:50] + 200), Pixels()
    facts = build_reference(data, extractor, 30, split).facts
    floor, reference = extractor.seen
    assert floor.isdisjoint(reference)
    assert (len(floor), len(reference)) == (facts["floor_count"], facts["reference_count"]) == (30, size)


def test_validation_images_are_never_fitted():
    fitted, held_out = NUMBERED.split()
    assert sorted([*fitted, *held_out]) == list(range(200))


def test_classifier_scores_rank_real_over_noise_and_say_what_they_are(digits, plain):
    extractor = Extractor("classifier", find_weights("classifier", digits, plain), plain)
    reference = build_reference(digits, extractor, 100, "train")
    noise = np.random.default_rng(0).integers(0, 256, (100, 16, 16, 1), np.uint8)
    real, fake = reference.score(digits.images[::5].copy(), extractor), reference.score(noise, extractor)
    assert real["distance"] < 2 * real["floor"] < fake["distance"] / 5
    assert real["accuracy"] > 0.7
    assert "too few" in real["note"]
    assert "FID" not in describe(real)


def test_the_classifier_needs_labels(digits, plain):
    with pytest.raises(PfmError, match="need labelled images"):
        find_weights("classifier", replace(digits, labels=None), plain)
