import json
import os
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import studies

from pfm.cli import main
from pfm.data.dataset import Dataset
from pfm.data.sources import load_images

# Nothing above imports torch, which reads this. The tests run two at a time on two cores.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
for name in ("MLFLOW_TRACKING_URI", "SNAKEMAKE_PROFILE"):
    os.environ.pop(name, None)
os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])


def pytest_collection_modifyitems(items):
    """The long tests go first, so that both workers end together."""
    items.sort(key=lambda item: item.path.parent.name != "workflow")


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PFM_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def real_data():
    if "PFM_TEST_DATA" not in os.environ:
        pytest.skip("PFM_TEST_DATA does not name the folder of real data")
    return Path(os.environ["PFM_TEST_DATA"])


@pytest.fixture(scope="session")
def digits():
    """500 real digits at 16×16, shuffled."""
    data = load_images("digits", (16, 16))
    order = data.split()[1]
    return Dataset(data.images[order], data.labels[order])


@pytest.fixture(scope="session")
def digits_file(digits, tmp_path_factory):
    file = tmp_path_factory.mktemp("data") / "digits.npz"
    digits.save(file)
    return file


@pytest.fixture(scope="session")
def plain():
    """The CPU in fp32."""
    from pfm.devices import pick_device

    return pick_device("cpu", fp32=True)


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs the real entry point in this process, which saves importing torch for each call."""

    def run(*words, fails=False):
        monkeypatch.setattr(sys, "argv", ["pfm", *map(str, words)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        assert bool(ended.value.code) == fails, (ended.value.code, err)
        return SimpleNamespace(out=out, err=f"{err}{ended.value.code}", json=lambda: json.loads(out))

    return run


@pytest.fixture
def new_study(digits, tmp_path, monkeypatch):
    (tmp_path / "a study").mkdir()
    monkeypatch.chdir(tmp_path / "a study")
    studies.create(digits)


@pytest.fixture(scope="session")
def finished_original(digits, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("finished"))
        patch.setenv("PFM_CACHE", str(tmp_path_factory.mktemp("cache")))
        studies.create(digits)
        studies.run_here()
    return folder


@pytest.fixture
def finished_study(finished_original, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(finished_original, tmp_path / "a study"))
