import math

import pytest
import torch

from pfm.flow.paths import make_path
from pfm.flow.solvers import path_grid, solve, warped_grid
from pfm.settings.recipe import ADAPTIVE_SOLVERS

lagrange = make_path("lagrange", 64)
START = torch.ones(1, dtype=torch.float64)
EXACT = math.exp(math.sin(1))


def velocity(state, time):
    assert 0 <= time <= 1
    return state * math.cos(time)


@pytest.mark.parametrize("warp", [1, 2.5])
@pytest.mark.parametrize(
    ("name", "order"), [("euler", 1), ("multistep", 2), ("midpoint", 2), ("heun2", 2), ("heun3", 3), ("rk4", 4)]
)
def test_converges_at_its_order(name, order, warp):
    coarse, fine = (abs(solve(name, velocity, START, warped_grid(n, warp), None) - EXACT) for n in (128, 256))
    assert math.log2(coarse / fine) == pytest.approx(order, abs=0.15)


@pytest.mark.parametrize("name", ADAPTIVE_SOLVERS)
def test_adaptive_solvers_stay_inside_the_interval(name):
    assert solve(name, velocity, START, [0.0, 1.0], 1e-6).item() == pytest.approx(EXACT, abs=2e-3)


def test_the_paths_clock_is_a_warp_that_stops_growing():
    assert path_grid(8, lagrange, 3) == pytest.approx(warped_grid(8, 3))
    assert path_grid(8, lagrange, 64) == pytest.approx(warped_grid(8, 4))
