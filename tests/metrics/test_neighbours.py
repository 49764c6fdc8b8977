import numpy as np
import pytest
import torch

from pfm.metrics import neighbours
from pfm.metrics.neighbours import check_copying, precision_and_recall


def test_a_dropped_mode_costs_recall_and_an_invented_one_precision(monkeypatch):
    monkeypatch.setattr(neighbours, "ROWS", 300)
    generator = torch.Generator().manual_seed(0)
    one, two = torch.randn(2, 1000, 2, generator=generator)
    two[::2] += 20
    assert precision_and_recall(one, two) == pytest.approx({"precision": 1, "recall": 0.5}, abs=0.05)
    assert precision_and_recall(two, one) == pytest.approx({"precision": 0.5, "recall": 1}, abs=0.05)


@pytest.mark.parametrize("flips", [False, True])
def test_copies_are_found_and_new_images_are_not(flips, digits, monkeypatch):
    monkeypatch.setattr(neighbours, "ROWS", 100)
    fitted, held_out = digits.split()
    copied = digits.images[fitted[200:210], :, :: -1 if flips else 1]
    samples = np.concatenate([copied, digits.images[held_out[:40]]])
    figures, arrays = check_copying(samples, digits, flips, torch.device("cpu"))
    assert 0.2 <= figures["copies"] <= 0.22  # a real 1 can be all but the same as another
    assert figures["nearest_ratio"] == pytest.approx(1, abs=0.15)
    assert (arrays["nearest_index"][:10] == fitted[200:210]).all()
