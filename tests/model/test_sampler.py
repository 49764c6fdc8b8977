import numpy as np
import pytest
import torch
from helpers import TINY_NETWORKS, random_model, tiny_recipe

from pfm.devices import Device, pick_device
from pfm.errors import DivergedError, PfmError
from pfm.model.sampler import Sampler


def difference(a, b):
    return np.abs(a.astype(int) - b)


@pytest.mark.parametrize("backbone", TINY_NETWORKS)
def test_an_image_depends_on_its_seed_and_index_alone(backbone, plain):
    model = random_model(tiny_recipe(backbone))
    many, few = Sampler(model, plain).sample(12, seed=3), Sampler(model, plain, batch=3).sample(7, seed=3)
    assert difference(many[:7], few).max() <= 1
    assert difference(many, Sampler(model, plain).sample(12, seed=4)).mean() > 5


@pytest.mark.parametrize("backbone", TINY_NETWORKS)
def test_the_tuned_path_matches_plain_fp32(backbone):
    model, tuned = random_model(tiny_recipe(backbone)), Device(pick_device().handle, bf16=True)
    noise = torch.randn(8, *model.noise_shape)
    with torch.no_grad():
        with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH):
            expected = model(noise)
        with tuned.autocast():
            found = Sampler(model, tuned).model(noise.to(tuned.handle)).cpu()
    assert (found - expected).abs().mean() < 0.02 * expected.std()


def test_the_context_is_encoded_once_a_stage_and_steps_are_per_stage(plain):
    sampler, calls = Sampler(random_model(tiny_recipe(degree=4, sampling={"steps": [5, 3, 2, 1]})), plain), []
    sampler.model.network(0).encoder.register_forward_hook(lambda *_: calls.append(None))
    assert sampler.evaluations(4) == 11
    assert len(calls) == 4


def test_solvers_agree_when_given_enough_steps(plain):
    def draw(solver):
        recipe = tiny_recipe(sampling={"solver": solver, "steps": 200, "leap": False}, network={"predict": "velocity"})
        return Sampler(random_model(recipe), plain).sample(4)

    assert difference(draw("multistep"), draw("dopri5")).max() <= 1


def test_non_finite_samples_are_refused(plain):
    model = random_model(tiny_recipe())
    model.network(0).backbone.write.bias.data[0] = torch.nan
    with pytest.raises(DivergedError, match="non-finite"):
        Sampler(model, plain).sample(2)


def test_a_batch_too_large_for_the_device_is_split(plain):
    def run_out_of_memory(model, inputs):
        if len(inputs[0]) > 3:
            raise torch.OutOfMemoryError

    sampler = Sampler(random_model(tiny_recipe()), plain)
    whole = sampler.sample(10)
    sampler.model.register_forward_pre_hook(run_out_of_memory)
    assert difference(sampler.sample(10), whole).max() <= 1


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_a_missing_gpu_is_never_swapped_for_the_cpu():
    with pytest.raises(PfmError, match="'cuda' was asked for and cannot be used"):
        pick_device("cuda")
