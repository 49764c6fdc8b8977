"""torch.compile, for the work that is long enough to repay its start-up. docs/performance.md has the figures."""

import logging
import os
import shutil
from collections.abc import Callable
from typing import Any

import torch
from torch import nn

from pfm.devices import Device
from pfm.nets import Backbone

log = logging.getLogger(__name__)

# Training is counted in floating-point operations, not timed, so that a resumed run decides as the first did.
WORTHWHILE_OPERATIONS = {"cpu": 3e13, "cuda": 1e16}
WORTHWHILE_SECONDS = 600


def can_gain(networks: nn.Module, device: Device) -> bool:
    kind = device.handle.type
    gains = all(layer.gains_from_compiling for layer in networks.modules() if isinstance(layer, Backbone))
    return (kind == "cuda" or (kind == "cpu" and gains)) and shutil.which(os.environ.get("CXX", "g++")) is not None


def is_long(run_one_image: Callable[[], object], images: int, device: Device) -> bool:
    return count_operations(run_one_image) * images > WORTHWHILE_OPERATIONS[device.handle.type]


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    log.info("compiling, which takes a minute or so")
    return torch.compile(function, dynamic=False)


def count_operations(run: Callable[[], object]) -> int:
    """In matrix products and convolutions. Attention is spelled out, since the CPU's fused kernel is not counted."""
    from torch.nn.attention import SDPBackend, sdpa_kernel
    from torch.utils.flop_counter import FlopCounterMode

    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        run()
    return counter.get_total_flops()
