"""The model file: safetensors, with the settings and a format version in its header. No torch is needed."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from pfm.errors import PfmError
from pfm.files import atomic
from pfm.settings.reading import check
from pfm.settings.recipe import Recipe, Shape

FORMAT_VERSION = 1


@dataclass(frozen=True)
class ModelFile:
    """Weights are named `INDEX.…` by their network, so the files of single stages merge into a model's."""

    recipe: Recipe
    shape: Shape
    weights: dict[str, np.ndarray]

    def with_settings(self, changes: Mapping[str, object]) -> "ModelFile":
        return replace(self, recipe=self.recipe.replace(changes))

    def save(self, path: Path) -> None:
        header = {
            "format_version": str(FORMAT_VERSION),
            "settings": self.recipe.model_dump_json(),
            "shape": json.dumps(self.shape),
        }
        with atomic(path) as scratch:
            scratch.write_bytes(save(self.weights, header))

    @classmethod
    def load(cls, path: Path) -> "ModelFile":
        if not path.is_file():
            raise PfmError(f"There is no model file {path}. Make one with `pfm train`.")
        try:
            with safe_open(path, "np") as stored:
                header = stored.metadata() or {}
                if int(header["format_version"]) > FORMAT_VERSION:
                    raise PfmError(f"{path} has format version {header['format_version']}. Upgrade pfm to open it.")
                recipe = check(Recipe, json.loads(header["settings"]), f"{path}: settings")
                channels, height, width = json.loads(header["shape"])
                weights = {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118
        except SafetensorError:
            raise PfmError(f"{path} is not a safetensors file, or is cut short. Copy or train it again.") from None
        except (KeyError, ValueError, TypeError):
            raise PfmError(f"{path} is not a pfm model: it lacks pfm's settings. Make one with `pfm train`.") from None
        return cls(recipe, (channels, height, width), weights)


def merge_files(stages: list[ModelFile], recipe: Recipe) -> ModelFile:
    weights = {name: array for stage in stages for name, array in stage.weights.items()}
    return ModelFile(recipe, stages[0].shape, weights)
