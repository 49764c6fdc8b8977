from pathlib import Path

import pytest

from pfm.errors import PfmError
from pfm.settings.experiment import Params
from pfm.study.plan import make_plan

SHIPPED = Params.read(Path(__file__).parents[2] / "params.yaml")
CLEAN = """defaults:
  training: {lr: 0.001, steps: 400000}
experiments:
  quick:
    variants:
      'no': {degree: 2}
"""


@pytest.fixture
def expand(tmp_path):
    def read(content):
        (tmp_path / "params.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return Params.read(tmp_path / "params.yaml").expand()

    return read


@pytest.mark.parametrize(
    "typed",
    [
        CLEAN.replace("0.001", "1e-3").replace("400000", "4e5").replace("'no'", "no"),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
    ],
)
def test_files_as_people_type_them(typed, expand):
    assert expand(typed) == expand(CLEAN)


@pytest.mark.parametrize(
    ("variant", "message"),
    [
        ("{degre: 2}", "variants.no: unknown key 'degre'. Did you mean 'degree'"),
        ("{training: {lr: -1}}", r"variants.no.training.lr: .*greater than 0"),
        ("{network: {backbone: unett}}", "Did you mean 'unet'"),
        ("{network: {heads: 2}}", "network: unknown key 'heads'"),
        ("{degree: 5}", "variants.no.degree: 5 parts .* do not divide"),
        ("{degree: 2, degree: 4}", "line 6: the key 'degree' is repeated"),
        ("{degree: 2}\nstorage:\xa0here\nmore: 1", "no-break space"),
        ("{degree: 2, sampling: {steps: [1, 2, 3]}}", "3 counts for 2 stages"),
        ("{frame: raw, network: {predict: clean}}", "needs network.predict: velocity"),
    ],
)
def test_a_refusal_names_the_key(variant, message, expand):
    with pytest.raises(PfmError, match=message):
        expand(CLEAN.replace("{degree: 2}", variant))


@pytest.mark.parametrize("name", SHIPPED.experiments)
def test_every_shipped_experiment_plans_with_its_weights_before_its_training(name):
    plan = make_plan(SHIPPED, name)
    features = {job.id for job in plan.of_kind("weights", "classifier")}
    assert features
    assert all(features <= set(job.after) for job in plan.of_kind("train"))


def test_the_paper_has_a_job_for_each_variant_and_stage():
    assert len(make_plan(SHIPPED, "paper").of_kind("train", "distill")) == 2 * (1 + 2 + 4 + 2 + 4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: " + "[" * 5000 + "]" * 5000, "levels deep"),
        ("a: &a [*a]", "levels deep"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)), "aliases expanded"),
        ("#" * 1_000_001, "larger than"),
    ],
    ids=["deep", "circular", "multiplying", "long"],
)
def test_files_past_the_limits_are_refused(text, message, expand):
    with pytest.raises(PfmError, match=message):
        expand(text)
