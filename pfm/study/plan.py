"""The jobs of an experiment. Variants that need the same work share the job."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from pfm.data.locating import fingerprint
from pfm.files import atomic, digest
from pfm.settings.experiment import Params, Variant
from pfm.settings.recipe import Recipe
from pfm.study.source import source_of, source_of_plugins

TRAINING_KINDS = ("train", "distill")
TIMED_KINDS = ("complexity", "timing")
# Jobs read their plan from here, so that editing params.yaml cannot change a run under way.
RUNNING_PLAN = Path(".snakemake/pfm/plan.json")


@dataclass(frozen=True)
class Job:
    """The id is KIND/SETTINGS-CODE: a hash of the settings and one of the source, both with all upstream."""

    id: str
    label: str
    settings: dict[str, Any]
    inputs: dict[str, str]
    code: str  # names an entry of the plan's `sources`
    after: list[str] = field(default_factory=list)  # must end first, but does not decide the result
    location: str | None = None  # a user's file, which is known by its content instead

    @property
    def kind(self) -> str:
        return self.id.partition("/")[0]

    @property
    def lineage(self) -> str:
        """Shared by the jobs that differ only in source."""
        return self.id.partition("-")[0]


@dataclass(frozen=True)
class Run:
    """One variant under one training seed, and the ids of its jobs."""

    variant: str
    seed: int
    settings: dict[str, Any]
    data: str
    training: dict[str, str]
    model: str
    samples: str
    scores: dict[str, str]
    frontiers: dict[str, str]
    inspection: str
    snapshots: str | None

    @property
    def jobs(self) -> list[str]:
        judging = [*self.scores.values(), *self.frontiers.values(), self.inspection, self.snapshots]
        return [*self.training.values(), self.model, self.samples, *filter(None, judging)]


@dataclass
class Plan:
    experiment: str
    description: str
    storage: Path
    jobs: dict[str, Job] = field(default_factory=dict)  # each after those that it needs
    runs: list[Run] = field(default_factory=list)
    sources: dict[str, dict[str, str]] = field(default_factory=dict)
    plugins: list[str] = field(default_factory=list)  # the users' modules that params.yaml names

    def of_kind(self, *kinds: str) -> list[Job]:
        return [job for job in self.jobs.values() if job.kind in kinds]

    @property
    def timing(self) -> Job:
        return self.of_kind("timing")[0]

    @property
    def report(self) -> Job:
        return self.of_kind("report")[0]

    def save(self, path: Path) -> None:
        with atomic(path) as scratch:
            scratch.write_bytes(TypeAdapter(Plan).dump_json(self))

    @staticmethod
    def load(path: Path) -> Plan:
        return TypeAdapter(Plan).validate_json(path.read_bytes())


def make_plan(params: Params, name: str | None = None) -> Plan:
    experiment = params.expand(name)
    planner = _Planner(Plan(experiment.name, experiment.description, params.storage_folder))
    # All features come first, so that missing weights or labels stop the run before any training.
    ready = [planner.features(variant, name) for variant in experiment.variants.values() for name in _features(variant)]
    for variant_name, variant in experiment.variants.items():
        for seed in variant.seeds:
            planner.run(variant_name, variant, seed, after=ready)
    if experiment.complexity_side:
        planner.add(
            "complexity", "count and time Table 1", {"side": experiment.complexity_side}, after=planner.plan.jobs
        )
    planner.timing_and_report()
    return planner.plan


def _features(variant: Variant) -> list[str]:
    return list(dict.fromkeys(variant.scoring.features + variant.scoring.frontier_features))


class _Planner:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.fingerprint = cache(fingerprint)

    def add(
        self,
        kind: str,
        label: str,
        settings: dict[str, Any],
        inputs: dict[str, str] | None = None,
        after: Iterable[str] = (),
        location: str | None = None,
        plugins: Iterable[str] = (),
    ) -> str:
        upstream = {role: self.plan.jobs[id] for role, id in (inputs or {}).items()}
        source = source_of(kind) | source_of_plugins(plugins)
        for code in {job.code for job in upstream.values()}:
            source |= self.plan.sources[code]
        code = digest(source)[:8]
        self.plan.sources[code] = source
        id = f"{kind}/{digest([settings, {role: job.lineage for role, job in upstream.items()}])}-{code}"
        job = Job(id, label, settings, inputs or {}, code, list(dict.fromkeys(after)), location)
        self.plan.jobs.setdefault(id, job)
        return id

    def data(self, variant: Variant) -> str:
        data = variant.data
        settings = data.model_dump(mode="json") | {"source": self.fingerprint(data.source)}
        return self.add("data", f"prepare {Path(data.source).name}", settings, location=data.source)

    def features(self, variant: Variant, name: str) -> str:
        if name == "classifier":
            return self.add(
                "classifier",
                f"classifier of {Path(variant.data.source).name}",
                {},
                {"data": self.data(variant)},
            )
        file = variant.scoring.model_dump()["weights"].get(name)
        return self.add("weights", f"{name} weights", {"features": name}, location=file)

    def judge(self, variant: Variant, name: str) -> dict[str, str]:
        """The inputs that a score needs beside its samples."""
        weights = {"weights": self.features(variant, name)}
        settings = {"features": name, "count": variant.scoring.samples, "split": variant.scoring.split}
        label = f"{name} features of {Path(variant.data.source).name}"
        return weights | {"reference": self.add("reference", label, settings, weights | {"data": self.data(variant)})}

    def training(self, title: str, recipe: Recipe, snapshots: int, data: str, after: list[str]) -> dict[str, str]:
        """Each network's training, and after all of those, each one's distillation."""
        trains, distills = {}, {}
        for index in range(recipe.network_count):
            name, own = recipe.network_name(index), recipe.as_trained(index)
            distilled = own.model_dump(mode="json", exclude={"sampling"}) | {"index": index}
            learned = distilled | {"distillation": {"length": 0}, "snapshots": snapshots}
            label = f"train {title}, {name}"
            trains[name] = self.add("train", label, learned, {"data": data}, after, plugins=own.plugins)
            if recipe.distillation.length:
                inputs = {"data": data, "teacher": trains[name]}
                distills[f"{name} distilled"] = self.add("distill", f"distill {title}, {name}", distilled, inputs)
        return trains | distills

    def run(self, name: str, variant: Variant, seed: int, after: list[str]) -> None:
        title = name if len(variant.seeds) == 1 else f"{name} (seed {seed})"
        recipe, scoring, data = variant.recipe(seed), variant.scoring, self.data(variant)
        self.plan.plugins = sorted({*self.plan.plugins, *recipe.plugins})
        training = self.training(title, recipe, scoring.snapshots, data, after)
        model = self.add("model", f"assemble {title}", recipe.model_dump(mode="json"), training, plugins=recipe.plugins)
        draw = {"count": scoring.samples, "seed": scoring.seed}
        samples = self.add("samples", f"sample {title}", draw, {"model": model})
        scores: dict[str, str] = {}
        frontiers: dict[str, str] = {}
        for features in scoring.features:
            inputs = self.judge(variant, features) | {"samples": samples}
            scores[features] = self.add("score", f"score {title}, {features}", {"features": features}, inputs)
        for features in (scoring.frontier_features or scoring.features[:1]) if scoring.frontier else ():
            inputs = self.judge(variant, features) | {"model": model}
            settings = draw | {"features": features, "steps": list(scoring.frontier)}
            frontiers[features] = self.add("frontier", f"frontier of {title}, {features}", settings, inputs)
        inspection = self.add("inspection", f"inspect {title}", {}, {"model": model, "samples": samples, "data": data})
        snapshots = None
        if scoring.snapshots:
            features = scoring.features[0]
            inputs = self.judge(variant, features) | {"model": model} | training
            scored = draw | {"features": features, "snapshots": scoring.snapshots}
            snapshots = self.add("snapshots", f"score snapshots of {title}", scored, inputs)
        described = variant.model_dump(mode="json", exclude={"seeds": True, "scoring": {"weights"}})
        described["seed"] = seed
        described["data"]["source"] = Path(variant.data.source).name
        self.plan.runs.append(
            Run(name, seed, described, data, training, model, samples, scores, frontiers, inspection, snapshots)
        )

    def timing_and_report(self) -> None:
        plan = self.plan
        # Speed does not depend on the seed, so each variant's first stands for all.
        firsts = {run.variant: run for run in reversed(plan.runs)}
        timed = {
            name: {"count": run.settings["scoring"]["samples"], "steps": run.settings["scoring"]["frontier"]}
            for name, run in firsts.items()
        }
        models = {name: run.model for name, run in firsts.items()}
        self.add("timing", "time all variants", timed, models, after=list(plan.jobs))
        shown = [plan.experiment, plan.description, [[run.variant, run.settings] for run in plan.runs]]
        self.add(
            "report",
            "table and report",
            {"shown": digest(shown)},
            {str(n): id for n, id in enumerate(plan.jobs)},
        )
