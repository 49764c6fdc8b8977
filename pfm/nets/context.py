"""The parts so far, summed up in one vector."""

from torch import Tensor, nn
from torch.nn import functional as F

from pfm.nets.backbone import Layout
from pfm.nets.layers import GatedBlock


class ContextEncoder(nn.Module):
    def __init__(self, layout: Layout, shared: bool) -> None:
        super().__init__()
        width = layout.context_width
        self.read = nn.Linear(layout.earlier_parts * layout.part_size, width)
        self.stages = nn.Embedding(layout.earlier_parts + 1, width) if shared else None
        self.block = GatedBlock(width)

    def forward(self, earlier: Tensor, stage: Tensor) -> Tensor:
        """Parts that are not drawn yet are zero, or left off the end, which is the same but cheaper."""
        pixels = earlier.flatten(1)
        summary = F.linear(pixels, self.read.weight[:, : pixels.shape[1]], self.read.bias)
        if self.stages is not None:
            summary = summary + self.stages(stage).to(summary.dtype)
        return self.block(summary)
