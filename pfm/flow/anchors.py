"""Where a stage starts: a Gaussian whose mean and spread depend on the parts so far."""

from dataclasses import dataclass

import torch
from torch import Tensor

# Without noise a stage could reach only one part for each context.
MIN_SPREAD = 0.1
# Pixels lie in [-1, 1], so their own spread is at most 1.
MAX_SPREAD = 1.2


@dataclass(frozen=True)
class Anchor:
    mean: Tensor
    spread: Tensor

    @classmethod
    def from_network(cls, output: Tensor, first: Tensor | None) -> Anchor:
        """Reads (N, 2C, h, w) as mean and spread. Images in their `first` stage start from plain noise."""
        mean, spread = output.float().chunk(2, dim=1)
        spread = MIN_SPREAD + (MAX_SPREAD - MIN_SPREAD) * spread.sigmoid()
        if first is None:
            return cls(mean, spread)
        later = (~first).float()  # masked_fill takes several times as long on a CPU
        return cls(mean * later, torch.addcmul(1 - later, spread, later))

    def draw(self, noise: Tensor) -> Tensor:
        """Detached, because the velocity loss would shrink the spread to make its own task trivial."""
        return torch.addcmul(self.mean, self.spread, noise).detach()

    def negative_log_likelihood(self, part: Tensor) -> Tensor:
        """Per pixel, less its constant."""
        return (((part - self.mean) / self.spread).square() / 2 + self.spread.log()).mean()
