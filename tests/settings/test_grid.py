import pytest

from pfm.errors import PfmError
from pfm.settings.experiment import Params
from pfm.settings.reading import check
from pfm.study.plan import make_plan


def params(**experiment):
    return check(Params, {"experiments": {"quick": experiment}})


def test_every_combination_is_a_variant_and_seeds_repeat_it():
    grid = {"degree": [2, 4], "network": {"backbone": ["mlp", "unet"]}, "seed": [3, 5]}
    variants = params(grid=grid, variants={"linear": {"degree": 1}}).expand().variants
    assert len(variants) == 5
    last = variants["degree=4, backbone=unet"]
    assert (last.degree, last.network.backbone, last.seeds) == (4, "unet", (3, 5))


def test_values_that_cannot_be_file_names_stay_distinct():
    variants = params(grid={"data.source": ["a/b", "a_b", "x" * 99, "x" * 100]}).expand().variants
    assert len(variants) == 4 and all("/" not in name and len(name) <= 80 for name in variants)


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"degree": 4}, "grid.degree: expected a list"),
        ({"degre": [4]}, "Did you mean 'degree'"),
        ({"degree": [4, 5]}, "grid.degree=5.degree: 5 parts"),
        ({key: list(range(100)) for key in "abcdefg"}, "past the limit"),
        ({}, "needs `variants` or a `grid`"),
    ],
)
def test_a_bad_grid_is_refused(grid, message):
    with pytest.raises(PfmError, match=message):
        params(grid=grid).expand()


@pytest.mark.parametrize(
    ("settings", "jobs"),
    [
        ({"grid": {"path": ["lagrange", "spline", "trigonometric"]}}, 2),
        ({"grid": {"path": ["lagrange", "spline", "trigonometric"]}, "frame": "raw"}, 5),
        ({"grid": {"path": ["lagrange", "spline"]}, "training.anchor_loss": "divergence"}, 3),
        ({"grid": {"anchors": ["learned", "noise"]}}, 3),
        ({"grid": {"partition": ["rows", "blocks", "2x1", "columns"]}}, 4),
    ],
)
def test_variants_share_the_stages_that_they_would_train_alike(settings, jobs):
    plan = make_plan(params(degree=2, network={"shared": False}, **settings))
    assert (len(plan.of_kind("train")), len(plan.of_kind("data"))) == (jobs, 1)
