"""The two coordinate systems in which a network can see a path."""

import torch
from torch import Tensor

from pfm.flow.paths import Path


def per_image(values: Tensor) -> Tensor:
    """Shapes one number per image so that it broadcasts over (N, C, h, w)."""
    return values.view(-1, 1, 1, 1)


def raw_frame(path: Path, u: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
    """ψ and dψ/du, for `points` (N, j + 1, C, h, w) holding y_0 … y_{j-1}, x_j."""
    weights, rates = path(u, points.shape[1] - 1)
    return (weights[..., None, None, None] * points).sum(1), (rates[..., None, None, None] * points).sum(1)


def anchor_frame(tau: Tensor, anchor: Tensor, part: Tensor) -> tuple[Tensor, Tensor]:
    """w and dw/dτ: what is left of ψ without the earlier anchors' share is a straight line."""
    return torch.lerp(anchor, part, per_image(tau)), part - anchor


def clock(path: Path, u: Tensor, stage: int) -> Tensor:
    """The anchor frame's time τ at the path's time u."""
    weights, _ = path(u, stage)
    return weights[:, -1] / weights[:, -2:].sum(1)


def recover_path(path: Path, u: Tensor, w: Tensor, earlier_anchors: Tensor) -> Tensor:
    """ψ from w, given y_0 … y_{j-2} as (N, j - 1, C, h, w)."""
    weights, _ = path(u, earlier_anchors.shape[1] + 1)
    known = (weights[:, :-2, None, None, None] * earlier_anchors).sum(1)
    return known + per_image(weights[:, -2:].sum(1)) * w
