"""The loss of one stage, given the real earlier parts."""

import torch
from torch import Tensor
from torch.nn import functional as F

from pfm.flow.anchors import Anchor
from pfm.flow.divergence import OtDivergence
from pfm.flow.frames import anchor_frame, raw_frame
from pfm.model.model import Model
from pfm.training.objective import Batch, Objective

# The anchors share their encoder with the velocity, which matters more.
ANCHOR_WEIGHT = 0.1
# A clean prediction's error is weighed as the velocity's, 1 / (1 - τ), but no more than 1 / this.
MIN_REMAINING = 0.2
# Of logit-normal times. The image is decided near the noise, so most of the training goes there.
TIME_MEAN, TIME_SPREAD = -0.8, 1.3


class FlowMatching(Objective):
    def __init__(self, model: Model, index: int) -> None:
        super().__init__(model, index)
        wanted = self.recipe.training.anchor_loss == "divergence"
        self.divergence = OtDivergence(model.path, self.recipe.degree, nodes=4) if wanted else None

    def draw(self, images: Tensor, labels: Tensor, generator: torch.Generator) -> Batch:
        recipe, count, device = self.recipe, len(images), generator.device
        # Only the raw frame needs the earlier anchors.
        noises = self.index + 1 if recipe.frame == "raw" else 1
        noise = torch.randn(count, noises, *self.model.noise_shape[1:], generator=generator, device=device)
        if recipe.training.coupling == "ot":
            noise = _paired_with(images, noise)
        if recipe.training.times == "uniform":
            time = torch.rand(count, generator=generator, device=device)
        else:
            time = torch.sigmoid(torch.randn(count, generator=generator, device=device) * TIME_SPREAD + TIME_MEAN)
        return images, noise, time, *self.draw_tasks(labels, generator)

    def forward(
        self, images: Tensor, noise: Tensor, time: Tensor, stage: Tensor, labels: Tensor
    ) -> tuple[Tensor, Tensor]:
        network = self.model.network(self.index)
        earlier, part = self.context_and_part(images, stage)
        start, condition, anchor = network.begin(earlier, stage, noise[:, -1], labels)
        if self.recipe.frame == "anchor":
            state, velocity = anchor_frame(time, start, part)
        else:
            points = torch.cat([self._earlier_anchors(earlier, noise), start[:, None], part[:, None]], dim=1)
            state, velocity = raw_frame(self.model.path, time, points)

        output = network(state, time, condition)
        if network.predicts_clean:
            errors = (output - part).square().mean((1, 2, 3)) / (1 - time).clamp(min=MIN_REMAINING).square()
        else:
            errors = (output - velocity).square().mean((1, 2, 3))
        anchor_loss = 0 if anchor is None else self._anchor_loss(anchor, stage, earlier, part)
        return errors.mean() + ANCHOR_WEIGHT * anchor_loss, self.by_stage(errors, stage)

    def _anchor_loss(self, anchor: Anchor, stage: Tensor, earlier: Tensor, part: Tensor) -> Tensor:
        if self.divergence is None:
            return anchor.negative_log_likelihood(part)
        # y_0 is noise, and parts stand in for the other earlier anchors, as they do in the raw frame.
        places = torch.arange(earlier.shape[1] + 1, device=part.device).view(-1, 1, 1, 1)
        own = places == stage.view(-1, 1, 1, 1, 1)
        means = anchor.mean[:, None].where(own, F.pad(earlier, (0, 0, 0, 0, 0, 0, 1, 0)))
        return self.divergence(stage, means, anchor.spread[:, None].where(own, places == 0), part).mean()

    def _earlier_anchors(self, earlier: Tensor, noise: Tensor) -> Tensor:
        """y_0 … y_{j-2}. Each part stands in for the anchor made from it, so no stage waits for another."""
        if self.recipe.anchors == "noise" or self.index == 0:
            return noise[:, :-1]
        return torch.cat([noise[:, :1], earlier[:, :-1]], dim=1)


def _paired_with(images: Tensor, noise: Tensor) -> Tensor:
    """The noise in the order of TorchCFM's exact transport plan, which for equal weights is a permutation."""
    from torchcfm.optimal_transport import OTPlanSampler

    return noise[OTPlanSampler("exact").get_map(noise, images).argmax(0)]
