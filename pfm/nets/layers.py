"""Pieces that several networks share."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def normalize(features: Tensor) -> Tensor:
    """Without a learned scale: the linear layer that follows can supply one."""
    return F.layer_norm(features, features.shape[-1:])


class GatedBlock(nn.Module):
    """A residual SwiGLU block."""

    def __init__(self, width: int) -> None:
        super().__init__()
        hidden = width * 3 // 2
        # Two products, not one cut in half: elementwise kernels are slower on the strided halves.
        self.gate, self.value = nn.Linear(width, hidden), nn.Linear(width, hidden)
        self.out = nn.Linear(hidden, width)

    def forward(self, features: Tensor) -> Tensor:
        normal = normalize(features)
        return features + self.out(F.silu(self.gate(normal)) * self.value(normal))


class TimeEmbedding(nn.Module):
    """Gives features to add, and the gain of a skip from input to output.

    Near the clean end the answer is mostly the input, which a narrow network cannot carry through itself.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(16, 64), nn.SiLU(), nn.Linear(64, width + 1))

    def forward(self, time: Tensor) -> tuple[Tensor, Tensor]:
        waves = torch.cos(time[:, None] * torch.arange(16, device=time.device) * (torch.pi / 2))
        embedded = self.layers(waves)
        return embedded[:, 1:], embedded[:, :1, None, None]
