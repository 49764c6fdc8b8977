"""TorchCFM, used as its MNIST example uses it, on 32×32 images. Nothing here is tuned, on purpose."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torchcfm.conditional_flow_matching import ExactOptimalTransportConditionalFlowMatcher
from torchcfm.models.unet import UNetModel
from torchdyn.core import NeuralODE

from pfm.data.tensors import from_pixels, to_pixels
from pfm.files import atomic
from pfm.progress import progress

EPOCHS = 3
BATCH = 128
SAMPLING_BATCH = 100
TOLERANCE = 1e-4


class Peer:
    def __init__(self, images: np.ndarray, device: torch.device) -> None:
        self.images, self.device = from_pixels(torch.tensor(images)).contiguous(), device
        self.evaluations: dict[int | None, int] = {}  # for a batch, by Euler steps
        self.steps = EPOCHS * (len(images) // BATCH)
        torch.manual_seed(0)
        np.random.seed(0)  # the matcher pairs images with NumPy's global generator
        self.network: nn.Module = UNetModel(dim=self.images.shape[1:], num_channels=32, num_res_blocks=1).to(device)

    def training(self) -> Iterator[Tensor]:
        """Takes a step for each loss that is asked of it."""
        optimizer = torch.optim.Adam(self.network.parameters())
        matcher = ExactOptimalTransportConditionalFlowMatcher(sigma=0.0)
        for _ in range(EPOCHS):
            for batch in torch.utils.data.DataLoader(self.images, BATCH, shuffle=True, drop_last=True):  # type: ignore[arg-type]
                batch = batch.to(self.device)
                optimizer.zero_grad()
                time, state, velocity = matcher.sample_location_and_conditional_flow(torch.randn_like(batch), batch)
                loss = (self.network(time, state) - velocity).square().mean()
                loss.backward()
                optimizer.step()
                yield loss.detach()

    def load_or_train(self, file: Path) -> None:
        if file.exists():
            self.network.load_state_dict(load_file(file))
            return
        for _ in progress(self.training(), "training the peer", self.steps):
            pass
        with atomic(file) as scratch:
            save_file(self.network.state_dict(), scratch)

    @torch.no_grad()
    def sample(self, count: int, euler_steps: int | None = None) -> np.ndarray:
        """With dopri5, as the example does, unless given a number of Euler steps."""
        solver = "euler" if euler_steps else "dopri5"
        flow = NeuralODE(self.network, solver=solver, sensitivity="adjoint", atol=TOLERANCE, rtol=TOLERANCE)
        times = torch.linspace(0, 1, (euler_steps or 1) + 1, device=self.device)
        noise = torch.randn(count, *self.images.shape[1:], generator=torch.Generator().manual_seed(0))
        batches = progress(noise.split(SAMPLING_BATCH), "sampling the peer", disable=count <= SAMPLING_BATCH)
        images = torch.cat([to_pixels(flow.trajectory(batch.to(self.device), times)[-1]).cpu() for batch in batches])
        self.evaluations[euler_steps] = round(flow.vf.nfe / len(batches))
        return images.numpy()
