"""Distillation: a second backbone learns to say, from a stage's anchor, where the first one's solver ends."""

import torch
from torch import Tensor

from pfm.flow.solvers import warped_grid
from pfm.model.model import Model
from pfm.training.flow_matching import by_stage, context_and_part, draw_stages
from pfm.training.objective import Objective

# Fixed, so that no sampling setting decides what is trained.
TEACHER_WARP = 2.5


class Distillation(Objective):
    def __init__(self, teacher: Model, index: int, teacher_steps: int) -> None:
        super().__init__()
        self.model, self.index = teacher.requires_grad_(False), index
        self.grid = warped_grid(teacher_steps, TEACHER_WARP)
        network = teacher.network(index)
        network.add_leap()

    def draw(self, count: int, generator: torch.Generator) -> tuple[Tensor, ...]:
        noise = torch.randn(count, *self.model.noise_shape[1:], generator=generator, device=generator.device)
        return noise, draw_stages(self.model.recipe, self.index, count, generator)

    def forward(self, images: Tensor, noise: Tensor, stage: Tensor) -> tuple[Tensor, Tensor]:
        network = self.model.network(self.index)
        earlier, _ = context_and_part(self.model, self.index, images, stage)
        with torch.no_grad():
            network.backbone.eval()
            start, condition, _ = network.begin(earlier, stage, noise)
            target = network.integrate(start, condition, self.grid, "multistep")
        # Where the teacher's map jumps between two images, the median picks one and the mean blurs both.
        errors = (network.guess(start, condition) - target).abs().mean((1, 2, 3))
        return errors.mean(), by_stage(self.model.recipe, errors, stage)
