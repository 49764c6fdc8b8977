"""Paths through the anchors. A path is linear in its points, so it is only its weights and their rates.

Stage j (from 1) of k runs in local time u from its anchor y_{j-1} at u = 0 to its part x_j at u = 1.
"""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional as F

from pfm.plugins import load_plugin

# The weights of y_0 … y_{j-1}, x_j and their derivatives in u, each (N, j + 1).
Weights = tuple[Tensor, Tensor]
# Maps times (N,) and a stage to its weights, for a model of one degree.
Path = Callable[[Tensor, int], Weights]


def lagrange(u: Tensor, stage: int, degree: int) -> Weights:
    """The polynomial of degree j on equally spaced nodes."""
    return _polynomial(u, torch.arange(stage + 1, dtype=u.dtype, device=u.device))


def chebyshev(u: Tensor, stage: int, degree: int) -> Weights:
    """The polynomial of degree j on the first of the k + 1 Chebyshev–Lobatto nodes."""
    return _polynomial(u, -torch.cos(torch.arange(stage + 1, dtype=u.dtype, device=u.device) * (torch.pi / degree)))


def straight(u: Tensor, stage: int, degree: int) -> Weights:
    return _last_two(stage, (1 - u, u), (-torch.ones_like(u), torch.ones_like(u)))


def trigonometric(u: Tensor, stage: int, degree: int) -> Weights:
    """A quarter of a circle, which keeps the variance constant."""
    cos, sin = torch.cos(u * (torch.pi / 2)), torch.sin(u * (torch.pi / 2))
    return _last_two(stage, (cos, sin), (-sin * (torch.pi / 2), cos * (torch.pi / 2)))


def spline(u: Tensor, stage: int, degree: int) -> Weights:
    """The last piece of the natural cubic spline: the straight line, bent by the curvature at its anchor."""
    curvature, pivot = [0.0] * (stage + 1), 0.0
    for node in range(1, stage):  # the forward sweep of the spline's tridiagonal system
        pivot = 1 / (4 - pivot)
        second_difference = {node - 1: 6, node: -12, node + 1: 6}
        curvature = [pivot * (second_difference.get(n, 0) - before) for n, before in enumerate(curvature)]
    # Filled on the device, since a CUDA graph cannot copy from the host.
    bend, left = torch.stack([u.new_full((), value / 6) for value in curvature]), (1 - u)[:, None]
    weights, rates = straight(u, stage, degree)
    return weights + (left**3 - left) * bend, rates + (1 - 3 * left**2) * bend


def _polynomial(u: Tensor, nodes: Tensor) -> Weights:
    nodes = (nodes - nodes[-2]) / (nodes[-1] - nodes[-2])
    weights = u.new_ones(len(u), len(nodes))
    rates = torch.zeros_like(weights)
    for node in nodes:
        own = nodes == node
        slope = torch.where(own, 0, 1 / (nodes - node))
        factor = torch.where(own, 1, (u[:, None] - node) * slope)
        weights, rates = weights * factor, rates * factor + weights * slope
    return weights, rates


def _last_two(stage: int, weights: tuple[Tensor, Tensor], rates: tuple[Tensor, Tensor]) -> Weights:
    return F.pad(torch.stack(weights, 1), (stage - 1, 0)), F.pad(torch.stack(rates, 1), (stage - 1, 0))


PATHS = {path.__name__: path for path in (lagrange, chebyshev, straight, spline, trigonometric)}


def make_path(name: str, degree: int) -> Path:
    return partial(PATHS.get(name) or load_plugin(name), degree=degree)
