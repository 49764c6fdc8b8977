import pytest
import torch
from helpers import random_model, tiny_recipe
from scipy.optimize import linear_sum_assignment

from pfm.errors import PfmError
from pfm.flow.divergence import OtDivergence
from pfm.model.inspection import mean_divergence
from pfm.training.flow_matching import ANCHOR_WEIGHT, FlowMatching

IMAGES = torch.rand(8, 1, 16, 16, generator=torch.Generator().manual_seed(0)) * 2 - 1


def draw(objective, images=IMAGES):
    return objective.draw(images, torch.arange(len(images)), torch.Generator().manual_seed(1))


@pytest.mark.parametrize("shared", [False, True])
def test_the_divergence_that_trains_the_anchors_is_the_one_in_the_table(shared):
    model = random_model(tiny_recipe(**{"training.anchor_loss": "divergence", "network.shared": shared}))
    objective = FlowMatching(model, 0 if shared else 1)
    objective.divergence = OtDivergence(model.path, 2)
    loss, velocity_losses = objective(*draw(objective, IMAGES[:1].expand(8, -1, -1, -1)))
    # The first stage is the OT path itself, and a network of its own never trains on it.
    expected = mean_divergence(model, IMAGES[:1]) * (1 if shared else 2)
    assert (loss - velocity_losses.mean()).item() / ANCHOR_WEIGHT == pytest.approx(expected, rel=1e-3)


def test_ot_coupling_gives_the_cheapest_pairs_and_leaves_the_images_in_place():
    coupled, plain = (
        draw(FlowMatching(random_model(tiny_recipe(degree=1, **{"training.coupling": coupling})), 0))
        for coupling in ("ot", "independent")
    )
    _, order = linear_sum_assignment(torch.cdist(IMAGES.flatten(1), plain[1].flatten(1)).square())
    assert coupled[0].equal(IMAGES) and coupled[1].equal(plain[1][order])


@pytest.mark.parametrize("changes", [{"degree": 2}, {"degree": 1, "labels": True}])
def test_ot_coupling_is_refused_where_it_would_bias_the_noise(changes):
    with pytest.raises(PfmError, match="needs degree: 1 and labels: false"):
        tiny_recipe(**changes, **{"training.coupling": "ot"})
