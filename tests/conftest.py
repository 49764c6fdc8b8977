import os

# The tests run two at a time on two cores.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
for name in ("MLFLOW_TRACKING_URI", "SNAKEMAKE_PROFILE"):
    os.environ.pop(name, None)

import json  # noqa: E402
import sys  # noqa: E402
from pathlib import Path  # noqa: E402
from types import SimpleNamespace  # noqa: E402

import pytest  # noqa: E402

from pfm.cli import main  # noqa: E402
from pfm.data.sources import load_images  # noqa: E402

os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])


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
    """500 real digits at 16×16, 50 of each kind."""
    from pfm.data.dataset import Dataset

    data = load_images("digits", (16, 16))
    return Dataset(data.images[::10].copy(), data.labels[::10].copy())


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
