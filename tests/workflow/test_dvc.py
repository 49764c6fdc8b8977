import json
from pathlib import Path

import pytest
from studies import edit, pending, run_here, shell, table, trained


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path / "dvc site"))
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.org")


def commit():
    shell("git", "add", "--all")
    shell("git", "commit", "--message=Results")


def test_dvc_as_its_users_type_it(finished_study, tmp_path, monkeypatch):
    models = trained()
    shell("dvc", "remote", "add", "--default", "folder", str(tmp_path / "remote"))
    shell("dvc", "repro")
    assert trained() == models
    commit()
    shell("dvc", "push")
    first_table = Path("versioned/results/table.csv").read_bytes()

    # Models that DVC has never recorded, which `dvc exp run` would delete from its own outputs.
    edit({"defaults.training.steps": 11})
    run_here()
    models = trained()
    shell("git", "checkout", "params.yaml")
    shell("dvc", "exp", "run", "-S", "defaults.training.steps=11")
    assert trained() == models
    assert "defaults.training.steps" in shell("dvc", "params", "diff")
    change = json.loads(shell("dvc", "metrics", "diff", "--json"))["versioned/metrics.json"]
    assert change["linear.classifier_distance"]["new"] == pytest.approx(float(table()["linear"]["classifier_distance"]))
    shell("dvc", "plots", "show")
    assert "quadratic, stage 2" in Path("dvc_plots/index.html").read_text()
    commit()

    shell("git", "checkout", "HEAD~")
    shell("dvc", "checkout")
    assert Path("versioned/results/table.csv").read_bytes() == first_table
    assert trained() == models

    shell("git", "clone", ".", str(tmp_path / "clone"))
    monkeypatch.chdir(tmp_path / "clone")
    shell("dvc", "pull")
    shell("snakemake", "-n")
    assert not pending()
