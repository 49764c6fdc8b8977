"""Looking inside a model: an image on its way along ψ, and how far ψ strays from the OT path."""

import math

import numpy as np
import torch
from torch import Tensor

from pfm.data.tensors import to_pixels
from pfm.flow.divergence import OtDivergence
from pfm.flow.frames import clock, recover_path
from pfm.flow.noise import image_noise
from pfm.model.model import Model

TRACED_IMAGES = 6


@torch.no_grad()
def mean_divergence(model: Model, images: Tensor) -> float:
    """Equation 6 per pixel, as a mean over the stages and these real images."""
    degree = model.recipe.degree
    if model.recipe.anchors == "literal" and degree > 1:
        return math.inf  # ψ starts as a point, where the OT path has a spread
    divergence, parts = OtDivergence(model.path, degree).to(images.device), model.partition.split(images)
    means, spreads, total = torch.zeros_like(parts), torch.ones_like(parts), 0.0
    for stage in range(degree):
        which = torch.full((len(images),), stage, device=images.device)
        _, _, anchor = model.network(stage).begin(parts[:, :stage], which, parts[:, stage])
        if anchor:
            means[:, stage], spreads[:, stage] = anchor.mean, anchor.spread
        total += float(divergence(which, means, spreads, parts[:, stage]).mean())
    return total / degree


@torch.no_grad()
def trace(model: Model, device: torch.device) -> dict[str, np.ndarray]:
    """Draws a few images in many small steps, without the distilled leap.

    `frames` shows them at each step, `curve` is one pixel of ψ by stage and step, `polynomial` is that pixel's
    last stage drawn back through all its anchors, and `order` holds each pixel's part.
    """
    degree = model.recipe.degree
    u = torch.linspace(0, 1, max(8, 32 // degree) + 1, dtype=torch.float64)
    noise = image_noise(0, 0, TRACED_IMAGES, model.noise_shape, device)
    parts, anchors = torch.zeros_like(noise), torch.zeros(noise.shape, dtype=torch.float64)
    frames, paths = [], []
    for stage in range(degree):
        states = _states(model, parts[:, :stage], noise[:, stage], u).cpu().double()
        anchors[:, stage] = states[0]
        if model.recipe.frame == "anchor":
            earlier = anchors[:, :stage]
            states = torch.stack(
                [recover_path(model.path, at[None], w, earlier) for at, w in zip(u, states, strict=True)]
            )
        for state in states:
            parts[:, stage] = state.float()
            frames.append(to_pixels(model.partition.join(parts)).cpu())
        paths.append(states[:, 0].flatten(1))

    pixel = parts[0].flatten(1).diff(dim=0).abs().sum(0).argmax().item()  # the one that changes most between parts
    curve = torch.stack(paths)[..., int(pixel)]
    places = torch.arange(degree, dtype=torch.float32).view(1, -1, 1, 1, 1).expand(1, *model.noise_shape)
    arrays = {"frames": torch.stack(frames), "curve": curve, "order": model.partition.join(places)[0, 0].long()}
    if model.recipe.path == "lagrange":
        weights, _ = model.path(torch.linspace(1 - degree, 1, 20 * degree + 1, dtype=torch.float64), degree)
        arrays["polynomial"] = weights @ torch.cat([curve[:, 0], curve[-1:, -1]])
    return {name: array.numpy() for name, array in arrays.items()}


def _states(model: Model, earlier: Tensor, noise: Tensor, u: Tensor) -> Tensor:
    """A stage's state at each of the path's times `u`. The solver shows the network each one but the last."""
    stage = earlier.shape[1]
    network, times = model.network(stage), clock(model.path, u, stage + 1) if model.recipe.frame == "anchor" else u
    start, condition, _ = network.begin(earlier, noise.new_full((1,), stage, dtype=torch.long), noise)
    shown: list[Tensor] = []
    with network.register_forward_pre_hook(lambda _, inputs: shown.append(inputs[0])):
        part = network.integrate(start, condition, [0.0, *times[1:-1].tolist(), 1.0], "multistep")
    return torch.stack([*shown, part])
