"""A job at work: its inputs, loaded when it asks for them, and the place for its results."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from pfm.data.sources import load_images
from pfm.files import read_json
from pfm.model.storage import ModelFile
from pfm.settings.reading import check
from pfm.settings.recipe import Recipe
from pfm.study.outcomes import DATA, MODEL, RESULT
from pfm.study.plan import Job, Plan
from pfm.study.store import Store

if TYPE_CHECKING:
    from pfm.data.dataset import Dataset
    from pfm.devices import Device
    from pfm.metrics.features import Extractor
    from pfm.metrics.score import Reference
    from pfm.model.sampler import Sampler

WEIGHTS = "weights"
FEATURES = "features.safetensors"


@dataclass
class Task:
    plan: Plan
    store: Store
    job: Job
    device_name: str

    @property
    def out(self) -> Path:
        return self.store.workspace(self.job.id)

    def input(self, role: str) -> Path:
        return self.store.folder(self.job.inputs[role])

    def model(self, role: str) -> ModelFile:
        return ModelFile.load(self.input(role) / MODEL, self.plan.plugins)

    def sampler(self, role: str, steps: int | None = None) -> Sampler:
        from pfm.model.sampler import load_sampler

        return load_sampler(self.input(role) / MODEL, self.device, steps, self.plan.plugins)

    @cached_property
    def device(self) -> Device:
        from pfm.devices import start_device

        return start_device(self.device_name)

    @cached_property
    def data(self) -> Dataset:
        return load_images(self.input("data") / DATA)

    @cached_property
    def extractor(self) -> Extractor:
        from pfm.metrics.features import Extractor

        return Extractor(self.job.settings["features"], self.input("weights") / WEIGHTS, self.device)

    @cached_property
    def reference(self) -> Reference:
        from safetensors.torch import load_file

        from pfm.metrics.score import Reference

        return Reference(
            load_file(self.input("reference") / FEATURES)["features"],
            read_json(self.input("reference") / RESULT),
        )

    @property
    def recipe(self) -> Recipe:
        return check(Recipe, {key: value for key, value in self.job.settings.items() if key in Recipe.model_fields})
