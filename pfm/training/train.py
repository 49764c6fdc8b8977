"""Training a stage, distilling it, and doing both for a whole model."""

import shutil
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from pfm.data.dataset import Dataset
from pfm.devices import Device
from pfm.errors import DivergedError, PfmError
from pfm.files import array_digest, digest
from pfm.flow.noise import derive_seed
from pfm.history import read_history
from pfm.model.model import Model
from pfm.model.storage import ModelFile, merge_files
from pfm.settings.recipe import Recipe
from pfm.training.distillation import Distillation
from pfm.training.flow_matching import FlowMatching
from pfm.training.loop import Trainer
from pfm.training.team import Team


def train_network(recipe: Recipe, index: int, data: Dataset, device: Device, folder: Path) -> ModelFile:
    schedule = recipe.training.for_images(len(data.split()[0]))
    objective = FlowMatching(Model(recipe.replace({"distillation.length": 0}), data.shape, [index]), index)
    trainer = Trainer(objective, data, schedule, derive_seed(recipe.seed, index, 1), device, folder)
    return trainer.run(recipe.network_name(index)).to_file()


def distill_network(
    recipe: Recipe, index: int, teacher: ModelFile, data: Dataset, device: Device, folder: Path
) -> ModelFile:
    objective = Distillation(Model.from_file(teacher, [index]), index, recipe.distillation.teacher_steps)
    schedule = recipe.distillation.after(recipe.training.for_images(len(data.split()[0])))
    trainer = Trainer(objective, data, schedule, derive_seed(recipe.seed, index, 2), device, folder)
    return replace(trainer.run(f"distilling {recipe.network_name(index)}").to_file(), recipe=recipe)


def save_once(file: ModelFile, path: Path) -> None:
    """Under torchrun all processes hold the same weights, and one writes them."""
    team = Team.join()
    if team.leads:
        file.save(path)
    team.wait()


def train_to_file(recipe: Recipe, data: Dataset, device: Device, out: Path) -> dict[str, float] | None:
    """Trains stage after stage beside `out`, in a folder named by the settings and the data, which a rerun finds."""
    identity = digest([recipe.model_dump(mode="json", exclude={"sampling"}), array_digest(data.images)])
    folder, team = out.with_name(f".{out.name}.{identity}.partial"), Team.join()
    try:
        with FileLock(folder / f"{team.rank}.lock", timeout=0):
            merged = merge_files(
                [_stage(recipe, index, data, device, folder) for index in range(recipe.network_count)], recipe
            )
            save_once(merged, out)
    except Timeout:
        raise PfmError(f"Another process is training {out}. Wait for it, or choose another name.") from None
    except DivergedError:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    if not team.leads:
        return None
    seconds = sum(read_history(job)[-1]["seconds"] for job in folder.glob("*/"))
    shutil.rmtree(folder)
    return {"seconds": seconds}


def _stage(recipe: Recipe, index: int, data: Dataset, device: Device, folder: Path) -> ModelFile:
    trained, distilled = folder / f"train-{index}" / "model", folder / f"distill-{index}" / "model"
    if not trained.exists():
        save_once(train_network(recipe, index, data, device, trained.parent), trained)
    if not recipe.distillation.length:
        return ModelFile.load(trained)
    if not distilled.exists():
        save_once(distill_network(recipe, index, ModelFile.load(trained), data, device, distilled.parent), distilled)
    return ModelFile.load(distilled)
