"""The two Inception networks, as functions from images in [-1, 1] to 2,048 features."""

from pathlib import Path

import torch
from pytorch_fid import inception as fid
from safetensors.torch import load
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval
from torchvision.models.inception import BasicConv2d, Inception3

SIDE = 299


def load_inception(features: str, weights: Path) -> nn.Module:
    with torch.device("meta"):
        if features == "inception":
            network = _canonical_architecture()
        else:
            network = Inception3(aux_logits=False, init_weights=False)
    if features == "inception":
        state = torch.load(weights, "cpu", weights_only=True)
    else:
        state = {name: tensor for name, tensor in load(weights.read_bytes()).items() if "AuxLogits" not in name}
    network.load_state_dict(state, assign=True)
    network.eval()
    for layer in [layer for layer in network.modules() if isinstance(layer, BasicConv2d)]:
        layer.conv, layer.bn = fuse_conv_bn_eval(layer.conv, layer.bn), nn.Identity()
    network.fc = nn.Identity()
    return nn.Sequential(_Enlarge(), network)


def _canonical_architecture() -> Inception3:
    """pytorch-fid's blocks, put together here because its own constructor downloads and unpickles."""
    network = Inception3(num_classes=1008, aux_logits=False, init_weights=False)
    for name, channels, pooled in (("5b", 192, 32), ("5c", 256, 64), ("5d", 288, 64)):
        network.add_module(f"Mixed_{name}", fid.FIDInceptionA(channels, pooled))
    for name, inner in (("6b", 128), ("6c", 160), ("6d", 160), ("6e", 192)):
        network.add_module(f"Mixed_{name}", fid.FIDInceptionC(768, inner))
    network.Mixed_7b, network.Mixed_7c = fid.FIDInceptionE_1(1280), fid.FIDInceptionE_2(2048)
    return network


class _Enlarge(nn.Module):
    """pytorch-fid's resizing: bilinear, without antialiasing."""

    def forward(self, images: Tensor) -> Tensor:
        images = nn.functional.interpolate(images, (SIDE, SIDE), mode="bilinear", align_corners=False)
        return images.expand(-1, 3, -1, -1).contiguous(memory_format=torch.channels_last)
