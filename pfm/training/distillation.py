"""Distillation: a second backbone learns to say, from a stage's anchor, where the first one's solver ends."""

import torch
from torch import Tensor

from pfm.flow.solvers import warped_grid
from pfm.model.model import Model
from pfm.training.objective import Batch, Objective

# Fixed, so that no sampling setting decides what is trained.
TEACHER_WARP = 2.5


class Distillation(Objective):
    def __init__(self, teacher: Model, index: int, teacher_steps: int) -> None:
        super().__init__(teacher.requires_grad_(False), index)
        self.grid = warped_grid(teacher_steps, TEACHER_WARP)
        teacher.network(index).add_leap()

    def draw(self, images: Tensor, labels: Tensor, generator: torch.Generator) -> Batch:
        noise = torch.randn(len(images), *self.model.noise_shape[1:], generator=generator, device=generator.device)
        return images, noise, *self.draw_tasks(labels, generator)

    def forward(self, images: Tensor, noise: Tensor, stage: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        network = self.model.network(self.index)
        earlier, _ = self.context_and_part(images, stage)
        with torch.no_grad():
            network.backbone.eval()
            start, condition, _ = network.begin(earlier, stage, noise, labels)
            target = network.integrate(start, condition, self.grid, "multistep")
        # Where the teacher's map jumps between two images, the median picks one and the mean blurs both.
        errors = (network.guess(start, condition) - target).abs().mean((1, 2, 3))
        return errors.mean(), self.by_stage(errors, stage)
