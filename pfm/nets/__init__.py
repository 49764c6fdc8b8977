"""Backbones, behind one small interface."""

from collections.abc import Callable
from typing import Any

from pfm.nets.backbone import Backbone, Layout
from pfm.nets.mlp import MlpBackbone
from pfm.nets.transformer import TransformerBackbone
from pfm.nets.unet import UnetBackbone
from pfm.plugins import load_plugin
from pfm.settings.networks import Custom, Network

BACKBONES: dict[str, Callable[[Any, Layout], Backbone]] = {
    "mlp": MlpBackbone,
    "transformer": TransformerBackbone,
    "unet": UnetBackbone,
}


def make_backbone(settings: Network, layout: Layout) -> Backbone:
    if isinstance(settings, Custom):
        return load_plugin(settings.backbone)(layout, **settings.options)
    return BACKBONES[settings.backbone](settings, layout)
