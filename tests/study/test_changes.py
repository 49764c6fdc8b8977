"""What a change reruns."""

from pathlib import Path

import pytest
from studies import edit, pending, plan, run_here, set_variants, store, table, trained

from pfm.errors import PfmError
from pfm.study import source

pytestmark = pytest.mark.usefixtures("finished_study")


@pytest.fixture
def edit_source(monkeypatch):
    fingerprint = source._fingerprint

    def edit(name):
        monkeypatch.setattr(source, "_fingerprint", lambda file: "edited" if file.match(name) else fingerprint(file))
        source.source_of.cache_clear()

    yield edit
    source.source_of.cache_clear()


def test_a_sampling_change_trains_nothing(command):
    edit({"defaults.sampling.steps": 3})
    assert pending("samples") and not pending("train", "data", "classifier")
    assert "sampling.steps: 2 → 3" in command("status").out


def test_a_change_to_one_variant_retrains_it_alone_and_changing_back_reruns_nothing():
    edit({"experiments.mini.variants.linear.training.lr": 0.01})
    assert pending("train") == ["train linear, stage 1"]
    run_here()
    set_variants({"linear": {"degree": 1}, "quadratic": {"degree": 2}})
    assert not pending()


def test_distilling_reuses_the_trained_networks():
    before = trained()
    edit({"defaults.distillation.length": 0.5})
    run_here()
    assert trained() == before
    assert len(plan().of_kind("distill")) == 3 and table()["quadratic"]["status"] == "ok"


def test_data_is_known_by_its_content(digits):
    Path("my digits.npz").rename("moved.npz")
    edit({"defaults.data.source": "moved.npz"})
    assert pending() == ["table and report"]
    digits.first(119).save(Path("moved.npz"))
    assert len(pending("train")) == 3


def test_comments_are_not_source():
    assert source.without_comments('a = "#1"  # note\n\n# more\nb = 2\n') == 'a = "#1"\nb = 2'


def test_an_edit_of_the_report_trains_nothing(edit_source):
    edit_source("report/table.py")
    assert pending() == ["table and report"]


@pytest.mark.parametrize(("choice", "retrained"), [("keep", 0), ("retrain", 3)])
def test_an_edit_of_training_never_retrains_silently(choice, retrained, edit_source, command):
    before = trained()
    edit_source("training/loop.py")
    with pytest.raises(PfmError, match=r"pfm/training/loop\.py"):
        run_here()
    command("prune", "--yes")
    command(choice)
    assert len(pending("train")) == retrained
    run_here()
    assert before.items() <= trained().items()


def test_pruning_shows_first_and_spares_what_is_current(command):
    set_variants({"linear": {"degree": 1}})
    before = trained()
    assert "train quadratic, stage 2" in command("prune").out
    assert trained() == before
    command("prune", "--yes")
    assert len(trained()) == 1 and store().finished(plan().runs[0].model)
