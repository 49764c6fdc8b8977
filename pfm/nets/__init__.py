"""Backbones, behind one small interface."""

from collections.abc import Callable
from typing import Any

from pfm.nets.backbone import Backbone, Layout
from pfm.nets.mlp import MlpBackbone
from pfm.nets.transformer import TransformerBackbone
from pfm.nets.unet import UnetBackbone

BACKBONES: dict[str, Callable[[Any, Layout], Backbone]] = {
    "mlp": MlpBackbone,
    "transformer": TransformerBackbone,
    "unet": UnetBackbone,
}
