"""A gated MLP over the flattened part: nearly all matrix products, which is what a CPU does best."""

from torch import Tensor, nn

from pfm.nets.backbone import Backbone, Layout
from pfm.nets.layers import GatedBlock, TimeEmbedding, normalize
from pfm.settings.networks import Mlp


class MlpBackbone(Backbone):
    gains_from_compiling = False

    def __init__(self, settings: Mlp, layout: Layout) -> None:
        super().__init__()
        self.activation_size = max(layout.part_size, 2 * settings.width)
        self.read = nn.Linear(layout.part_size, settings.width)
        self.time = TimeEmbedding(settings.width)
        self.blocks = nn.Sequential(*(GatedBlock(settings.width) for _ in range(settings.depth)))
        self.write = nn.Linear(settings.width, layout.part_size)
        if layout.context_width:
            self.context = nn.Linear(layout.context_width, settings.width)

    def forward(self, state: Tensor, time: Tensor, condition: Tensor | None) -> Tensor:
        when, skip = self.time(time)
        state = state.to(when.dtype)
        features = self.read(state.flatten(1)) + when
        if condition is not None:
            features = features + condition
        return self.write(normalize(self.blocks(features))).view(state.shape).addcmul(skip, state)
