import re
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import TINY_NETWORKS, same_weights
from PIL import Image
from studies import edit, pending, run_here, table

import pfm
from pfm.data.dataset import Dataset
from pfm.errors import StoppedError
from pfm.study import source
from pfm.training.update import Updater

DOCS = Path(__file__).parents[1] / "docs"
TINY = {"network": {"width": 32, "depth": 1, "context_width": 16}, "training": {"batch": 64, "lr": 5e-3}}
SHADES = Dataset(
    np.tile(np.array([40, 215, 215, 215], np.uint8), 25).repeat(4).reshape(100, 2, 2, 1),
    np.tile([0, 1, 1, 1], 25),
    classes=np.array(["dark", "light"]),
)


def examples(page):
    return re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield
    sys.modules.pop("mine", None)


@pytest.fixture(scope="module")
def shades(tmp_path_factory):
    return pfm.train(SHADES, 2, steps=300, out=tmp_path_factory.mktemp("shades") / "model", **TINY)


def test_a_label_is_obeyed_and_without_one_classes_keep_their_shares(shades):
    assert (shades.sample(200, label="dark") < 128).mean() > 0.97
    assert (shades.sample(200, label="light") > 128).mean() > 0.97
    assert (shades.sample(1000) > 128).mean() == pytest.approx(0.75, abs=0.05)
    with pytest.raises(pfm.PfmError, match="Did you mean 'light'"):
        shades.sample(1, label="lihgt")


def test_completion_follows_the_part_that_is_kept(shades):
    dark, light = shades.complete(SHADES.images[:2], keep=1, n=100)[:, 1].reshape(2, -1)
    assert (dark < 128).mean() > 0.9 and (light > 128).mean() > 0.9


@pytest.mark.parametrize("backbone", TINY_NETWORKS)
def test_completion_keeps_its_parts_exactly_and_varies_the_rest(backbone, digits):
    network = {"backbone": backbone, **TINY_NETWORKS[backbone]}
    model = pfm.train(digits.first(3), 2, steps=1, network=network, training={"batch": 4})
    ways = model.complete(digits.images[:3], keep=1, n=2, label=digits.labels[0]).reshape(3, 2, 16, 16, 1)
    assert (ways[:, :, :8] == digits.images[:3, None, :8]).all()
    assert (ways[:, 0] != ways[:, 1]).any()


def test_training_further_starts_from_the_model_and_knows_its_classes_by_name(shades):
    renumbered = Dataset(SHADES.images, 2 - SHADES.labels, classes=np.array(["new", "light", "dark"]))
    further = pfm.train(renumbered, start=shades, steps=200, training={"lr": 1e-12}, distillation={"length": 0})
    assert (further.sample(100, label="dark") < 128).mean() > 0.95


def test_a_time_budget_becomes_steps_once(monkeypatch):
    take_step = Updater.__call__

    def interrupted(self, batch):
        if self.state.step == 2:
            signal.raise_signal(signal.SIGINT)
        return take_step(self, batch)

    with monkeypatch.context() as patch, pytest.raises(StoppedError) as stopped:
        patch.setattr(Updater, "__call__", interrupted)
        patch.setattr("pfm.training.loop.Trainer.seconds_per_step", lambda *_: 0.01)
        pfm.train(SHADES, 2, minutes=0.01, out="model.safetensors", **TINY)
    assert Image.open("model.preview.png").size == (8 * 4, 4 * 4)
    resumed = pfm.train(SHADES, 2, minutes=0.01, out="model.safetensors", **TINY)
    steps = resumed.settings.training.steps
    assert f"of {steps}." in str(stopped.value)
    assert same_weights(resumed.file, pfm.train(SHADES, 2, steps=steps, **TINY).file)


def test_the_smallest_budget_gives_a_step():
    assert pfm.train(SHADES, 2, minutes=1e-4, **TINY).settings.training.steps >= 1


def test_a_score_says_when_its_samples_are_copies(digits):
    result = pfm.score(digits.images[digits.split()[0][:50]], digits, "classifier")
    assert result["copies"] == 1 and "100% of the samples copy" in result["note"]


def test_saving_never_overwrites_unasked(shades):
    shades.save("model")
    with pytest.raises(pfm.PfmError, match="already exists"):
        shades.save("model")
    assert np.array_equal(pfm.load("model").sample(5, seed=1), shades.sample(5, seed=1))


@pytest.mark.parametrize(
    ("settings", "size", "parts"),
    [
        ({"degree": "sqrt"}, (12, 20), (3, 1, 4, 20)),
        ({"partition": "2x5"}, "12x20", (10, 1, 6, 4)),
        ({"partition": "quadrants", "path": "chebyshev"}, 256, (4, 1, 128, 128)),
    ],
)
def test_partitions_and_sizes(settings, size, parts, digits):
    model = pfm.train(digits.first(4), steps=1, size=size, network=TINY["network"], training={"batch": 2}, **settings)
    assert model.sample(1).size == np.prod(parts)
    assert model.settings.degree == parts[0]


@pytest.mark.parametrize("frame", ["anchor", "raw"])
def test_the_linear_matcher_is_torchcfms(frame):
    from torchcfm import ConditionalFlowMatcher

    x0, x1, t = torch.randn(4, 1, 4, 4), torch.randn(4, 1, 4, 4), torch.rand(4)
    ours = pfm.PolynomialFlowMatcher(degree=1, frame=frame).sample_location_and_conditional_flow(x0, x1, 1, t)
    torch.testing.assert_close(ours[:3], ConditionalFlowMatcher().sample_location_and_conditional_flow(x0, x1, t))


def test_the_examples_in_the_docs(digits):
    digits.save(Path("digits"))  # what is on disk comes before a named data set, and this is smaller
    namespace = {}
    for code in examples("python.md"):
        exec(re.sub(r"steps=\d{3,}", "steps=2", code), namespace)
    assert namespace["images"].shape == (64, 16, 16, 1) and namespace["result"]["distance"] > 0


def test_the_plugins_in_the_docs_and_the_trust_that_they_need(command, digits):
    module, usage = examples("extending.md")
    Path("mine.py").write_text(module)
    sys.path.append(str(Path.cwd()))
    digits.save(Path("digits"))
    exec(re.sub(r"steps=\d{3,}", "steps=2", usage), {})
    del sys.modules["mine"]
    assert "--trust mine" in command("sample", "mine.safetensors", "--out", "o.npz", fails=True).err
    assert "mine" not in sys.modules
    command("sample", "mine.safetensors", "--out", "o.npz", "--trust", "mine")


def test_a_plugin_in_params_yaml_is_part_of_the_source(finished_study):
    Path("mine.py").write_text(examples("extending.md")[0])
    network = {"backbone": "mine:Convolutions", "options": {"width": 4}, "predict": "clean"}
    edit({"defaults.network": None})
    edit({"defaults": {"network": network, "partition": "mine:Interlaced", "path": "mine:eased"}})
    run_here()
    assert table()["quadratic"]["status"] == "ok"
    Path("mine.py").write_text(Path("mine.py").read_text() + "edited = True\n")
    source._fingerprint.cache_clear()
    assert pending("train")
    with pytest.raises(pfm.PfmError, match=r"mine\.py"):
        run_here()
