"""The model file: safetensors, with the settings and a format version in its header. No torch is needed."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from pfm.errors import PfmError
from pfm.files import atomic
from pfm.settings.reading import check, differences
from pfm.settings.recipe import ADAPTIVE_SOLVERS, Recipe, Shape

FORMAT_VERSION = 1


@dataclass(frozen=True)
class ModelFile:
    """Weights are named `INDEX.…` by their network, so the files of single stages merge into a model's."""

    recipe: Recipe
    shape: Shape
    classes: dict[str, int]  # each label's name and number of training images
    weights: dict[str, np.ndarray]

    def with_settings(self, changes: Mapping[str, object]) -> ModelFile:
        return replace(self, recipe=self.recipe.replace(changes))

    def with_fixed_steps(self, steps: object) -> ModelFile:
        """An adaptive solver would ignore a step count, so it gives way to the multistep one."""
        sampling = self.recipe.sampling
        solver = "multistep" if sampling.solver in ADAPTIVE_SOLVERS else sampling.solver
        return self.with_settings({"sampling": {"steps": sampling.steps if steps is None else steps, "solver": solver}})

    def further(self, changes: Mapping[str, object], size: tuple[int, int] | None) -> Recipe:
        """The recipe for more training, which cannot change what the weights mean."""
        recipe = self.recipe.replace(changes)
        free = {"training", "distillation", "sampling", "seed", "labels"}
        fixed = differences(*(r.model_dump(exclude=free) for r in (self.recipe, recipe)))
        if fixed := fixed + ([] if size in (None, self.shape[1:]) else [f"size: {self.shape[1:]} → {size}"]):
            raise PfmError(f"A model that is trained further cannot change {fixed[0]}. Leave that setting out.")
        return recipe

    def save(self, path: Path) -> None:
        header = {
            "format_version": str(FORMAT_VERSION),
            "settings": self.recipe.model_dump_json(),
            "shape": json.dumps(self.shape),
            "classes": json.dumps(self.classes),
        }
        with atomic(path) as scratch:
            scratch.write_bytes(save(self.weights, header))

    @classmethod
    def load(cls, path: Path, trust: Collection[str] = ()) -> ModelFile:
        """`trust` names the users' modules that the model may import."""
        if not path.is_file():
            raise PfmError(f"There is no model file {path}. Make one with `pfm train`.")
        try:
            with safe_open(path, "np") as stored:
                header = stored.metadata() or {}
                if int(header["format_version"]) > FORMAT_VERSION:
                    raise PfmError(f"{path} has format version {header['format_version']}. Upgrade pfm to open it.")
                recipe = check(Recipe, json.loads(header["settings"]), f"{path}: settings")
                channels, height, width = json.loads(header["shape"])
                classes = json.loads(header["classes"])
                weights = {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118
        except SafetensorError:
            raise PfmError(f"{path} is not a safetensors file, or is cut short. Copy or train it again.") from None
        except KeyError, ValueError, TypeError:
            raise PfmError(f"{path} is not a pfm model: it lacks pfm's settings. Make one with `pfm train`.") from None
        if untrusted := sorted(recipe.plugins - set(trust)):
            raise PfmError(
                f"{path} needs code from the module '{untrusted[0]}', and a model file alone never runs code. "
                f"If you trust that module, pass --trust {untrusted[0]}, or trust={untrusted} in Python."
            )
        return cls(recipe, (channels, height, width), classes, weights)


def merge_files(stages: list[ModelFile], recipe: Recipe) -> ModelFile:
    weights = {name: array for stage in stages for name, array in stage.weights.items()}
    return ModelFile(recipe, stages[0].shape, stages[0].classes, weights)
