import math

import pytest
import torch
from helpers import random_model, tiny_recipe

from pfm.flow.divergence import OtDivergence
from pfm.flow.frames import raw_frame
from pfm.flow.paths import PATHS, make_path
from pfm.model.inspection import mean_divergence, trace
from pfm.model.sampler import Sampler


@pytest.mark.parametrize("name", PATHS)
def test_the_closed_form_is_monte_carlos(name):
    generator, path, count = torch.Generator().manual_seed(0), make_path(name, 4), 200_000
    means, spreads, part = torch.tensor([0, 0.8, -0.5]), torch.tensor([1, 0.4, 0.6]), 0.7
    u = torch.rand(count, generator=generator, dtype=torch.float64)

    def psi(anchors):
        points = torch.cat([anchors, torch.tensor([part])]).double().expand(count, -1)
        return raw_frame(path, u, points[..., None, None, None])[0].flatten()

    # ψ is linear in the anchors, so moving each by its spread gives its variance.
    variance = sum((psi(means + step) - psi(means)).square() for step in spreads.diag())
    ot, ours = torch.distributions.Normal(u * part, 1 - u), torch.distributions.Normal(psi(means), variance.sqrt())
    drawn = ot.mean + ot.stddev * torch.randn(count, generator=generator)
    estimate = (ot.log_prob(drawn) - ours.log_prob(drawn)).mean()

    shaped = means.view(1, 3, 1, 1, 1), spreads.view(1, 3, 1, 1, 1), torch.full((1, 1, 1, 1), part)
    assert OtDivergence(path, 4)(torch.tensor([2]), *shaped).item() == pytest.approx(estimate.item(), rel=0.02)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [({"anchors": "noise", "path": "straight"}, 0), ({"degree": 1}, 0), ({"anchors": "literal"}, math.inf)],
)
def test_the_ot_path_scores_zero_and_noiseless_anchors_infinity(changes, expected):
    model = random_model(tiny_recipe(**changes))
    assert mean_divergence(model, torch.rand(3, 1, 16, 16)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("frame", ["anchor", "raw"])
def test_a_trace_ends_in_the_samplers_image_and_its_polynomial_meets_the_anchors(frame, plain):
    model = random_model(tiny_recipe(degree=4, path="lagrange", frame=frame))
    arrays, sampled = trace(model, torch.device("cpu")), Sampler(model, plain).sample(6)
    assert abs(arrays["frames"][-1].astype(int) - sampled).max() <= 1
    assert arrays["polynomial"][::20] == pytest.approx([*arrays["curve"][:, 0], arrays["curve"][-1, -1]])
    assert (arrays["order"][:, 0] == torch.arange(16).numpy() // 4).all()
