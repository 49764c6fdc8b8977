"""Milliseconds per image. Contenders take turns, so that whatever the machine does, it does to all."""

import time
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from pfm.model.request import Request
from pfm.model.sampler import Sampler

ROUNDS = 7
# A slow sampler is timed on as many whole batches as fit in this, not on all the images.
TURN_SECONDS = 0.5

# Draws some images, brings them to the host, which waits for the device, and returns their number.
Turn = Callable[[], int]


class Stopwatch:
    """Times the making of batches, apart from whatever is done with them."""

    seconds = 0.0

    def during(self, batches: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
        started = time.perf_counter()
        for batch in batches:
            self.seconds += time.perf_counter() - started
            yield batch
            started = time.perf_counter()


def time_turns[K: Hashable](turns: Mapping[K, Turn], rounds: int = ROUNDS) -> dict[K, dict[str, float]]:
    """The median and the quartiles of `rounds` turns each, after one to warm up."""
    times: dict[K, list[float]] = {name: [] for name in turns}
    for _ in range(1 + rounds):
        for name, turn in turns.items():
            started = time.perf_counter()
            count = turn()
            times[name].append((time.perf_counter() - started) * 1000 / count)
    return {
        name: dict(
            zip(
                ("ms_per_image", "ms_low", "ms_high"),
                np.percentile(measured[1:], (50, 25, 75)).tolist(),
                strict=True,
            )
        )
        for name, measured in times.items()
    }


def sampling_turn(sampler: Sampler, count: int) -> int:
    """From the seed to 8-bit pixels, with the noise and the context passes."""
    drawn, deadline = 0, time.perf_counter() + TURN_SECONDS
    for batch in sampler.batches(Request(count)):
        drawn += len(batch)
        if time.perf_counter() > deadline:
            break
    return drawn


def time_samplers[K: Hashable](samplers: Mapping[K, tuple[Sampler, int]]) -> dict[K, dict[str, Any]]:
    """Takes each sampler with the number of images to draw."""
    times = time_turns({name: partial(sampling_turn, *entry) for name, entry in samplers.items()})
    return {
        name: times[name] | {"evaluations": sampler.evaluations(count), "device": str(sampler.device)}
        for name, (sampler, count) in samplers.items()
    }
