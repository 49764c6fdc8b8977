import numpy as np
import pytest
import scipy.linalg
import torch
from pytorch_fid.fid_score import calculate_frechet_distance

from pfm.metrics.distances import frechet_distance, kernel_distance


def features(count, dimensions, seed):
    generator = torch.Generator().manual_seed(seed)
    mixing = torch.randn(dimensions, dimensions, generator=generator, dtype=torch.float64)
    return torch.randn(count, dimensions, generator=generator, dtype=torch.float64) @ mixing


@pytest.mark.parametrize("count", [5, 200])
def test_frechet_distance_of_a_scaled_and_shifted_copy(count):
    a = features(count, 16, 0)
    a -= a.mean(0)
    assert frechet_distance(a, 3 * a + 2) == pytest.approx(16 * 2**2 + (3 - 1) ** 2 * a.var(0).sum())


def test_frechet_distance_is_pytorch_fids(monkeypatch):
    sqrtm = scipy.linalg.sqrtm  # which no longer takes the `disp` that pytorch-fid passes
    monkeypatch.setattr(scipy.linalg, "sqrtm", lambda matrix, disp: (sqrtm(matrix), None))
    a, b = features(300, 16, 0), features(200, 16, 1)
    moments = [moment for rows in (a.numpy(), b.numpy()) for moment in (rows.mean(0), np.cov(rows.T))]
    assert frechet_distance(a, b) == pytest.approx(calculate_frechet_distance(*moments))


def test_kernel_distance_is_its_definition():
    a, b = features(700, 8, 0), features(530, 8, 1)

    def mean(x, y):
        kernel = (x @ y.T / 8 + 1) ** 3
        return kernel[~torch.eye(len(x), dtype=bool)].mean() if x is y else kernel.mean()

    assert kernel_distance(a, b) == pytest.approx(float(mean(a, a) + mean(b, b) - 2 * mean(a, b)))
