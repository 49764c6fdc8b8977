"""TorchCFM, used as its MNIST example uses it, on 32×32 images. Nothing here is tuned, on purpose."""

from collections.abc import Iterator
from itertools import chain, islice, repeat
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader
from torchcfm.conditional_flow_matching import ExactOptimalTransportConditionalFlowMatcher
from torchcfm.models.unet import UNetModel
from torchdyn.core import NeuralODE

from pfm.data.tensors import from_pixels, to_pixels
from pfm.progress import progress
from pfm.training.checkpoint import State

EPOCHS = 3
BATCH = 128
SAMPLING_BATCH = 100
# The example's batches leave a GPU idle. A user who chose Euler steps for speed would fill it.
GPU_EULER_BATCH = 2048
TOLERANCE = 1e-4
STEPS_PER_CHECKPOINT = 25


class Peer:
    def __init__(self, images: np.ndarray, device: torch.device) -> None:
        self.images, self.device = from_pixels(torch.tensor(images)).contiguous(), device
        self.evaluations: dict[int | None, int] = {}  # for a batch, by Euler steps
        self.steps = EPOCHS * (len(images) // BATCH)
        torch.manual_seed(0)
        self.network: nn.Module = UNetModel(dim=self.images.shape[1:], num_channels=32, num_res_blocks=1).to(device)
        self.state = State(self.network, nn.Module(), torch.optim.Adam(self.network.parameters()))

    def training(self) -> Iterator[Tensor]:
        """Takes a step for each loss that is asked of it."""
        matcher, optimizer = ExactOptimalTransportConditionalFlowMatcher(sigma=0.0), self.state.optimizer
        epoch: DataLoader = DataLoader(self.images, BATCH, True, drop_last=True, generator=torch.Generator())  # type: ignore[arg-type]
        for batch in islice(chain.from_iterable(repeat(epoch, EPOCHS)), self.state.step, None):
            torch.manual_seed(self.state.step)
            np.random.seed(self.state.step)  # the matcher pairs images with NumPy's global generator
            batch = batch.to(self.device)
            optimizer.zero_grad()
            time, state, velocity = matcher.sample_location_and_conditional_flow(torch.randn_like(batch), batch)
            loss = (self.network(time, state) - velocity).square().mean()
            loss.backward()
            optimizer.step()
            self.state.step += 1
            yield loss.detach()

    def train(self, folder: Path) -> None:
        """Goes on from the checkpoint in `folder`, where the finished weights stay too."""
        self.state.resume(folder)
        for _ in progress(self.training(), "training the peer", self.steps, initial=self.state.step):
            if self.state.step % STEPS_PER_CHECKPOINT == 0 or self.state.step == self.steps:
                self.state.save(folder)

    def batch(self, euler_steps: int | None) -> int:
        return GPU_EULER_BATCH if euler_steps and self.device.type != "cpu" else SAMPLING_BATCH

    @torch.no_grad()
    def sample(self, count: int, euler_steps: int | None = None) -> np.ndarray:
        """With dopri5, as the example does, unless given a number of Euler steps."""
        solver = "euler" if euler_steps else "dopri5"
        flow = NeuralODE(self.network, solver=solver, sensitivity="adjoint", atol=TOLERANCE, rtol=TOLERANCE)
        times = torch.linspace(0, 1, (euler_steps or 1) + 1, device=self.device)
        noise = torch.randn(count, *self.images.shape[1:], generator=torch.Generator().manual_seed(0))
        size = self.batch(euler_steps)
        batches = progress(noise.split(size), "sampling the peer", disable=count <= size)
        images = torch.cat([to_pixels(flow.trajectory(batch.to(self.device), times)[-1]).cpu() for batch in batches])
        self.evaluations[euler_steps] = round(flow.vf.nfe / len(batches))
        return images.numpy()
