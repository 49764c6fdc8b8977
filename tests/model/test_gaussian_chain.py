"""The real sampler on an AR(1) chain, with each network replaced by the best possible one."""

import pytest
import torch
from helpers import tiny_recipe
from torch import nn

from pfm.flow.anchors import MAX_SPREAD, MIN_SPREAD
from pfm.model.model import Model

RHO = 0.8
SPREAD = 0.45  # of the anchor: any value serves


class LastPart(nn.Module):
    def forward(self, earlier, stage):
        return earlier[:, -1].flatten(1)


class BestAnchor(nn.Module):
    def forward(self, last):
        spread = torch.full_like(last, (SPREAD - MIN_SPREAD) / (MAX_SPREAD - MIN_SPREAD)).logit()
        return torch.cat([RHO * last, spread], dim=1)


class BestVelocity(nn.Module):
    """E[x - y | w] for the Gaussian anchor y and part x, given whatever the network is shown."""

    def __init__(self, anchor_variance, part_variance, covariance, centred=True):
        super().__init__()
        self.moments = anchor_variance, part_variance, covariance
        self.centred = centred  # whether the anchor has the part's mean, or else zero

    def condition(self, summary, earlier):
        return RHO * earlier[:, -1]

    def forward(self, state, tau, mean):
        y, x, xy = self.moments
        variance = (1 - tau) ** 2 * y + 2 * tau * (1 - tau) * xy + tau**2 * x
        part_mean = 0 if mean is None else mean
        anchor_mean = part_mean * self.centred
        surprise = state - (1 - tau) * anchor_mean - tau * part_mean
        return part_mean - anchor_mean + ((1 - tau) * (xy - y) + tau * (x - xy)) / variance * surprise


def covariance_error(anchors, degree):
    changes = {"network.shared": False, "network.predict": "velocity", "distillation.length": 0, "sampling.steps": 64}
    model = Model(tiny_recipe(degree=degree, anchors=anchors, **changes), (1, degree, 1))
    moments = {
        "learned": (SPREAD**2, 1 - RHO**2, 0),
        "noise": (1, 1 - RHO**2, 0, False),
        "literal": (RHO**2, 1, RHO**2),
    }
    model.network(0).backbone = BestVelocity(1, 1, 0)
    for network in map(model.network, range(1, degree)):
        network.backbone, network.encoder = BestVelocity(*moments[anchors]), LastPart()
        network.anchor = network.anchor and BestAnchor()
    # The whole sampler is linear in its noise, so unit vectors give its covariance exactly.
    response = model(torch.eye(degree).view(degree, degree, 1, 1, 1)).flatten(1)
    lags = (torch.arange(degree)[:, None] - torch.arange(degree)).abs()
    return (response.T @ response - RHO**lags).abs().max().item()


@pytest.mark.parametrize("degree", [2, 4])
@pytest.mark.parametrize("anchors", ["learned", "noise"])
def test_noise_and_context_give_the_right_law(anchors, degree):
    assert covariance_error(anchors, degree) < 0.005


@pytest.mark.parametrize("degree", [2, 4])
def test_literal_anchors_make_every_part_a_copy_of_the_first(degree):
    assert covariance_error("literal", degree) == pytest.approx(1 - RHO ** (degree - 1), abs=0.005)
