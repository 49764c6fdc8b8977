"""The network of one stage, or of all stages when their weights are shared."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from pfm.flow.anchors import Anchor
from pfm.flow.frames import per_image
from pfm.flow.solvers import solve
from pfm.nets import Backbone, Layout, make_backbone
from pfm.nets.context import ContextEncoder
from pfm.settings.recipe import Recipe, Shape

# A little wider than the pixels' range, so that pure black and white do not need infinite outputs.
CLEAN_RANGE = 1.02
# A clean prediction gives the velocity (clean - state) / (1 - τ). Adaptive solvers stop this far short of that pole.
END_GAP = 0.01


@dataclass(frozen=True)
class Condition:
    """What all the steps of a stage share."""

    features: Tensor | None = None
    unlabelled: Tensor | None = None  # what guidance steers away from
    guidance: float = 1

    def apply(self, backbone: Backbone, state: Tensor, time: Tensor) -> Tensor:
        output = backbone(state, time, self.features).float()
        if self.unlabelled is None:
            return output
        return backbone(state, time, self.unlabelled).float().lerp(output, self.guidance)


class StageNetwork(nn.Module):
    def __init__(self, recipe: Recipe, part: Shape, image_width: int, classes: int, index: int) -> None:
        super().__init__()
        settings = recipe.network
        earlier_parts, width = recipe.degree - 1 if settings.shared else index, settings.context_width
        layout = Layout(part, image_width, earlier_parts, width if earlier_parts or classes else 0)
        self.predicts_clean = settings.predict == "clean"
        self.literal = recipe.anchors == "literal"
        self.shared = settings.shared
        blind = replace(layout, earlier_parts=0, context_width=0)
        self.backbone = make_backbone(settings, blind if self.literal else layout)
        self.encoder = ContextEncoder(layout, settings.shared) if earlier_parts else None
        self.anchor = nn.Linear(width, 2 * layout.part_size) if earlier_parts and recipe.anchors != "noise" else None
        self.labels = nn.Embedding(classes + 1, width) if classes else None  # the last stands for no label
        self.leap: Backbone | None = None
        if recipe.distillation.length:
            self.add_leap()

    def add_leap(self) -> None:
        """The backbone that distillation trains. It starts as a copy of the first, and shares its condition."""
        self.leap = copy.deepcopy(self.backbone).requires_grad_(True)
        if hasattr(self.leap, "context"):
            del self.leap.context

    def begin(
        self, earlier: Tensor, stage: Tensor, noise: Tensor, labels: Tensor | None = None, guidance: float = 1
    ) -> tuple[Tensor, Condition, Anchor | None]:
        """The stage's starting point, the condition for all its steps, and the law that the start came from.

        `stage` counts from 0, and holds one value or one for each image.
        """
        summary = None if self.encoder is None else self.encoder(earlier, stage)
        condition = self._condition(summary, earlier, labels, guidance)
        if self.anchor is None:
            return noise, condition, None
        # The anchor never sees the label, so that guidance compares two flows from one start.
        output = self.anchor(summary).view(len(noise), -1, *noise.shape[2:])
        anchor = Anchor.from_network(output, first=per_image(stage == 0) if self.shared else None)
        return anchor.mean.detach() if self.literal else anchor.draw(noise), condition, anchor

    def forward(self, state: Tensor, time: Tensor, condition: Condition) -> Tensor:
        """The clean part or the velocity, whichever this network predicts."""
        return self._bounded(condition.apply(self.backbone, state, time))

    def guess(self, start: Tensor, condition: Condition) -> Tensor:
        """The distilled guess at the finished part, in one evaluation."""
        assert self.leap is not None
        output = self._bounded(condition.apply(self.leap, start, start.new_zeros(1)))
        return output if self.predicts_clean else start + output

    def integrate(
        self, state: Tensor, condition: Condition, times: Sequence[float], solver: str, tolerance: float | None = None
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

    def _condition(self, summary: Tensor | None, earlier: Tensor, labels: Tensor | None, guidance: float) -> Condition:
        if self.labels is None:
            return Condition(None if summary is None or self.literal else self.backbone.condition(summary, earlier))

        def given(embedded: Tensor) -> Tensor:
            return self.backbone.condition(embedded if summary is None else summary + embedded, earlier)

        no_label = self.labels.weight[-1].expand(len(earlier), -1)
        if labels is None:
            return Condition(given(no_label))
        return Condition(given(self.labels(labels)), None if guidance == 1 else given(no_label), guidance)

    def _bounded(self, output: Tensor) -> Tensor:
        return CLEAN_RANGE * torch.tanh(output) if self.predicts_clean else output
