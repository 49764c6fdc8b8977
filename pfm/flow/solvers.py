"""ODE solvers. Each carries a state along `times`, which are plain floats so that no step waits for the device."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor

from pfm.flow.frames import clock
from pfm.flow.paths import Path

Velocity = Callable[[Tensor, float], Tensor]

# Past this stage the polynomial's clock would leave most of the way to the last step.
MAX_CLOCK_STAGE = 4


def warped_grid(steps: int, warp: float) -> list[float]:
    """Times from 0 to 1. A warp above 1 takes shorter steps near the noise."""
    return [step / (step + warp * (steps - step)) for step in range(steps + 1)]


def path_grid(steps: int, path: Path, stage: int) -> list[float]:
    """The anchor frame's times at even steps of the path's own."""
    u = torch.linspace(0, 1, steps + 1, dtype=torch.float64)
    return [0.0, *clock(path, u, min(stage, MAX_CLOCK_STAGE))[1:-1].tolist(), 1.0]


def euler(velocity: Velocity, state: Tensor, times: Sequence[float]) -> Tensor:
    for now, then in pairwise(times):
        state = state.add(velocity(state, now), alpha=then - now)
    return state


def multistep(velocity: Velocity, state: Tensor, times: Sequence[float]) -> Tensor:
    """Adams–Bashforth of order two on uneven steps: one evaluation a step, as Euler's."""
    previous, previous_step = None, 0.0
    for now, then in pairwise(times):
        step, slope = then - now, velocity(state, now)
        heading = slope if previous is None else slope.lerp(previous, -step / (2 * previous_step))
        state, previous, previous_step = state.add(heading, alpha=step), slope, step
    return state


OWN_SOLVERS = {"euler": euler, "multistep": multistep}


def library_solver(
    velocity: Velocity, state: Tensor, times: Sequence[float], name: str, tolerance: float | None
) -> Tensor:
    """One of torchdiffeq's: on `times` without a tolerance, or with one, adaptively between their ends."""
    from torchdiffeq import odeint

    def field(time: Tensor, state: Tensor) -> Tensor:
        # Adaptive solvers look past the end, where no network was trained.
        return velocity(state, min(float(time), times[-1]))

    grid = torch.tensor(times, dtype=state.dtype, device=state.device)
    if tolerance is None:
        return odeint(field, state, grid, method=name)[-1]
    options = {"dtype": state.dtype}  # its default, float64, is missing on Apple GPUs
    return odeint(field, state, grid[[0, -1]], method=name, rtol=tolerance, atol=tolerance, options=options)[-1]


def solve(name: str, velocity: Velocity, state: Tensor, times: Sequence[float], tolerance: float | None) -> Tensor:
    if own := OWN_SOLVERS.get(name):
        return own(velocity, state, times)
    return library_solver(velocity, state, times, name, tolerance)
