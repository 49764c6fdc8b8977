"""The two jobs that make a network: learning its flow, and distilling it."""

from dataclasses import dataclass, replace
from pathlib import Path

import torch

from pfm.data.dataset import Dataset
from pfm.devices import Device
from pfm.errors import PfmError
from pfm.flow.noise import derive_seed
from pfm.model.model import Model
from pfm.model.storage import ModelFile
from pfm.settings.recipe import Recipe, Training
from pfm.training.distillation import Distillation
from pfm.training.flow_matching import FlowMatching
from pfm.training.loop import Trainer, Watcher
from pfm.training.team import Team


@dataclass(frozen=True)
class Course:
    """What a model learns, from what, and where."""

    recipe: Recipe
    data: Dataset
    device: Device
    start: ModelFile | None = None  # to train further

    @property
    def schedule(self) -> Training:
        return self.recipe.training.for_images(len(self.data.split()[0]))

    @property
    def classes(self) -> dict[str, int]:
        if self.recipe.labels and self.data.labels is None:
            raise PfmError("labels: true needs labelled images: class subfolders, or an array 'labels'.")
        if self.start is None:
            return {} if self.recipe.labels is False else self.data.class_sizes()
        if self.recipe.labels not in (None, bool(self.start.classes)):
            raise PfmError("A model that is trained further cannot gain or lose its labels. Leave that setting out.")
        # Without labels, all images are one new class.
        return (self.data.class_sizes() or {"all": len(self.data.images)}) if self.start.classes else {}

    def learner(self, index: int) -> Trainer:
        model = Model(self.recipe.replace({"distillation.length": 0}), self.data.shape, [index], self.classes)
        if self.start:
            _take_over(model, self.start)
        seed = derive_seed(self.recipe.seed, index, 1)
        return Trainer(FlowMatching(model, index), self.data, self.schedule, seed, self.device)

    def distiller(self, index: int, teacher: ModelFile) -> Trainer:
        settings, seed = self.recipe.distillation, derive_seed(self.recipe.seed, index, 2)
        objective = Distillation(Model.from_file(teacher, [index]), index, settings.teacher_steps)
        return Trainer(objective, self.data, settings.after(self.schedule), seed, self.device)

    def train(self, index: int, folder: Path, watch: Watcher | None = None) -> ModelFile:
        return self.learner(index).run(self.recipe.network_name(index), folder, watch).to_file()

    def distill(self, index: int, teacher: ModelFile, folder: Path) -> ModelFile:
        student = self.distiller(index, teacher).run(f"distilling {self.recipe.network_name(index)}", folder)
        return replace(student.to_file(), recipe=self.recipe)


def save_once(file: ModelFile, path: Path) -> None:
    """Under torchrun all processes hold the same weights, and one writes them."""
    team = Team.join()
    if team.leads:
        file.save(path)
    team.wait()


def _take_over(model: Model, start: ModelFile) -> None:
    """A class keeps what was learned of it, by name, and a new one starts as the unlabelled images do."""
    for name, own in model.networks.state_dict().items():
        stored = torch.from_numpy(start.weights[name])
        if name.endswith(".labels.weight"):
            learned = dict(zip([*start.classes, None], stored, strict=True))
            stored = torch.stack([learned.get(label, learned[None]) for label in [*model.classes, None]])
        own.copy_(stored)
