"""TorchCFM's UNet, on parts of any shape and with fused attention."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pfm.nets.backbone import Backbone, Layout
from pfm.settings.networks import Unet

CONTEXT_CHANNELS = 2


class FusedAttention(nn.Module):
    """Computes what TorchCFM's QKVAttentionLegacy does, without holding the attention matrix."""

    def __init__(self, heads: int) -> None:
        super().__init__()
        self.heads = heads

    def forward(self, qkv: Tensor) -> Tensor:
        query, key, value = qkv.unflatten(1, (self.heads, 3, -1)).permute(2, 0, 1, 4, 3).contiguous()
        return F.scaled_dot_product_attention(query, key, value).mT.flatten(1, 2)


class UnetBackbone(Backbone):
    def __init__(self, settings: Unet, layout: Layout) -> None:
        from torchcfm.models.unet.unet import AttentionBlock, UNetModel

        super().__init__()
        channels, height, width = layout.part
        self.layout = layout
        self.activation_size = height * width * 3 * settings.width
        self.multiple = 2 ** (len(settings.multipliers) - 1)
        context_channels = channels * layout.earlier_parts + CONTEXT_CHANNELS if layout.context_width else 0
        self.unet = UNetModel(
            image_size=width,
            in_channels=channels + context_channels,
            model_channels=settings.width,
            out_channels=channels,
            num_res_blocks=settings.depth,
            # By the whole image's width, so that every partition has attention at the same levels.
            attention_resolutions=[layout.image_width // side for side in settings.attention],
            dropout=settings.dropout,
            channel_mult=settings.multipliers,
            num_head_channels=settings.head_channels or -1,
        )
        for block in [block for block in self.unet.modules() if isinstance(block, AttentionBlock)]:
            block.attention = FusedAttention(block.num_heads)
        if layout.context_width:
            self.context = nn.Sequential(
                nn.Linear(layout.context_width, CONTEXT_CHANNELS * height * width),
                nn.Unflatten(1, (CONTEXT_CHANNELS, height, width)),
            )

    def condition(self, summary: Tensor, earlier: Tensor) -> Tensor:
        missing = self.layout.earlier_parts - earlier.shape[1]
        stacked = F.pad(earlier, (0, 0, 0, 0, 0, 0, 0, missing)).flatten(1, 2)
        return torch.cat([stacked, self.context(summary).float()], dim=1)

    def forward(self, state: Tensor, time: Tensor, condition: Tensor | None) -> Tensor:
        height, width = state.shape[2:]
        maps = state if condition is None else torch.cat([state, condition], dim=1)
        maps = F.pad(maps, (0, -width % self.multiple, 0, -height % self.multiple))
        output = self.unet(time.expand(len(state)), maps.contiguous(memory_format=torch.channels_last))
        return output[..., :height, :width]
