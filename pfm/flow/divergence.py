"""The paper's Equation 6: how far a stage's path strays from the OT path, as a KL divergence in closed form.

Given the image, both are Gaussian: the OT path N(u·x, (1 − u)²), and ψ N(Σ L_i μ_i + L_j x, Σ L_i² σ_i²).
"""

import torch
from numpy.polynomial.legendre import leggauss
from torch import Tensor, nn
from torch.nn import functional as F

from pfm.flow.paths import Path


class OtDivergence(nn.Module):
    """Integrates over u at Gauss–Legendre nodes, which leave out the end, where both laws are points."""

    quadrature: Tensor
    anchor_weights: Tensor
    part_weights: Tensor

    def __init__(self, path: Path, degree: int, nodes: int = 32) -> None:
        super().__init__()
        roots, quadrature = map(torch.from_numpy, leggauss(nodes))
        u = (roots + 1) / 2
        weights = [path(u, stage)[0] for stage in range(1, degree + 1)]
        # In units of the OT path's spread, 1 - u.
        tables = {
            "quadrature": quadrature / 2,
            "anchor_weights": torch.stack([F.pad(w[:, :-1], (0, degree + 1 - w.shape[1])) for w in weights])
            / (1 - u[:, None]),
            "part_weights": torch.stack([w[:, -1] - u for w in weights]) / (1 - u),
        }
        for name, table in tables.items():
            self.register_buffer(name, table.float(), persistent=False)

    def forward(self, stage: Tensor, means: Tensor, spreads: Tensor, part: Tensor) -> Tensor:
        """Per pixel, for each image. `stage` counts from 0; the anchors y_0, y_1 … are (N, m, C, h, w)."""
        weights = self.anchor_weights[stage, :, : means.shape[1]]
        with torch.autocast(part.device.type, enabled=False):
            gap = weights @ means.flatten(2) + self.part_weights[stage, :, None] * part.flatten(1)[:, None]
            variance = weights.square() @ spreads.flatten(2).square()
            return (variance.log() + (1 + gap.square()) / variance - 1).mean(2) @ self.quadrature / 2
