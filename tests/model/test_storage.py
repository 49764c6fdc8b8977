import pickle

import pytest
from helpers import TINY_NETWORKS, random_model, tiny_recipe

from pfm.errors import PfmError
from pfm.model import storage
from pfm.model.model import Model
from pfm.model.sampler import Sampler
from pfm.model.storage import ModelFile


@pytest.mark.parametrize("backbone", TINY_NETWORKS)
def test_one_file_holds_the_whole_model(backbone, plain, tmp_path):
    model = random_model(tiny_recipe(backbone, degree=4, partition="blocks", sampling={"steps": [3, 2, 2, 1]}))
    model.to_file().save(tmp_path / "model")
    loaded = Model.from_file(ModelFile.load(tmp_path / "model"))
    assert loaded.recipe == model.recipe
    assert (Sampler(loaded, plain).sample(3) == Sampler(model, plain).sample(3)).all()


@pytest.mark.parametrize("damage", [lambda whole: whole[:-9], lambda _: b"", pickle.dumps])
def test_damaged_and_pickled_files_are_refused(damage, tmp_path):
    random_model(tiny_recipe()).to_file().save(file := tmp_path / "model")
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(PfmError, match="not a safetensors file, or is cut short"):
        ModelFile.load(file)


def test_a_newer_format_asks_for_an_upgrade(tmp_path, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(storage, "FORMAT_VERSION", 99)
        random_model(tiny_recipe()).to_file().save(tmp_path / "model")
    with pytest.raises(PfmError, match=r"format version 99\. Upgrade"):
        ModelFile.load(tmp_path / "model")
