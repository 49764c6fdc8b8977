"""The public Python API, which the command line uses too. docs/python.md shows it at work.

Wherever images are taken, they may be a path, the name of a data set, an array, a tensor or a torch data set.
"""

from collections.abc import Collection, Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from pfm.data.sources import load_for_training, load_images, load_pair
from pfm.devices import Device, pick_device
from pfm.errors import PfmError, suggest
from pfm.files import check_output
from pfm.model.model import Model
from pfm.model.request import Request
from pfm.model.sampler import Sampler
from pfm.model.storage import ModelFile
from pfm.settings.experiment import FEATURES, SPLITS, read_size
from pfm.settings.reading import check, merge
from pfm.settings.recipe import Recipe, Sampling, with_degree

StrPath = str | PathLike[str]
Size = int | str | tuple[int, int]


class TrainedModel:
    """Its methods take the `sampling` settings as keywords, and return uint8 images, N×H×W×C."""

    def __init__(self, file: ModelFile, device: Device, batch: int | None = None) -> None:
        self.file, self.device, self.batch = file, device, batch
        self._last: tuple[dict[str, Any], Sampler] | None = None

    @property
    def settings(self) -> Recipe:
        return self.file.recipe

    @property
    def classes(self) -> list[str]:
        return [name for name, images in self.file.classes.items() if images]

    def sample(self, n: int, seed: int = 0, *, label: str | int | None = None, **sampling: Any) -> np.ndarray:
        return np.concatenate(list(self.stream(Request(n, seed, label), **sampling)))

    def complete(
        self, images: Any, keep: int, n: int = 1, seed: int = 0, *, label: str | int | None = None, **sampling: Any
    ) -> np.ndarray:
        """Keeps the first `keep` parts of each image, and draws the rest `n` ways, which follow one another."""
        return np.concatenate(list(self.stream(self.completion(images, keep, n, seed, label), **sampling)))

    def completion(self, images: Any, keep: int, n: int, seed: int, label: str | int | None) -> Request:
        channels, height, width = self.file.shape
        beginnings = load_images(images, (height, width), channels).images
        return Request(n * len(beginnings), seed, label, beginnings, keep)

    def stream(self, request: Request, **sampling: Any) -> Iterator[np.ndarray]:
        """Checks the request and gets ready now, and then draws a batch at a time."""
        if self._last is None or self._last[0] != sampling:
            check(Sampling, sampling)
            file = self.file.with_fixed_steps(None) if "steps" in sampling else self.file
            model = Model.from_file(file.with_settings({"sampling": sampling}))
            self._last = sampling, Sampler(model, self.device, self.batch)
        sampler = self._last[1]
        request.check(sampler.model)
        sampler.get_ready(request.count)
        return sampler.batches(request)

    def save(self, path: StrPath, overwrite: bool = False) -> None:
        self.file.save(check_output(path, overwrite))


def load(
    path: StrPath, *, device: str | Device = "auto", trust: Collection[str] = (), batch: int | None = None
) -> TrainedModel:
    """`trust` names the modules of your own that the model may import."""
    return TrainedModel(ModelFile.load(Path(path).expanduser(), trust), _device(device), batch)


def train(
    images: Any,
    degree: int | str | None = None,
    *,
    steps: int | None = None,
    minutes: float | None = None,
    size: Size | None = None,
    start: TrainedModel | None = None,
    out: StrPath | None = None,
    overwrite: bool = False,
    device: str | Device = "auto",
    **settings: Any,
) -> TrainedModel:
    """`settings` are those of docs/settings.md. `start` is trained further. The same call resumes a stopped one."""
    from pfm.training.train import Course
    from pfm.training.whole import train_model

    if minutes is not None and (steps is not None or not 0 < minutes < 1e6):
        raise PfmError("Give steps or minutes, not both, and minutes above 0.")
    given = merge(settings, {} if degree is None else {"degree": degree})
    given = merge(given, {} if steps is None else {"training": {"steps": steps, "epochs": None}})
    file = None if out is None else check_output(out, overwrite)
    if start is None:
        if given.get("degree") != "sqrt":
            check(Recipe, given)  # before the long read
        data = load_for_training(images, read_size(size))
        recipe = check(Recipe, with_degree(given, data.shape[1:]))
    else:
        channels, height, width = start.file.shape
        recipe, data = start.file.further(given, read_size(size)), load_images(images, (height, width), channels)
    recipe.check_shape(data.shape)
    chosen = _device(device)
    course = Course(recipe, data, chosen, start.file if start else None)
    return TrainedModel(train_model(course, file, minutes), chosen)


def score(
    samples: Any,
    reference: Any,
    features: str = "inception",
    *,
    weights: StrPath | None = None,
    split: str | None = None,
    size: Size | None = None,
    device: str | Device = "auto",
) -> dict[str, Any]:
    """The `distance`, the `kid` and the `floor`, with all that they depend on. docs/scores.md explains them."""
    from pfm.metrics.features import Extractor, find_weights
    from pfm.metrics.score import build_reference, with_copying

    for what, name, known in (("features", features, FEATURES), ("split", split or "all", SPLITS)):
        if name not in known:
            raise PfmError(f"Unknown {what} '{name}'. {suggest(name, known)}")
    (drawn, real), chosen = load_pair(samples, reference, read_size(size)), _device(device)
    extractor = Extractor(features, find_weights(features, real, chosen, Path(weights) if weights else None), chosen)
    split = split or ("all" if real.test_images is None else "test")
    result = build_reference(real, extractor, len(drawn), split).score(drawn, extractor)
    return with_copying(result, drawn, real, chosen)


def _device(given: str | Device) -> Device:
    return given if isinstance(given, Device) else pick_device(str(given))
