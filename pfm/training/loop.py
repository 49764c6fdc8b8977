"""The training loop. Every random number derives from the step, so a resumed run ends as an unbroken one."""

import math
import time
from collections.abc import Callable
from pathlib import Path

import torch

from pfm.data.batches import Batches, Images
from pfm.data.dataset import Dataset
from pfm.devices import Device
from pfm.errors import DivergedError, StoppedError
from pfm.flow.noise import derive_seed
from pfm.history import Point, append_history, rewrite_history
from pfm.model.model import Model
from pfm.progress import progress
from pfm.settings.recipe import Training
from pfm.training.objective import Batch, Objective
from pfm.training.team import Team, stop_requests
from pfm.training.update import Updater

CHECKPOINT_SECONDS = 60
VALIDATION_IMAGES = 512
POINTS_PER_VALIDATION = 10

# Is shown the averaged model at each point of the loss curve.
Watcher = Callable[[Model, Point], None]


class Trainer:
    def __init__(self, objective: Objective, data: Dataset, schedule: Training, seed: int, device: Device) -> None:
        self.objective = objective.train().to(device.handle, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.schedule, self.seed, self.device = schedule, seed, device
        self.team = Team.join()
        self.generator = torch.Generator(device.handle)
        fitted, held_out = data.split()
        images = Images(data, device.handle)
        self.batches = Batches(images, fitted, schedule.batch, schedule.flips, seed)
        self.validation = images[torch.from_numpy(held_out[:VALIDATION_IMAGES])]
        self.update = Updater(objective, schedule, device, self.team, self._batch(0))
        self.state = self.update.state

    def run(self, name: str, folder: Path, watch: Watcher | None = None) -> Model:
        """Keeps its checkpoints and its history in `folder`, and returns the moving average of the weights."""
        state, steps = self.state, self.schedule.steps
        state.resume(folder)
        if self.team.leads:
            rewrite_history(folder, state.history)
        interval = min(100, max(1, steps // 100))
        bar = progress(desc=name, total=steps, initial=state.step, unit="step", delay=0, disable=not self.team.leads)
        with bar, stop_requests() as stop, torch.random.fork_rng([]):
            saved = time.monotonic()
            while state.step < steps:
                started, losses, stopping = time.monotonic(), [], False
                last = min(steps, (state.step // interval + 1) * interval)
                while state.step < last and not stopping:
                    losses.append(self.update(self._batch(state.step)))
                    bar.update()
                    stopping = self.team.any(stop.is_set())
                stage_losses = self.team.total(torch.stack(losses).mean(0)).tolist()
                state.seconds += time.monotonic() - started
                validate = state.step % (interval * POINTS_PER_VALIDATION) == 0 or state.step == steps
                state.history.append(point := self._point(stage_losses, validate))
                bar.set_postfix(loss=f"{point['loss']:.4f}", refresh=False)
                if self.team.leads:
                    append_history(folder, point)
                if watch and self.team.leads:
                    watch(self.update.average.model, point)
                if self.team.leads and (stopping or time.monotonic() - saved > CHECKPOINT_SECONDS):
                    state.save(folder)
                    saved = time.monotonic()
                if stopping:
                    self.team.wait()
                    raise StoppedError(f"Stopped at step {state.step} of {steps}. The same command resumes.")
        self._refuse_divergence(float(sum(weights.sum() for weights in self.update.averaged)))
        return self.update.average.model

    def seconds_per_step(self, seconds: float) -> float:
        """Takes real steps for this long. The first half is a warm-up, and is not counted."""
        for _ in range(2):
            started, steps = time.monotonic(), 0
            while not steps or not self.team.any(time.monotonic() - started > seconds / 2):
                self.state.step, steps = 0, steps + 1
                self.update(self._batch(steps))
            self.device.synchronize()
        return (time.monotonic() - started) / steps

    def _batch(self, step: int) -> Batch:
        seed = derive_seed(self.seed, step, 1)
        self.generator.manual_seed(seed)
        # Dropout draws from the global generator.
        self.device.seed_global_generator(seed ^ (self.team.rank + 1))
        return self.objective.draw(*self.batches(step, self.generator), self.generator)

    def _point(self, stage_losses: list[float], validate: bool) -> Point:
        self._refuse_divergence(loss := sum(stage_losses) / len(stage_losses))
        state = self.state
        point: Point = {"step": state.step, "steps": self.schedule.steps, "seconds": state.seconds, "loss": loss}
        if len(stage_losses) > 1:
            point["stage_losses"] = stage_losses
        if validate and len(self.validation[0]) and self.team.leads:
            point["validation_loss"] = self._validation_loss()
            self._refuse_divergence(point["validation_loss"])
        return point

    @torch.no_grad()
    def _validation_loss(self) -> float:
        """Of the averaged weights, with the same noise every time."""
        batch = self.objective.draw(*self.validation, self.generator.manual_seed(0))
        pieces = zip(*(tensor.split(self.update.micro_batch) for tensor in batch), strict=True)
        with self.device.autocast():
            total = sum(self.update.average(*piece)[1].mean() * len(piece[0]) for piece in pieces)
        return float(total) / len(batch[0])

    def _refuse_divergence(self, value: float) -> None:
        if not math.isfinite(value):
            raise DivergedError(
                f"Training diverged: the loss is {value} at step {self.state.step}, so no model was written. "
                f"Lower the learning rate (lr is {self.schedule.lr:g})."
            )
