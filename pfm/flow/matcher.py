"""Paths and partitions for a training loop of one's own, in the manner of TorchCFM's matchers."""

from typing import Any

import torch
from torch import Tensor

from pfm.flow.frames import anchor_frame, raw_frame
from pfm.flow.partition import make_partition
from pfm.flow.paths import make_path
from pfm.settings.reading import check
from pfm.settings.recipe import Recipe


class PolynomialFlowMatcher:
    """Takes the settings `degree`, `partition`, `path` and `frame`."""

    def __init__(self, **settings: Any) -> None:
        recipe = check(Recipe, settings)
        self.degree, self.frame = recipe.degree, recipe.frame
        self.partition = make_partition(recipe.partition, recipe.degree)
        self.path = make_path(recipe.path, recipe.degree)

    def sample_location_and_conditional_flow(
        self, x0: Tensor, x1: Tensor, stage: int, t: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Times, states, their velocities and the earlier parts, for `stage` from 1 to the degree.

        `x1` holds images. `x0` has their shape, and its parts are the anchors: noise, or your own.
        """
        if not 1 <= stage <= self.degree:
            raise ValueError(f"Stages count from 1 to {self.degree}, got {stage}.")
        t = torch.rand(len(x1), dtype=x1.dtype, device=x1.device) if t is None else t
        anchors, parts = self.partition.split(x0)[:, :stage], self.partition.split(x1)[:, :stage]
        if self.frame == "anchor":
            state, velocity = anchor_frame(t, anchors[:, -1], parts[:, -1])
        else:
            state, velocity = raw_frame(self.path, t, torch.cat([anchors, parts[:, -1:]], dim=1))
        return t, state, velocity, parts[:, :-1]
