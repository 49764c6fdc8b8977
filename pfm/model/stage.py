"""The network of one stage, or of all stages when their weights are shared."""

import copy
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn

from pfm.flow.anchors import Anchor
from pfm.flow.frames import per_image
from pfm.flow.solvers import solve
from pfm.nets import BACKBONES, Backbone, Layout
from pfm.nets.context import ContextEncoder
from pfm.settings.recipe import Recipe, Shape

# A little wider than the pixels' range, so that pure black and white do not need infinite outputs.
CLEAN_RANGE = 1.02
# A clean prediction gives the velocity (clean - state) / (1 - τ). Adaptive solvers stop this far short of that pole.
END_GAP = 0.01


class StageNetwork(nn.Module):
    def __init__(self, recipe: Recipe, shape: Shape, index: int) -> None:
        super().__init__()
        settings = recipe.network
        layout = Layout(recipe.part_shape(shape), shape[2], recipe.degree - 1 if settings.shared else index)
        self.predicts_clean = settings.predict == "clean"
        self.literal = recipe.anchors == "literal"
        self.shared = settings.shared
        self.backbone = BACKBONES[settings.backbone](
            settings, replace(layout, earlier_parts=0) if self.literal else layout
        )
        self.encoder = self.anchor = None
        if layout.earlier_parts:
            self.encoder = ContextEncoder(layout, settings.context_width, settings.shared)
        if layout.earlier_parts and recipe.anchors != "noise":
            self.anchor = nn.Linear(settings.context_width, 2 * layout.part_size)
        self.leap: Backbone | None = None
        if recipe.distillation.length:
            self.add_leap()

    def add_leap(self) -> None:
        """The backbone that distillation trains. It starts as a copy of the first, and shares its condition."""
        self.leap = copy.deepcopy(self.backbone).requires_grad_(True)
        if hasattr(self.leap, "context"):
            del self.leap.context

    def begin(self, earlier: Tensor, stage: Tensor, noise: Tensor) -> tuple[Tensor, Tensor | None, Anchor | None]:
        """The stage's starting point, the condition for all its steps, and the law that the start came from.

        `stage` counts from 0, and holds one value or one for each image.
        """
        if self.encoder is None:
            return noise, None, None
        summary = self.encoder(earlier, stage)
        condition = None if self.literal else self.backbone.condition(summary, earlier)
        if self.anchor is None:
            return noise, condition, None
        output = self.anchor(summary).view(len(noise), -1, *noise.shape[2:])
        anchor = Anchor.from_network(output, first=per_image(stage == 0) if self.shared else None)
        return anchor.mean.detach() if self.literal else anchor.draw(noise), condition, anchor

    def forward(self, state: Tensor, time: Tensor, condition: Tensor | None) -> Tensor:
        """The clean part or the velocity, whichever this network predicts."""
        return self._bounded(self.backbone(state, time, condition))

    def guess(self, start: Tensor, condition: Tensor | None) -> Tensor:
        """The distilled guess at the finished part, in one evaluation."""
        assert self.leap is not None
        output = self._bounded(self.leap(start, start.new_zeros(1), condition))
        return output if self.predicts_clean else start + output

    def integrate(
        self,
        state: Tensor,
        condition: Tensor | None,
        times: Sequence[float],
        solver: str,
        tolerance: float | None = None,
    ) -> Tensor:
        """Carries `state` from the first of `times` to the finished part."""

        def predict(state: Tensor, time: float) -> Tensor:
            return self(state, state.new_full((1,), time), condition)

        def velocity(state: Tensor, time: float) -> Tensor:
            return (predict(state, time) - state) / (1 - time)

        if not self.predicts_clean:
            return solve(solver, predict, state, times, tolerance)
        # The last step is Euler's, which lands on the prediction itself and leaves no noise.
        inner = [times[0], 1 - END_GAP] if tolerance else times[:-1]
        return predict(solve(solver, velocity, state, inner, tolerance), inner[-1])

    def _bounded(self, output: Tensor) -> Tensor:
        return CLEAN_RANGE * torch.tanh(output.float()) if self.predicts_clean else output.float()
