"""One step of the optimizer."""

import copy
from collections.abc import Callable
from contextlib import nullcontext

import torch
from torch import Tensor
from torch.nn.parallel import DistributedDataParallel
from torch.optim.swa_utils import get_ema_multi_avg_fn

from pfm.compiling import can_gain, compiled, is_long
from pfm.devices import Device, largest_that_fits
from pfm.errors import PfmError
from pfm.replaying import Replayed, can_replay
from pfm.settings.recipe import Training
from pfm.training.checkpoint import State
from pfm.training.objective import Batch, Objective
from pfm.training.team import Team

# Numbers in the largest layer of one pass on a CPU.
CPU_ACTIVATIONS = 2**24


def learning_rate_factor(schedule: Training, step: int) -> float:
    """A linear warm-up, a plateau, and a linear fall over the last `decay` of the steps."""
    rise = (step + 1) / schedule.warmup if schedule.warmup else 1
    fall = (1 - step / schedule.steps) / schedule.decay if schedule.decay else 1
    return min(1, rise, fall)


class Updater:
    def __init__(self, objective: Objective, schedule: Training, device: Device, team: Team, example: Batch) -> None:
        if schedule.batch < team.size:
            raise PfmError(f"A batch of {schedule.batch} cannot be shared by {team.size} processes. Raise it.")
        self.schedule, self.device, self.team = schedule, device, team
        self.live: list[Tensor] = [parameter for parameter in objective.parameters() if parameter.requires_grad]
        self.average = copy.deepcopy(objective).eval()
        self.averaged = [parameter.detach() for parameter in self.average.parameters() if parameter.requires_grad]
        optimizer = torch.optim.Adam(self.live, schedule.lr, schedule.betas, fused=True)
        self.state = State(objective, self.average, optimizer)

        def rehearse(size: int) -> None:
            with device.autocast():
                loss, _ = objective(*(tensor[:size] for tensor in example))
            loss.backward()

        self.micro_batch = min(schedule.micro_batch or schedule.batch, -(-schedule.batch // team.size))
        if device.handle.type == "cpu":
            # A CPU that runs out of memory is killed, not told.
            largest = objective.model.network(objective.index).backbone.activation_size
            self.micro_batch = min(self.micro_batch, max(1, CPU_ACTIVATIONS // largest))
        else:
            reserved = [torch.empty_like(parameter) for parameter in 3 * self.live]  # for Adam and DDP
            self.micro_batch = largest_that_fits(rehearse, self.micro_batch)
            del reserved
        self.parallel = DistributedDataParallel(objective) if team.size > 1 else None
        images = schedule.steps * schedule.batch // team.size
        self.loss: Callable[..., tuple[Tensor, Tensor]] = self.parallel or objective
        automatic = schedule.compile is None and can_gain(objective, device)
        if schedule.compile or (automatic and is_long(lambda: rehearse(1), images, device)):
            self.loss = compiled(self.loss)
        replay = self.parallel is None and can_replay(objective.recipe, device)
        self.gradients: Callable[..., Tensor] = Replayed(self._gradients) if replay else self._gradients

    def __call__(self, batch: Batch) -> Tensor:
        """Takes the global batch, and returns this process's share of each stage's loss."""
        schedule, state = self.schedule, self.state
        loss = self.gradients(*(tensor.tensor_split(self.team.size)[self.team.rank] for tensor in batch))
        state.optimizer.param_groups[0]["lr"] = schedule.lr * learning_rate_factor(schedule, state.step)
        state.optimizer.step()
        state.step += 1
        # The average starts short, so that it forgets the random weights.
        get_ema_multi_avg_fn(min(schedule.ema, state.step / (state.step + 9)))(self.averaged, self.live, None)
        return loss

    def _gradients(self, *share: Tensor) -> Tensor:
        self.state.optimizer.zero_grad()
        pieces = list(zip(*(tensor.split(self.micro_batch) for tensor in share), strict=True))
        total = torch.zeros((), device=self.device.handle)
        for piece in pieces:
            weight = len(piece[0]) / self.schedule.batch
            with self.parallel.no_sync() if self.parallel and piece is not pieces[-1] else nullcontext():
                with self.device.autocast():
                    loss, shown = self.loss(*piece)
                (loss * (weight * self.team.size)).backward()  # DDP takes the mean over processes
            total = total + shown.detach() * weight
        if self.schedule.clip:
            torch.nn.utils.clip_grad_norm_(self.live, self.schedule.clip, foreach=self.device.handle.type != "mps")
        return total
