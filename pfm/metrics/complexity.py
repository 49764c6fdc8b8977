"""The paper's Table 1: what cutting an image into k parts saves at equal steps, in theory, in FLOPs and in time."""

from functools import partial
from typing import Any

from pfm.compiling import count_operations
from pfm.devices import Device
from pfm.metrics.timing import ROUNDS, sampling_turn, time_turns
from pfm.model.model import Model
from pfm.model.sampler import Sampler
from pfm.settings.partitions import square_root_degree
from pfm.settings.reading import check
from pfm.settings.recipe import Recipe

NETWORKS = {
    "transformer, a token a pixel": {"backbone": "transformer", "patch": 1},
    "transformer, 2×2 patches": {"backbone": "transformer", "patch": 2},
    "UNet": {"backbone": "unet"},
}
DEGREES = (1, 2, 4)
STEPS = 4


def partition_speedups(device: Device, rounds: int = ROUNDS, side: int = 64) -> list[dict[str, Any]]:
    """Times the whole sampler, context passes and all. The weights are untrained, which does not change the time."""
    rows, root = [], square_root_degree(side)
    titles = {k: str(k) for k in DEGREES} | {root: f"{root} (√d)"}
    for name, network in NETWORKS.items():
        recipes = {k: check(Recipe, {"degree": k, "network": network, "sampling": {"steps": STEPS}}) for k in titles}
        samplers = {k: Sampler(Model(recipe, (1, side, side)), device) for k, recipe in recipes.items()}
        flops = {k: count_operations(partial(sampler.sample, 1)) for k, sampler in samplers.items()}
        times = time_turns({k: partial(sampling_turn, s, s.batch) for k, s in samplers.items()}, rounds)
        rows += [
            {"network": name, "k": title, "GFLOP per image": flops[k] / 1e9, **times[k], "speedup in theory": k}
            | {"in FLOPs": flops[1] / flops[k], "measured": times[1]["ms_per_image"] / times[k]["ms_per_image"]}
            for k, title in titles.items()
        ]
    return rows
