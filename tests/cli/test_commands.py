import subprocess
import sys

import numpy as np
import pytest
from helpers import random_model, tiny_recipe

from pfm.data.sources import load_images


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch, digits):
    monkeypatch.chdir(tmp_path)
    digits.first(150).save(tmp_path / "data.npz")
    random_model(tiny_recipe()).to_file().save(tmp_path / "model")
    (tmp_path / "empty").mkdir()


def test_from_images_to_a_score(command):
    assert command("prepare", "data.npz", "--out", "small.npz", "--size", 8, "--json").json()["shape"] == [150, 8, 8, 1]
    trained = command("train", "small.npz", "--out", "m.safetensors", "--degree", 2, "--steps", 4, "--set", "seed=1")
    assert "device: " in trained.err
    assert command("sample", "m.safetensors", "--n", 20, "--out", "a b", "--json").json()["ms_per_image"] > 0
    command("sample", "m.safetensors", "--n", 20, "--out", "s.npz")
    assert (load_images("a b").images == np.load("s.npz")["images"]).all()
    folder, file = (
        command("score", s, "data.npz", "--features", "classifier", "--json").json() for s in ("a b", "s.npz")
    )
    assert folder == file
    assert file["features"] == "classifier" and file["distance"] > file["floor"] > 0 and file["kid"] > 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("prepare nowhere --out o.npz", "nowhere does not exist"),
        ("prepare empty --out o.npz", "holds no images"),
        ("prepare model --out o.npz", "not a whole .npy or .npz"),
        ("prepare data.npz --out model/o.npz", "cannot be written"),
        ("train data.npz --out model", "already exists"),
        ("train data.npz --out o --degree 3", "do not divide a 16×16 image"),
        ("train data.npz --out o --set training.lrr=1", "Did you mean 'lr'"),
        ("train data.npz --out o --set lr", "expected KEY=VALUE"),
        ("train data.npz --out o --steps 5 --set training.lr=1e30", "diverged"),
        ("train data.npz --out o --device tpu", "Unknown device"),
        ("sample data.npz --n 1 --out o", "not a safetensors file"),
        ("sample model --n 1 --out . --overwrite", "holds files that are not samples"),
        ("sample model --n 1 --out o --steps 0", "steps: "),
        ("sample model --n 1 --out o --set degree=4", "only sampling settings"),
        ("sample model --out o --label 3", "learned no labels"),
        ("sample model --out o --keep 1", "go together"),
        ("sample model --out o --complete data.npz --keep 2", "leave at least one"),
        ("train data.npz --out o --from model --degree 4", "cannot change degree: 2 → 4"),
        ("train data.npz --out o --steps 1 --minutes 1", "not both"),
        ("train data.npz --out o --degree 1000", "less than or equal to 256"),
        ("train data.npz --out o --set out=x", "unknown key"),
        ("prepare data.npz --out o --size 9999", "less than or equal to 1024"),
        ("score data.npz data.npz --weights model", "not the 'inception' weights"),
        ("bench sampling", "experiment=fast"),
        ("status", "pfm init"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_no_file(words, message, command, tmp_path):
    before = set(tmp_path.rglob("*"))
    result = command(*words.split(), fails=True)
    assert message in result.err
    assert not result.out
    assert set(tmp_path.rglob("*")) == before


def test_help_and_planning_never_import_torch():
    code = "import sys, pfm.cli, pfm.driver, pfm.study.running; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
