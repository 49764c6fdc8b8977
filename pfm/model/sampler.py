"""Sampling at full speed: a model made ready for one device, and fed in batches."""

import copy
import time
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from pfm.compiling import WORTHWHILE_SECONDS, can_gain, compiled
from pfm.data.tensors import to_pixels
from pfm.devices import Device, largest_that_fits
from pfm.errors import DivergedError
from pfm.flow.solvers import OWN_SOLVERS
from pfm.model.model import Model
from pfm.model.request import Request
from pfm.model.storage import ModelFile
from pfm.nets import Backbone
from pfm.replaying import Replayed, can_replay

# Numbers in a batch's largest layer: enough to fill a GPU, and few enough to stay in a CPU's cache.
GPU_ACTIVATIONS = 2**27
CPU_ACTIVATIONS_PER_THREAD = 2**19
MAX_BATCH = 16384


class Sampler:
    def __init__(self, model: Model, device: Device, batch: int | None = None) -> None:
        self.device, self._warm, self._compiled = device, False, False
        self.model = copy.deepcopy(model).eval().requires_grad_(False)
        self.model.to(device.handle, memory_format=torch.channels_last)  # type: ignore[call-overload]
        if device.bf16:
            # Autocast would convert the weights again for every batch.
            for layer in self.model.modules():
                if isinstance(layer, nn.Linear | nn.Conv1d | nn.Conv2d):
                    layer.bfloat16()
        on_cpu = device.handle.type == "cpu"
        budget = CPU_ACTIVATIONS_PER_THREAD * torch.get_num_threads() if on_cpu else GPU_ACTIVATIONS
        self.batch = batch or min(MAX_BATCH, max(1, budget // self.model.network(0).backbone.activation_size))
        # torchdiffeq reads its times back from the device.
        replay = model.recipe.sampling.solver in OWN_SOLVERS and can_replay(model.recipe, device)
        self._run: Callable[..., Tensor] = Replayed(self.model) if replay else self.model

    def get_ready(self, count: int) -> None:
        """Warms up, and compiles the networks if `count` images will take long enough to repay that."""
        if not self._warm:
            self.sample(1)
            self._warm = True
        if count < 20 * self.batch or self._compiled or not can_gain(self.model, self.device):
            return
        started = time.perf_counter()
        self.sample(self.batch)
        if (time.perf_counter() - started) * count / self.batch > WORTHWHILE_SECONDS:
            self._compiled = True
            for backbone in self._backbones():
                backbone.forward = compiled(backbone.forward)  # type: ignore[method-assign]

    def batches(self, request: Request) -> Iterator[np.ndarray]:
        """As uint8, N×H×W×C."""
        request.check(self.model)
        start = 0
        while start < request.count:
            pixels = self._largest_batch(request, start, min(self.batch, request.count - start))
            start += len(pixels)
            yield pixels

    def sample(self, count: int, seed: int = 0) -> np.ndarray:
        return np.concatenate(list(self.batches(Request(count, seed))))

    def evaluations(self, count: int) -> int:
        """Calls of the networks for one batch, over all stages. An adaptive solver's depend on the batch."""
        calls: list[None] = []
        hooks = [backbone.register_forward_hook(lambda *_: calls.append(None)) for backbone in self._backbones()]
        self._draw(self.model, Request(count), 0, min(count, self.batch))
        for hook in hooks:
            hook.remove()
        return len(calls)

    def _backbones(self) -> list[Backbone]:
        return [layer for layer in self.model.modules() if isinstance(layer, Backbone)]

    def _largest_batch(self, request: Request, start: int, count: int) -> np.ndarray:
        drawn: list[Tensor] = []
        fitted = largest_that_fits(lambda size: drawn.append(self._draw(self._run, request, start, size)), count)
        if fitted < count:
            self.batch = fitted
        return drawn[0].numpy()

    @torch.inference_mode()
    def _draw(self, run: Callable[..., Tensor], request: Request, start: int, count: int) -> Tensor:
        with self.device.autocast():
            images = run(*request.inputs(self.model, start, count, self.device.handle))
        if not images.sum().isfinite():
            raise DivergedError("The model drew non-finite pixels. Train it again with a lower training.lr.")
        return to_pixels(images).cpu()


def load_sampler(path: Path, device: Device, steps: int | None = None, trust: Collection[str] = ()) -> Sampler:
    file = ModelFile.load(path, trust)
    return Sampler(Model.from_file(file.with_fixed_steps(steps) if steps else file), device)
