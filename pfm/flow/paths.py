"""Paths through the anchors. A path is linear in its points, so it is only its weights and their rates.

Stage j (from 1) runs in local time u from its anchor y_{j-1} at u = 0 to its part x_j at u = 1.
"""

from collections.abc import Callable

import torch
from torch import Tensor

# Maps times (N,) and a stage j to the weights of y_0 … y_{j-1}, x_j and their derivatives, each (N, j + 1).
Path = Callable[[Tensor, int], tuple[Tensor, Tensor]]


def lagrange(u: Tensor, stage: int) -> tuple[Tensor, Tensor]:
    """The polynomial of degree j on equally spaced nodes."""
    nodes = torch.arange(stage + 1, dtype=u.dtype, device=u.device) - (stage - 1)
    weights = u.new_ones(len(u), stage + 1)
    rates = torch.zeros_like(weights)
    for node in nodes:
        own = nodes == node
        slope = torch.where(own, 0, 1 / (nodes - node))
        factor = torch.where(own, 1, (u[:, None] - node) * slope)
        weights, rates = weights * factor, rates * factor + weights * slope
    return weights, rates


PATHS: dict[str, Path] = {"lagrange": lagrange}
