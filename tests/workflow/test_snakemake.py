import os
import re
import sys
import zipfile
from pathlib import Path

import pytest
from studies import edit, set_variants, shell, table, trained

from pfm.model.storage import ModelFile
from pfm.report.figures import FIGURES


def test_the_real_workflow_in_miniature(new_study):
    set_variants({"it's $HOME": {"degree": 2}, "wild": {"degree": 1, "training": {"lr": 1e30}}})
    assert "error: Training diverged" in shell("snakemake", "--cores=1", fails=True)
    good, wild = table().values()
    assert float(good["ms_per_image"]) > 0 and float(good["classifier_distance"]) > float(good["classifier_floor"])
    assert (good["degree"], good["evaluations"], wild["status"]) == ("2", "4", "failed")
    assert ModelFile.load(Path("results/mini/models/it's $HOME.safetensors")).recipe.degree == 2
    sources = re.findall(r'(?:src|href)="(.{5})', Path("results/mini/report.html").read_text("utf-8"))
    assert all(Path(f"results/mini/{name}.pdf").exists() for name in FIGURES if name != "snapshots")
    assert len(sources) == 8 and set(sources) == {"data:"}


def test_a_finished_study_has_nothing_to_do_whatever_its_timestamps(finished_study):
    before = trained()
    Path("my digits.npz").touch()
    assert "Nothing to be done" in shell("snakemake")
    assert trained() == before


@pytest.mark.parametrize(
    ("changes", "words", "message"),
    [({"defaults.training.stepz": 1}, [], "Did you mean 'steps'"), ({}, ["--config", "steps=1"], "only 'experiment'")],
)
def test_bad_settings_are_refused_before_any_job(changes, words, message, new_study):
    edit(changes)
    assert message in shell("snakemake", *words, fails=True)
    assert not Path("artifacts").exists()


def test_a_study_made_from_the_wheel_plans_the_paper_for_slurm(tmp_path, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    shell(sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={tmp_path}")
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)
    (tmp_path / "a study").mkdir()
    monkeypatch.chdir(tmp_path / "a study")
    Path(".gitignore").write_text("mine")
    assert "kept your .gitignore" in shell("pfm", "init", ".")
    assert Path(".gitignore").read_text() == "mine"
    assert re.search(r"^train +26$", shell("snakemake", "-n", "--profile", "slurm"), re.MULTILINE)
