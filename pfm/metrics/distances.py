"""Distances between two sets of feature vectors, in float64."""

import torch
from torch import Tensor


def frechet_distance(a: Tensor, b: Tensor) -> float:
    """Fréchet's distance between the Gaussians fitted to the rows of `a` and of `b`."""
    (mean_a, root_a), (mean_b, root_b) = _gaussian(a), _gaussian(b)
    # tr √(Σa Σb) is the sum of the singular values of Ra Rbᵀ. Unlike sqrtm, that is safe with few samples.
    cross = root_a @ root_b.T
    gram = cross @ cross.T if len(root_a) <= len(root_b) else cross.T @ cross
    shared = torch.linalg.eigvalsh(gram).clamp(min=0).sqrt().sum()
    spread = root_a.square().sum() + root_b.square().sum() - 2 * shared
    return max(0.0, float((mean_a - mean_b).square().sum() + spread))


def _gaussian(features: Tensor) -> tuple[Tensor, Tensor]:
    """The mean, and a matrix R with covariance RᵀR and no more rows than columns."""
    features = features.double()
    mean = features.mean(0)
    root = (features - mean) / (len(features) - 1) ** 0.5
    return mean, torch.linalg.qr(root, mode="r").R if len(root) > root.shape[1] else root


def kernel_distance(a: Tensor, b: Tensor) -> float:
    """KID: the unbiased squared MMD under the cubic kernel, over all pairs."""
    a, b = a.double(), b.double()
    return float(_mean_within(a) + _mean_within(b) - 2 * _kernel_sum(a, b) / (len(a) * len(b)))


def _kernel(products: Tensor, dimensions: int) -> Tensor:
    return products.div_(dimensions).add_(1).pow_(3)


def _kernel_sum(a: Tensor, b: Tensor) -> Tensor:
    return torch.stack([_kernel(rows @ b.T, a.shape[1]).sum() for rows in a.split(512)]).sum()


def _mean_within(a: Tensor) -> Tensor:
    # The kernel is symmetric, so each block of rows meets only itself and the rows after it.
    total = -_kernel(a.square().sum(1), a.shape[1]).sum()
    for start in range(0, len(a), 512):
        rows = a[start : start + 512]
        total += _kernel_sum(rows, rows) + 2 * _kernel_sum(rows, a[start + 512 :])
    return total / (len(a) * (len(a) - 1))
