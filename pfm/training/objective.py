"""What the training loop asks of a loss, and what all losses share."""

from abc import ABC, abstractmethod
from typing import Any

import torch
from torch import Tensor, nn

from pfm.model.model import Model

# The share of images shown without their label, which guidance and completion need.
UNLABELLED = 0.15

# Tensors with a row for each image.
Batch = tuple[Tensor, ...]


class Objective(nn.Module, ABC):
    """Chance enters only through `draw`, so a batch can be split over processes or memory with the same result."""

    def __init__(self, model: Model, index: int) -> None:
        super().__init__()
        self.model, self.recipe, self.index = model, model.recipe, index

    @abstractmethod
    def draw(self, images: Tensor, labels: Tensor, generator: torch.Generator) -> Batch:
        """The arguments of `forward`."""

    @abstractmethod
    def forward(self, *batch: Any, **_: Any) -> tuple[Tensor, Tensor]:
        """The loss to lower, and the loss to show for each stage, as means over the images."""

    def draw_tasks(self, labels: Tensor, generator: torch.Generator) -> tuple[Tensor, Tensor]:
        """Each image's stage and the label that it is shown with. Shared weights take all stages in turn."""
        count, degree, device = len(labels), self.recipe.degree, generator.device
        stage = torch.full((count,), self.index, device=device)
        if self.recipe.network.shared:
            first = torch.randint(degree, (), generator=generator, device=device)
            stage = (first + torch.arange(count, device=device)) % degree
        if self.model.classes:
            hidden = torch.rand(count, generator=generator, device=device) < UNLABELLED
            labels = labels.masked_fill(hidden, len(self.model.classes))
        return stage, labels

    def context_and_part(self, images: Tensor, stage: Tensor) -> tuple[Tensor, Tensor]:
        parts = self.model.partition.split(images)
        if not self.recipe.network.shared:
            return parts[:, : self.index], parts[:, self.index]
        drawn = torch.arange(parts.shape[1] - 1, device=parts.device) < stage[:, None]
        own = parts[torch.arange(len(parts), device=parts.device), stage]
        return parts[:, :-1] * drawn[..., None, None, None], own

    def by_stage(self, errors: Tensor, stage: Tensor) -> Tensor:
        """The mean error of each stage that this network learns."""
        if not self.recipe.network.shared:
            return errors.mean(0, keepdim=True)
        members = stage[:, None] == torch.arange(self.recipe.degree, device=stage.device)
        return (errors[:, None] * members).mean(0) * self.recipe.degree
