"""Training under real signals, real limits and torchrun."""

import signal
import subprocess
import sys

import numpy as np
import pytest
from helpers import same_weights

from pfm.model.storage import ModelFile

OPTIONS = ["--degree=2", "--steps=12", "--fp32", "--device=cpu", "--set=training.batch=15", "--set=network.width=32"]

# Dies in the middle of writing its third checkpoint.
KILLED = """
import os, pathlib, signal, pfm.cli, pfm.training.loop
pfm.training.loop.CHECKPOINT_SECONDS, write = 0, pathlib.Path.write_bytes
def write_or_die(path, content):
    if path.name == "000000003.checkpoint":
        write(path, content[:1000])
        os.kill(os.getpid(), signal.SIGKILL)
    return write(path, content)
pathlib.Path.write_bytes = write_or_die
pfm.cli.main()
"""


@pytest.fixture
def training(digits_file, command, tmp_path):
    command("train", digits_file, *OPTIONS, "--out", tmp_path / "plain")
    return ["train", str(digits_file), *OPTIONS, "--out", str(tmp_path / "model")]


def test_sigkill_during_a_checkpoint_write(training, command, tmp_path):
    assert subprocess.run([sys.executable, "-c", KILLED, *training]).returncode == -signal.SIGKILL
    assert not (tmp_path / "model").exists()
    assert "resuming from step 2" in command(*training).err
    assert same_weights(ModelFile.load(tmp_path / "model"), ModelFile.load(tmp_path / "plain"))


def test_a_full_disk(training, command, tmp_path):
    run = subprocess.run(["sh", "-c", 'ulimit -f 64; exec pfm "$@"', "sh", *training], capture_output=True, text=True)
    assert run.returncode == 1
    assert "Free some space" in run.stderr and "Traceback" not in run.stderr
    assert not (tmp_path / "model").exists()
    command(*training)
    assert same_weights(ModelFile.load(tmp_path / "model"), ModelFile.load(tmp_path / "plain"))


def test_two_processes_match_one(training, tmp_path):
    launcher = ["torchrun", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"]
    subprocess.run([*launcher, "-m", "pfm", *training], check=True)
    together = ModelFile.load(tmp_path / "model").weights
    for name, weights in ModelFile.load(tmp_path / "plain").weights.items():
        np.testing.assert_allclose(together[name], weights, atol=2e-5)
