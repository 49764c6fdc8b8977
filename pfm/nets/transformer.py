"""A narrow transformer over small patches, in which attention is most of the work.

A part attends only to itself, and the context arrives as features, so k parts cost a k-th of the attention.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pfm.nets.backbone import Backbone, Layout
from pfm.nets.layers import GatedBlock, TimeEmbedding, normalize
from pfm.settings.networks import Transformer

CONTEXT_CHANNELS = 8


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)

    def forward(self, tokens: Tensor) -> Tensor:
        query, key, value = self.qkv(normalize(tokens)).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        return tokens + self.out(F.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2))


class TransformerBackbone(Backbone):
    def __init__(self, settings: Transformer, layout: Layout) -> None:
        super().__init__()
        channels, height, width = layout.part
        self.patch = settings.patch
        rows, columns, pixels = height // self.patch, width // self.patch, channels * self.patch**2
        self.activation_size = rows * columns * 3 * settings.width
        self.read = nn.Linear(pixels, settings.width)
        self.position = nn.Parameter(_waves(rows, columns, settings.width))
        self.time = TimeEmbedding(settings.width)
        self.blocks = nn.Sequential()
        for _ in range(settings.depth):
            self.blocks.extend([Attention(settings.width, settings.heads), GatedBlock(settings.width)])
        self.write = nn.Linear(settings.width, pixels)
        if layout.context_width:
            self.context = nn.Sequential(
                nn.Linear(layout.context_width, rows * columns * CONTEXT_CHANNELS),
                nn.Unflatten(1, (rows * columns, CONTEXT_CHANNELS)),
                nn.Linear(CONTEXT_CHANNELS, settings.width),
            )

    def forward(self, state: Tensor, time: Tensor, condition: Tensor | None) -> Tensor:
        when, skip = self.time(time)
        patches = F.pixel_unshuffle(state, self.patch)
        tokens = self.read(patches.flatten(2).mT.contiguous()) + (self.position.to(when.dtype) + when[:, None])
        if condition is not None:
            tokens = tokens + condition
        written = self.write(normalize(self.blocks(tokens))).mT.reshape(patches.shape)
        return F.pixel_shuffle(written, self.patch) + skip * state


def _waves(rows: int, columns: int, width: int) -> Tensor:
    """Smooth random waves. Neighbours start alike, so that attention finds them early in training."""
    places = torch.cartesian_prod(torch.arange(rows), torch.arange(columns)).float()
    return torch.cos(places @ torch.randn(2, width) / 2 + 2 * torch.pi * torch.rand(width))
