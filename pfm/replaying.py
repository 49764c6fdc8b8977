"""CUDA graphs. Launching a small network's kernels one by one takes longer than running them."""

import gc
import threading
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from pfm.devices import Device
from pfm.settings.recipe import Recipe

# Recording costs a few calls, so it waits until this many in a row have had the same shapes.
CALLS_BEFORE_RECORDING = 3


def can_replay(recipe: Recipe, device: Device) -> bool:
    """A replay skips all Python, which a user's own module may rely on."""
    return device.handle.type == "cuda" and not recipe.plugins


class Replayed:
    """Stands in for a function that never waits for the device. It holds one graph at a time."""

    def __init__(self, function: Callable[..., Tensor]) -> None:
        self.function, self.lock = function, threading.Lock()
        self.latest: list[Any] = []
        self.recorded: list[Any] = []
        self.streak = 0

    def __call__(self, *arguments: Any) -> Tensor:
        signature = [given.shape if isinstance(given, Tensor) else given for given in arguments]
        with self.lock:
            self.streak, self.latest = (self.streak + 1 if signature == self.latest else 1), signature
            if signature != self.recorded:
                if self.streak < CALLS_BEFORE_RECORDING:
                    return self.function(*arguments)
                self._record(arguments, signature)
            for slot, given in zip(self.slots, arguments, strict=True):
                if isinstance(slot, Tensor):
                    slot.copy_(given)
            self.graph.replay()
            return self.result.clone()

    def _record(self, arguments: tuple[Any, ...], signature: list[Any]) -> None:
        self.recorded = []  # in case memory runs out
        self.slots = [given.clone() if isinstance(given, Tensor) else given for given in arguments]
        self.graph = torch.cuda.CUDAGraph()
        gc.collect()  # freeing an old graph in the middle of a recording would spoil it
        with torch.cuda.graph(self.graph, capture_error_mode="thread_local"):
            self.result = self.function(*self.slots)
        self.recorded = signature
