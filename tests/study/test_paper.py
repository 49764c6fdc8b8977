from pathlib import Path

import yaml
from studies import edit, plan, run_here, store, table

from pfm.metrics import complexity
from pfm.settings.reading import merge
from pfm.study.outcomes import read_result

SHIPPED = yaml.safe_load((Path(__file__).parents[2] / "params.yaml").read_text("utf-8"))["experiments"]
SMALL = {
    "data": {"source": "my digits.npz", "size": 8},
    "network": {"width": 32, "depth": 1, "multipliers": [1], "attention": [], "head_channels": None},
    "training": {"epochs": None, "steps": 2, "batch": 2},
    "sampling": {"solver": "euler", "steps": 1},
    "scoring": {"features": ["classifier"], "samples": 4},
}


def test_the_whole_paper_in_miniature(new_study, monkeypatch):
    monkeypatch.setattr(complexity, "NETWORKS", {"UNet": {"backbone": "unet", **SMALL["network"]}})
    monkeypatch.setattr(complexity, "DEGREES", (1,))
    monkeypatch.setattr(complexity, "STEPS", 1)
    paper = SHIPPED["paper"]
    variants = {name: merge(own, SMALL) for name, own in paper["variants"].items()}
    variants["linear"]["sampling"] = {"tolerance": 0.1}
    edit({"experiments": None})
    edit({"experiments": {"mini": paper | {"variants": variants, "complexity_side": 16}}})
    run_here(figures=["parts"])
    rows = table()
    assert [row["status"] for row in rows.values()] == ["ok"] * 10
    assert (rows["quartic"]["published_fid"], rows["quartic-literal"]["divergence"]) == ("65.8411", "inf")
    assert "published FID" in Path("results/mini/table.tex").read_text("utf-8")
    assert "4 (√d)" in Path("results/mini/complexity.md").read_text("utf-8")
    for name in ("samples-quartic", "parts"):
        assert Path(f"results/mini/{name}.pdf").read_bytes().startswith(b"%PDF")


def test_the_last_snapshot_is_the_finished_model(finished_study):
    edit({"defaults.scoring.snapshots": 2, "experiments.mini.variants": None})
    edit({"experiments.mini.variants": {"quadratic": {"degree": 2}}})
    run_here(figures=["snapshots"])
    (early, worse), (late, final) = read_result(store(), plan().runs[0].snapshots)["classifier"]
    row = table()["quadratic"]
    assert 0 < early < late == float(row["train_seconds"])
    assert worse != final == float(row["classifier_distance"])
    assert Path("results/mini/snapshots.png").exists()
