"""The training loop. Every random number derives from the step, so a resumed run ends as an unbroken one."""

import logging
import math
import time
from pathlib import Path
from statistics import fmean

import torch

from pfm.data.dataset import Dataset
from pfm.data.tensors import from_pixels
from pfm.devices import Device
from pfm.errors import DivergedError, StoppedError
from pfm.flow.noise import derive_seed
from pfm.history import Point, append_history, rewrite_history
from pfm.model.model import Model
from pfm.progress import progress
from pfm.settings.recipe import Training
from pfm.training.batches import Batches
from pfm.training.objective import Objective
from pfm.training.team import Team, stop_requests
from pfm.training.update import Batch, Updater

log = logging.getLogger(__name__)

CHECKPOINT_SECONDS = 60
VALIDATION_IMAGES = 512
POINTS_PER_VALIDATION = 10


class Trainer:
    """Trains in `folder`, where it keeps its checkpoints and its history."""

    def __init__(
        self, objective: Objective, data: Dataset, schedule: Training, seed: int, device: Device, folder: Path
    ) -> None:
        self.objective = objective.train().to(device.handle, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.schedule, self.seed, self.device, self.folder = schedule, seed, device, folder
        self.team = Team.join()
        self.generator = torch.Generator(device.handle)
        fitted, held_out = data.split()
        self.batches = Batches(data.images[fitted], schedule.batch, schedule.flips, seed, device.handle)
        self.validation = from_pixels(torch.from_numpy(data.images[held_out[:VALIDATION_IMAGES]]).to(device.handle))
        self.update = Updater(objective, schedule, device, self.team, self._batch(0))
        self.state = self.update.state

    def run(self, name: str) -> Model:
        """Returns the moving average of the weights."""
        state, steps = self.state, self.schedule.steps
        state.resume(self.folder)
        if self.team.leads:
            rewrite_history(self.folder, state.history)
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
                self._record(
                    stage_losses, validate=state.step % (interval * POINTS_PER_VALIDATION) == 0 or state.step == steps
                )
                bar.set_postfix(loss=f"{fmean(stage_losses):.4f}", refresh=False)
                if self.team.leads and (stopping or time.monotonic() - saved > CHECKPOINT_SECONDS):
                    state.save(self.folder)
                    saved = time.monotonic()
                if stopping:
                    self.team.wait()
                    raise StoppedError(f"Stopped at step {state.step} of {steps}. The same command resumes.")
        self._refuse_divergence(float(sum(weights.sum() for weights in self.update.averaged)))
        return self.update.average.model

    def _batch(self, step: int) -> Batch:
        seed = derive_seed(self.seed, step, 1)
        self.generator.manual_seed(seed)
        # Dropout draws from the global generator.
        self.device.seed_global_generator(seed ^ (self.team.rank + 1))
        return self.batches(step, self.generator), *self.objective.draw(self.schedule.batch, self.generator)

    def _record(self, stage_losses: list[float], validate: bool) -> None:
        self._refuse_divergence(loss := sum(stage_losses) / len(stage_losses))
        state = self.state
        point: Point = {"step": state.step, "steps": self.schedule.steps, "seconds": state.seconds, "loss": loss}
        if len(stage_losses) > 1:
            point["stage_losses"] = stage_losses
        if validate and len(self.validation) and self.team.leads:
            point["validation_loss"] = self._validation_loss()
            self._refuse_divergence(point["validation_loss"])
        state.history.append(point)
        if self.team.leads:
            append_history(self.folder, point)

    @torch.no_grad()
    def _validation_loss(self) -> float:
        """Of the averaged weights, with the same noise every time."""
        batch = self.validation, *self.objective.draw(len(self.validation), self.generator.manual_seed(0))
        pieces = zip(*(tensor.split(self.update.micro_batch) for tensor in batch), strict=True)
        with self.device.autocast():
            total = sum(self.update.average(*piece)[1].mean() * len(piece[0]) for piece in pieces)
        return float(total) / len(self.validation)

    def _refuse_divergence(self, value: float) -> None:
        if not math.isfinite(value):
            raise DivergedError(
                f"Training diverged: the loss is {value} at step {self.state.step}, so no model was written. "
                f"Lower the learning rate (lr is {self.schedule.lr:g})."
            )
