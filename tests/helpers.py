import time

import torch

from pfm.model.model import Model
from pfm.settings.reading import check, merge
from pfm.settings.recipe import Recipe

TINY_NETWORKS = {
    "mlp": {"width": 32, "depth": 1},
    "transformer": {"width": 16, "depth": 1},
    "unet": {"multipliers": [1, 2], "attention": [8]},
}


def tiny_recipe(backbone="mlp", **changes):
    network = {"backbone": backbone, "context_width": 16, **TINY_NETWORKS[backbone]}
    return check(Recipe, merge({"degree": 2, "network": network, "training": {"steps": 8, "batch": 16}}, changes))


def random_model(recipe, shape=(1, 16, 16)):
    """With no zero weights: the UNet's last layer starts at zero, and would hide any fault."""
    model, generator = Model(recipe, shape).eval(), torch.Generator().manual_seed(0)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.add_(0.03 * torch.randn(parameter.shape, generator=generator))
    return model


def same_weights(a, b):
    return a.weights.keys() == b.weights.keys() and all((a.weights[key] == b.weights[key]).all() for key in a.weights)


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result
