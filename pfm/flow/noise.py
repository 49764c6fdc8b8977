"""Random numbers that depend on what they are for, never on what was drawn before."""

import math

import numpy as np
import torch
from torch import Tensor

# Noise comes in blocks of about this many numbers, because a generator for each image costs more than
# a small network does. Changing a size changes every seed's images.
CPU_BLOCK = 2**16
GPU_BLOCK = 2**22


def derive_seed(*purpose: int) -> int:
    return int(np.random.SeedSequence(purpose).generate_state(1, np.uint64)[0])


def image_noise(seed: int, start: int, count: int, shape: tuple[int, ...], device: torch.device) -> Tensor:
    """The noise of images `start` to `start + count`, the same however they are batched."""
    per_block = max(1, (CPU_BLOCK if device.type == "cpu" else GPU_BLOCK) // math.prod(shape))
    first, skipped = divmod(start, per_block)
    blocks = torch.empty(math.ceil((skipped + count) / per_block), per_block, *shape, device=device)
    generator = torch.Generator(device)
    # The CPU generator keeps 32 bits of a seed. Counting up from one hash keeps a run's blocks distinct.
    base = derive_seed(seed) >> 1
    for index, block in enumerate(blocks, first):
        block.normal_(generator=generator.manual_seed(base + index))
    return blocks.flatten(0, 1)[skipped : skipped + count]
