"""What a stage asks of its network."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

from torch import Tensor, nn


@dataclass(frozen=True)
class Layout:
    """The shapes that a backbone is built for."""

    part: tuple[int, int, int]  # channels, height, width
    image_width: int
    earlier_parts: int  # the most that it will be shown
    context_width: int  # of the summary of those parts and the label; 0 if there is neither

    @property
    def part_size(self) -> int:
        return math.prod(self.part)


class Backbone(nn.Module, ABC):
    # The most numbers that one layer holds for one image, from which the sampler picks its batch.
    activation_size = 2**14
    # Whether torch.compile makes it faster on a CPU.
    gains_from_compiling = True
    # The layers that only `condition` uses, if there are any.
    context: nn.Module

    def condition(self, summary: Tensor, earlier: Tensor) -> Tensor:
        """Runs once per stage, on the summary (N, context_width) and the earlier parts (N, m, C, h, w)."""
        return self.context(summary) if hasattr(self, "context") else summary

    @abstractmethod
    def forward(self, state: Tensor, time: Tensor, condition: Tensor | None) -> Tensor:
        """Runs at every step. `time` holds one value in [0, 1], or one for each image."""
