import pytest
import torch
from helpers import TINY_NETWORKS, random_model, tiny_recipe
from torch.testing import assert_close
from torchcfm.models.unet import UNetModel

from pfm.model.model import Model
from pfm.settings.reading import check
from pfm.settings.recipe import Recipe


@pytest.mark.parametrize(("degree", "side"), [(8, 32), (2, 28), (7, 28)])
def test_the_unet_takes_strips_that_its_depth_does_not_divide(degree, side):
    model = Model(check(Recipe, {"degree": degree, "network": {"backbone": "unet"}}), (1, side, side), [1])
    noise = torch.randn(2, *model.noise_shape)
    assert model.draw_part(noise[:, :1], noise[:, 1]).shape == (2, 1, side // degree, side)


def test_the_linear_unet_is_torchcfms():
    ours = random_model(check(Recipe, {"degree": 1, "network": {"backbone": "unet"}}), (1, 32, 32)).network(0).backbone
    stock = UNetModel(dim=(1, 32, 32), num_channels=32, num_res_blocks=1)
    stock.load_state_dict(ours.unet.state_dict())
    state, time = torch.randn(2, 1, 32, 32), torch.rand(2)
    assert_close(ours(state, time, None), stock(time, state), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("backbone", TINY_NETWORKS)
def test_a_part_depends_on_the_earlier_ones(backbone, shared):
    model = random_model(tiny_recipe(backbone, anchors="noise", network={"shared": shared}), (3, 16, 8))
    noise = torch.randn(2, *model.noise_shape)
    assert not torch.allclose(model.draw_part(noise[:, :1], noise[:, 1]), model.draw_part(-noise[:, :1], noise[:, 1]))


def test_sixty_four_blocks():
    model = random_model(tiny_recipe(degree=64, partition="blocks"), (1, 32, 32))
    assert model(torch.randn(2, 64, 1, 4, 4)).shape == (2, 1, 32, 32)
