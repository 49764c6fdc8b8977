"""Drawing an image part by part."""

from collections.abc import Iterable, Mapping

import torch
from torch import Tensor, nn

from pfm.errors import PfmError
from pfm.flow.noise import derive_seed
from pfm.flow.partition import make_partition
from pfm.flow.paths import make_path
from pfm.flow.solvers import path_grid, warped_grid
from pfm.model.stage import StageNetwork
from pfm.model.storage import ModelFile
from pfm.settings.recipe import ADAPTIVE_SOLVERS, Recipe, Shape

# A distilled stage leaps this far toward its guess. The trained flow does the rest, and mends the guess's blur.
LEAP_TIME = 0.5


class Model(nn.Module):
    def __init__(
        self, recipe: Recipe, shape: Shape, indices: Iterable[int] | None = None, classes: Mapping[str, int] = {}
    ) -> None:
        """Holds the networks in `indices`, by default all. Each starts from its own seed."""
        super().__init__()
        recipe.check_shape(shape)
        self.recipe, self.shape, self.classes = recipe, shape, dict(classes)
        self.partition = make_partition(recipe.partition, recipe.degree)
        self.path = make_path(recipe.path, recipe.degree)
        self.noise_shape = self._shape_of_parts()
        self.grids = [self._step_grid(stage) for stage in range(recipe.degree)]
        self.networks = nn.ModuleDict()
        for index in range(recipe.network_count) if indices is None else indices:
            with torch.random.fork_rng([]):
                torch.default_generator.manual_seed(derive_seed(recipe.seed, index))
                self.networks[str(index)] = StageNetwork(recipe, self.noise_shape[1:], shape[2], len(classes), index)

    def network(self, stage: int) -> StageNetwork:
        network = self.networks[str(0 if self.recipe.network.shared else stage)]
        assert isinstance(network, StageNetwork)
        return network

    def forward(
        self, noise: Tensor, labels: Tensor | None = None, guidance: float = 1, kept: Tensor | None = None
    ) -> Tensor:
        """From noise (N, k, C, h, w) to images (N, C, H, W), whose first parts are those in `kept`."""
        parts = noise[:, :0] if kept is None else kept
        for stage in range(parts.shape[1], self.recipe.degree):
            parts = torch.cat([parts, self.draw_part(parts, noise[:, stage], labels, guidance)[:, None]], dim=1)
        return self.partition.join(parts)

    def draw_part(self, earlier: Tensor, noise: Tensor, labels: Tensor | None = None, guidance: float = 1) -> Tensor:
        stage, sampling = earlier.shape[1], self.recipe.sampling
        network, times = self.network(stage), self.grids[stage]
        which = noise.new_full((1,), stage, dtype=torch.long)
        state, condition, _ = network.begin(earlier, which, noise, labels, guidance)
        if self.recipe.leaps:
            guess = network.guess(state, condition)
            if len(times) == 1:
                return guess
            state = state.lerp(guess, times[0])
        tolerance = sampling.tolerance if sampling.solver in ADAPTIVE_SOLVERS else None
        return network.integrate(state, condition, times, sampling.solver, tolerance)

    def _shape_of_parts(self) -> tuple[int, int, int, int]:
        image = torch.arange(torch.Size(self.shape).numel(), dtype=torch.float32).view(1, *self.shape)
        parts = self.partition.split(image)
        if parts.ndim != 5 or parts.shape[1] != self.recipe.degree or not self.partition.join(parts).equal(image):
            raise PfmError(
                f"partition: {self.recipe.partition} must split images into (N, {self.recipe.degree}, c, h, w), "
                f"and join must undo that. It gave {tuple(parts.shape)}."
            )
        _, degree, channels, height, width = parts.shape
        self.recipe.network.check_part(height, width)
        return degree, channels, height, width

    def _step_grid(self, stage: int) -> list[float]:
        recipe, steps = self.recipe, self.recipe.stage_steps[stage]
        if recipe.leaps:
            return [1.0] if steps == 1 else [LEAP_TIME + (1 - LEAP_TIME) * u for u in warped_grid(steps - 1, 1)]
        if recipe.sampling.warp != "path":
            return warped_grid(steps, recipe.sampling.warp)
        return path_grid(steps, self.path, stage + 1) if recipe.frame == "anchor" else warped_grid(steps, 1)

    def to_file(self) -> ModelFile:
        weights = {name: tensor.cpu().contiguous().numpy() for name, tensor in self.networks.state_dict().items()}
        return ModelFile(self.recipe, self.shape, self.classes, weights)

    @classmethod
    def from_file(cls, file: ModelFile, indices: Iterable[int] | None = None) -> Model:
        model = cls(file.recipe, file.shape, indices, file.classes)
        try:
            model.networks.load_state_dict({name: torch.from_numpy(array) for name, array in file.weights.items()})
        except RuntimeError:
            raise PfmError("The model file's weights do not fit its settings, or it holds only some stages.") from None
        return model.eval()
