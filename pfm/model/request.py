"""What to draw: how many images, of which class, and from which beginnings."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from pfm.data.tensors import from_pixels
from pfm.errors import PfmError, suggest
from pfm.flow.noise import derive_seed, image_noise
from pfm.model.model import Model


@dataclass(frozen=True)
class Request:
    count: int
    seed: int = 0
    label: str | int | None = None
    beginnings: np.ndarray | None = None  # images, each to be completed count / len(beginnings) ways
    keep: int = 0

    def check(self, model: Model) -> None:
        if self.count < 1 or self.seed < 0:
            raise PfmError(f"Ask for 1 or more images and a seed from 0 up, not {self.count} and {self.seed}.")
        if self.label is not None and not model.classes:
            raise PfmError("This model learned no labels. Train one on class subfolders, or with an array 'labels'.")
        if self.label is not None and not model.classes.get(str(self.label)):
            known = [name for name, images in model.classes.items() if images]
            raise PfmError(f"This model has no label '{self.label}'. {suggest(str(self.label), known)}")
        if self.beginnings is not None and not 0 < self.keep < model.recipe.degree:
            raise PfmError(
                f"keep is {self.keep}, but this model's degree is {model.recipe.degree}. "
                "Keep at least one part, and leave at least one to draw."
            )

    def inputs(
        self, model: Model, start: int, count: int, device: torch.device
    ) -> tuple[Tensor, Tensor | None, float, Tensor | None]:
        """What the model draws images `start` to `start + count` from."""
        noise = image_noise(self.seed, start, count, model.noise_shape, device)
        guidance = 1 if self.label is None else model.recipe.sampling.guidance
        return noise, self._labels(model, start, count, device), guidance, self._kept(model, start, count, device)

    def _labels(self, model: Model, start: int, count: int, device: torch.device) -> Tensor | None:
        if self.label is not None:
            return torch.full((count,), list(model.classes).index(str(self.label)), device=device)
        # A label drawn at random could contradict the parts that are kept.
        if not model.classes or self.beginnings is not None:
            return None
        chance = torch.special.ndtr(image_noise(derive_seed(self.seed, 1), start, count, (), device))
        totals = torch.tensor(list(model.classes.values()), device=device).cumsum(0)
        return torch.searchsorted(totals[:-1] / totals[-1], chance)

    def _kept(self, model: Model, start: int, count: int, device: torch.device) -> Tensor | None:
        if self.beginnings is None:
            return None
        pixels = self.beginnings[np.arange(start, start + count) // (self.count // len(self.beginnings))]
        return model.partition.split(from_pixels(torch.from_numpy(pixels).to(device)))[:, : self.keep]
