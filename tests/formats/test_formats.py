"""Each zip holds a study and a model as a released version stored them. Add to these files, and never remake one."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from studies import pending, plan, run_here, store, table

import pfm
from pfm.history import read_history
from pfm.model.model import Model


@pytest.fixture(autouse=True, params=sorted(Path(__file__).parent.glob("*.zip")), ids=lambda file: file.stem)
def stored(request, tmp_path, monkeypatch):
    shutil.unpack_archive(request.param, tmp_path)
    monkeypatch.chdir(tmp_path)


def test_a_stored_model_draws_what_it_drew():
    model, drawn = Model.from_file(pfm.load("model.safetensors").file), np.load("drawn.npz")
    with torch.no_grad():
        images = model(torch.from_numpy(drawn["noise"]), torch.arange(2), guidance=2.0)
    np.testing.assert_allclose(images, drawn["images"], atol=1e-4)


def test_a_stored_study_keeps_its_models_and_resumes_its_checkpoint(command):
    (partial,) = store().root.glob("train/*.partial")
    begun = read_history(partial)
    command("keep")
    assert pending("train", "distill") == ["distill stopped, all stages", "train stopped, all stages"]
    run_here()
    assert {row["status"] for row in table().values()} == {"ok"}
    history = read_history(store().folder(plan().runs[1].training["all stages"]))
    assert len(begun) == 5 and history[:5] == begun and history[-1]["step"] == 10
