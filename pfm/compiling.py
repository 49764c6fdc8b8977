"""torch.compile, for the work that is long enough to repay its start-up."""

import logging
import os
import shutil
from collections.abc import Callable
from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode

from pfm.devices import Device

log = logging.getLogger(__name__)

# Floating-point operations from which compiling pays; docs/performance.md has the measurements.
# They are counted, not timed, so that a resumed run decides as the first one did.
WORTHWHILE = {"cpu": 1e14, "cuda": 1e16}


def count_operations(run: Callable[[], object]) -> int:
    with FlopCounterMode(display=False) as counter:
        run()
    return counter.get_total_flops()


def compile_if_worthwhile(
    function: Callable[..., Any],
    run_one_image: Callable[[], object],
    images: int,
    device: Device,
    wanted: bool | None,
) -> Callable[..., Any]:
    if wanted is None:
        possible = device.handle.type in WORTHWHILE and shutil.which(os.environ.get("CXX", "g++")) is not None
        wanted = possible and count_operations(run_one_image) * images > WORTHWHILE[device.handle.type]
    if not wanted:
        return function
    log.info("compiling, which takes a minute or so")
    return torch.compile(function, dynamic=False)
