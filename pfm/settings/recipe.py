"""Everything that decides one model. docs/settings.md explains each key."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, SerializeAsAny, field_validator, model_validator

from pfm.errors import PfmError
from pfm.plugins import is_plugin, known_or_plugin
from pfm.settings.networks import Mlp, Network, network_schema
from pfm.settings.partitions import check_partition, fixed_grid, grid_of, square_root_degree
from pfm.settings.reading import Count, Natural, Settings, flatten, merge

MAX_DEGREE = 256

Positive = Annotated[float, Field(gt=0)]
Fraction = Annotated[float, Field(ge=0, lt=1)]
Shape = tuple[int, int, int]  # channels, height, width

STRAIGHT_AT_FIRST = ("lagrange", "chebyshev", "straight", "spline")
PATHS = (*STRAIGHT_AT_FIRST, "trigonometric")
FIXED_STEP_SOLVERS = ("euler", "multistep", "midpoint", "heun2", "heun3", "rk4")
ADAPTIVE_SOLVERS = ("dopri5", "dopri8", "bosh3", "fehlberg2", "adaptive_heun")


class Training(Settings):
    steps: Count = 8000
    epochs: Positive | None = None
    batch: Count = 256
    lr: Positive = 2e-3
    decay: Annotated[float, Field(ge=0, le=1)] = 0.7
    warmup: Natural = 50
    betas: tuple[Fraction, Fraction] = (0.9, 0.95)
    clip: Positive | None = 1.0
    ema: Fraction = 0.995
    micro_batch: Count | None = None
    compile: bool | None = None
    flips: bool = False
    times: Literal["uniform", "logit-normal"] = "logit-normal"
    anchor_loss: Literal["likelihood", "divergence"] = "likelihood"
    coupling: Literal["independent", "ot"] = "independent"

    def for_images(self, count: int) -> Self:
        """Turns epochs into steps."""
        if self.epochs is None:
            return self
        return self.replace({"steps": math.ceil(self.epochs * count / self.batch)})


class Distillation(Settings):
    length: Annotated[float, Field(ge=0)] = 0.25  # its steps, as a share of training's
    teacher_steps: Count = 6

    def after(self, training: Training) -> Training:
        return training.replace({"steps": math.ceil(self.length * training.steps), "lr": 0.75 * training.lr})


class Sampling(Settings):
    solver: Literal[FIXED_STEP_SOLVERS + ADAPTIVE_SOLVERS] = "multistep"  # type: ignore[valid-type]
    steps: Count | tuple[Count, ...] | None = None
    warp: Positive | Literal["path"] = 2.5
    tolerance: Positive = 1e-4
    leap: bool = True
    guidance: Annotated[float, Field(ge=0)] = 2.0


class Recipe(Settings):
    degree: Annotated[Count, Field(le=MAX_DEGREE)] = 4
    partition: Annotated[str, BeforeValidator(check_partition)] = "rows"
    path: Annotated[str, BeforeValidator(lambda given: known_or_plugin(given, "path", PATHS))] = "lagrange"
    anchors: Literal["learned", "literal", "noise"] = "learned"
    frame: Literal["anchor", "raw"] = "anchor"
    labels: bool | None = None  # by default, if the data has them
    seed: Natural = 0
    network: SerializeAsAny[Network] = Field(default_factory=Mlp)
    training: Training = Field(default_factory=Training)
    distillation: Distillation = Field(default_factory=Distillation)
    sampling: Sampling = Field(default_factory=Sampling)

    @model_validator(mode="before")
    @classmethod
    def _defaults_that_fit(cls, given: Any) -> Any:
        """Some choices rule out a tuned default, or would have no effect beside it."""
        if not isinstance(given, Mapping):
            return given
        implied: dict[str, Any] = {}
        if grid := fixed_grid(str(given.get("partition"))):
            implied["degree"] = math.prod(grid)
        if "path" in given:
            implied |= {"sampling.warp": "path", "distillation.length": 0}
        if given.get("frame") == "raw":
            implied |= {"network.shared": False, "network.predict": "velocity", "distillation.length": 0}
        if given.get("anchors") == "literal":
            implied |= {"network.shared": False, "labels": False}
        if flatten(given).get("training.coupling") == "ot":
            implied["labels"] = False
        return merge(implied, given)

    @field_validator("network", mode="before")
    @classmethod
    def _choose_backbone(cls, given: Any) -> Any:
        return network_schema(given).model_validate(given) if isinstance(given, Mapping) else given

    @model_validator(mode="after")
    def _refuse_contradictions(self) -> Self:
        if math.prod(fixed_grid(self.partition) or [self.degree]) != self.degree:
            raise ValueError(f"partition: {self.partition} does not have degree: {self.degree} parts. Leave one out.")
        if self.anchors == "literal" and self.labels is not False:
            raise ValueError("anchors: literal needs labels: false, as its networks see nothing but the state.")
        if self.training.coupling == "ot" and (self.degree > 1 or self.labels is not False):
            raise ValueError(
                "training.coupling: ot needs degree: 1 and labels: false, as pairing ties noise to the context."
            )
        if self.frame == "raw" and self.network.predict == "clean":
            raise ValueError("frame: raw needs network.predict: velocity, as the clean part does not give dψ/dt.")
        if self.network.shared and (self.frame == "raw" or self.anchors == "literal"):
            raise ValueError("network.shared needs frame: anchor, and learned or noise anchors.")
        if self.distillation.length and self.frame == "raw":
            raise ValueError("distillation.length above 0 needs frame: anchor.")
        if isinstance(steps := self.sampling.steps, tuple) and len(steps) != self.degree:
            raise ValueError(
                f"sampling.steps lists {len(steps)} counts for {self.degree} stages. Give one, or one each."
            )
        return self

    @property
    def plugins(self) -> set[str]:
        """The users' modules that this recipe needs."""
        return {
            name.partition(":")[0] for name in (self.partition, self.path, self.network.backbone) if is_plugin(name)
        }

    @property
    def network_count(self) -> int:
        return 1 if self.network.shared else self.degree

    def network_name(self, index: int) -> str:
        return "all stages" if self.network.shared else f"stage {index + 1}"

    @property
    def leaps(self) -> bool:
        """Whether each stage's first step is the distilled one."""
        return self.distillation.length > 0 and self.sampling.leap

    @property
    def stage_steps(self) -> tuple[int, ...]:
        steps = self.sampling.steps or (2 if self.leaps else 8)
        return steps if isinstance(steps, tuple) else (steps,) * self.degree

    def as_trained(self, index: int) -> Self:
        """With one spelling for all that cannot affect this network's weights, so that variants share its job."""
        same: dict[str, Any] = {"sampling": Sampling()}
        first_alone = index == 0 and (self.degree == 1 or not self.network.shared)
        if not is_plugin(self.partition):
            same["partition"] = "{}x{}".format(*grid_of(self.partition, self.degree))
        if first_alone:
            same |= {"anchors": "learned", "training": self.training.model_copy(update={"anchor_loss": "likelihood"})}
        uses_path = self.frame == "raw" or (self.training.anchor_loss == "divergence" and not first_alone)
        if not uses_path or (first_alone and self.path in STRAIGHT_AT_FIRST):
            same["path"] = "lagrange"
        return self.model_copy(update=same)

    def check_shape(self, shape: Shape) -> None:
        if is_plugin(self.partition):
            return
        (_, height, width), (rows, columns) = shape, grid_of(self.partition, self.degree)
        if height % rows or width % columns:
            raise PfmError(
                f"degree: {self.degree} parts in {rows} rows and {columns} columns do not divide a "
                f"{height}×{width} image. Change the degree, the partition or the size."
            )
        self.network.check_part(height // rows, width // columns)


def with_degree(given: Mapping[str, Any], size: tuple[int, int]) -> dict[str, Any]:
    """Turns `degree: sqrt` into a number, for images of this height and width."""
    if given.get("degree") != "sqrt":
        return dict(given)
    return {**given, "degree": square_root_degree(size[given.get("partition") == "columns"])}
