"""What the training loop asks of a loss."""

from abc import ABC, abstractmethod
from typing import Any

import torch
from torch import Tensor, nn

from pfm.model.model import Model


class Objective(nn.Module, ABC):
    """Chance enters only through `draw`, so a batch can be split over processes or memory with the same result."""

    model: Model

    @abstractmethod
    def draw(self, count: int, generator: torch.Generator) -> tuple[Tensor, ...]:
        """All the random numbers for `count` images, each tensor with a row for each image."""

    @abstractmethod
    def forward(self, images: Tensor, *draws: Any) -> tuple[Tensor, Tensor]:
        """The loss to lower, and the loss to show for each stage, as means over the images."""
