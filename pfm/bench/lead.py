"""pfm against TorchCFM: sampling time, quality and training time."""

import math
import time
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from pfm.bench.peer import Peer
from pfm.data.dataset import Dataset
from pfm.devices import Device
from pfm.files import array_digest, atomic, cache_folder, digest
from pfm.metrics.distances import frechet_distance
from pfm.metrics.features import Extractor, find_weights
from pfm.metrics.score import build_reference
from pfm.metrics.timing import sampling_turn, time_turns
from pfm.model.model import Model
from pfm.model.sampler import Sampler, load_sampler
from pfm.settings.recipe import Recipe
from pfm.training.train import Course
from pfm.training.whole import train_model

Row = dict[str, Any]

# The cheap one first, so that a clear miss is never scored with Inception.
FEATURES = ("classifier", "inception-tv")
EULER_STEPS = (8, 16, 24, 32, 48, 64)
# Euler steps are adequate once both distances are at most this many times dopri5's.
ADEQUATE = 1.1
FIRST_SCHEDULE = 1500


class Judge:
    """Scores samples against the test split."""

    def __init__(self, data: Dataset, device: Device, samples: int) -> None:
        self.extractors = {name: Extractor(name, find_weights(name, data, device), device) for name in FEATURES}
        self.references = {name: build_reference(data, self.extractors[name], samples, "test") for name in FEATURES}

    def distance(self, images: np.ndarray, name: str) -> float:
        return frechet_distance(self.extractors[name].cached(images), self.references[name].features)

    def distances(self, images: np.ndarray) -> dict[str, float]:
        return {name: self.distance(images, name) for name in FEATURES}

    def reaches(self, images: np.ndarray, target: dict[str, float], slack: float = 1) -> bool:
        return all(self.distance(images, name) <= slack * target[name] for name in FEATURES)


class Contest:
    """The peer's weights and samples take most of an hour on a CPU, so they are kept in the cache."""

    def __init__(self, data: Dataset, device: Device, samples: int) -> None:
        self.data, self.device, self.samples = data, device, samples
        self.judge = Judge(data, device, samples)
        self.folder = cache_folder() / "peer" / digest(array_digest(data.images))
        self.peer = Peer(data.images, device.handle)
        self.peer.train(self.folder)
        self.target = self.judge.distances(self.peer_images(None))

    def peer_images(self, euler_steps: int | None) -> np.ndarray:
        file = self.folder / f"{self.samples}-{euler_steps or 'dopri5'}.npy"
        if not file.exists():
            with atomic(file) as scratch:
                np.save(scratch, self.peer.sample(self.samples, euler_steps))
        return np.load(file)

    def sampling(self, models: dict[str, Path], rounds: int) -> dict[str, list[Row]]:
        """`models` holds our `linear` and our `pfm`."""
        adequate = (n for n in EULER_STEPS if self.judge.reaches(self.peer_images(n), self.target, ADEQUATE))
        euler = next(adequate, EULER_STEPS[-1])
        peers = {"TorchCFM, dopri5": None, f"TorchCFM, {euler} Euler steps": euler}
        ours = {name: load_sampler(file, self.device) for name, file in models.items()}
        images = {name: self.peer_images(steps) for name, steps in peers.items()}
        images |= {name: sampler.sample(self.samples) for name, sampler in ours.items()}
        quality = {name: self.judge.distances(drawn) for name, drawn in images.items()}

        turns: dict[str, Callable[[], int]] = {name: partial(self._peer_turn, steps) for name, steps in peers.items()}
        turns |= {name: partial(sampling_turn, sampler, 100 * self.samples) for name, sampler in ours.items()}
        times = time_turns(turns, rounds)
        evaluations = {name: self.peer.evaluations[steps] for name, steps in peers.items()}
        evaluations |= {name: sampler.evaluations(1) for name, sampler in ours.items()}

        ms = {name: timed["ms_per_image"] for name, timed in times.items()}
        stock, tuned = peers
        rows = [
            {"sampler": name, **times[name], "evaluations": evaluations[name], **quality[name]}
            | {"times faster than dopri5": ms[stock] / ms[name], "than Euler": ms[tuned] / ms[name]}
            for name in turns
        ]
        floors = {name: reference.facts["floor"] for name, reference in self.judge.references.items()}
        solver = evaluations[stock] / evaluations["linear"]
        shares = {"network": ms[stock] / ms["linear"] / solver, "solver": solver, "partition": ms["linear"] / ms["pfm"]}
        return {
            "sampling": [*rows, {"sampler": "real images", **floors}],
            "the lead's factors": [shares | {"product": math.prod(shares.values())}],
        }

    def _peer_turn(self, euler_steps: int | None) -> int:
        return len(self.peer.sample(min(self.samples, self.peer.batch(euler_steps)), euler_steps))

    def training(self, recipe: Recipe) -> list[Row]:
        """Trains `recipe` afresh on doubling schedules, until it matches the peer in both distances."""
        fresh = Peer(self.data.images, self.device.handle)
        steps = fresh.training()

        def one_step() -> int:
            float(next(steps))  # waits for the device
            return 1

        peer_seconds = time_turns({"": one_step}, min(10, fresh.steps - 1))[""]["ms_per_image"] * fresh.steps / 1000
        for rung in count():
            length = FIRST_SCHEDULE * 2**rung
            seconds, sampler = self._train(recipe.replace({"training.steps": length}))
            drawn = sampler.sample(self.samples)
            if (reached := self.judge.reaches(drawn, self.target)) or seconds > peer_seconds / 4:
                break
        return [
            {"model": "TorchCFM", "steps": fresh.steps, "seconds": peer_seconds, **self.target},
            {"model": f"degree {recipe.degree}", "steps": length, "seconds": seconds, **self.judge.distances(drawn)}
            | {"times faster": peer_seconds / seconds if reached else None},
        ]

    def _train(self, recipe: Recipe) -> tuple[float, Sampler]:
        started = time.perf_counter()
        file = train_model(Course(recipe, self.data, self.device))
        return time.perf_counter() - started, Sampler(Model.from_file(file), self.device)
