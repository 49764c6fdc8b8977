import pytest
import torch
from scipy.interpolate import CubicSpline
from torch.testing import assert_close

from pfm.flow.frames import anchor_frame, clock, raw_frame, recover_path
from pfm.flow.paths import PATHS, make_path
from pfm.settings import recipe

lagrange = make_path("lagrange", 32)
STAGES = [1, 2, 4, 9]
U = torch.linspace(0.03, 0.97, 11, dtype=torch.float64)


@pytest.mark.parametrize("stage", STAGES)
def test_lagrange_passes_through_every_anchor(stage):
    nodes = torch.arange(1 - stage, 2, dtype=torch.float64)
    assert_close(lagrange(nodes, stage)[0], torch.eye(stage + 1, dtype=torch.float64))


def test_second_stage_is_the_papers_quadratic():
    assert_close(lagrange(U, 2)[0], torch.stack([U * (U - 1) / 2, 1 - U**2, U * (U + 1) / 2], dim=1))


@pytest.mark.parametrize("stage", [*STAGES, 32])
def test_lagrange_clock_has_its_closed_form(stage):
    assert_close(clock(lagrange, U, stage), U / (U + stage * (1 - U)))


@pytest.mark.parametrize("stage", STAGES)
def test_chebyshev_passes_through_every_anchor(stage):
    nodes = -torch.cos(torch.arange(stage + 1, dtype=torch.float64) * torch.pi / 9)
    local = (nodes - nodes[-2]) / (nodes[-1] - nodes[-2])
    assert_close(make_path("chebyshev", 9)(local, stage)[0], torch.eye(stage + 1, dtype=torch.float64))


@pytest.mark.parametrize("stage", STAGES)
def test_the_spline_is_scipys_natural_one(stage):
    expected = CubicSpline(range(1 - stage, 2), torch.eye(stage + 1), bc_type="natural")(U)
    assert_close(make_path("spline", 9)(U, stage)[0], torch.from_numpy(expected))


def test_the_settings_know_every_path():
    assert tuple(PATHS) == recipe.PATHS


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("path", [make_path(name, 9) for name in PATHS], ids=PATHS)
class TestEveryPath:
    def test_runs_from_its_anchor_to_its_part(self, path, stage):
        ends = torch.tensor([0, 1], dtype=torch.float64)
        assert_close(path(ends, stage)[0], torch.eye(stage + 1, dtype=torch.float64)[-2:])

    def test_rates_match_autograd(self, path, stage):
        jacobian = torch.autograd.functional.jacobian(lambda u: path(u, stage)[0].sum(0), U)
        assert_close(path(U, stage)[1], jacobian.T)

    def test_both_frames_give_one_conditional_path(self, path, stage):
        points = torch.randn(len(U), stage + 1, 2, 3, 4, dtype=torch.float64)
        w, _ = anchor_frame(clock(path, U, stage), points[:, -2], points[:, -1])
        assert_close(recover_path(path, U, w, points[:, :-2]), raw_frame(path, U, points)[0])
