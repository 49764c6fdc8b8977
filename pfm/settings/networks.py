"""Each backbone's settings, with its own defaults."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from pfm.errors import PfmError
from pfm.plugins import known_or_plugin, plugin_name
from pfm.settings.reading import Count, Settings, as_typed


class Network(Settings):
    backbone: str
    predict: Literal["clean", "velocity"] = "clean"
    shared: bool = True
    context_width: Count = 128

    def check_part(self, height: int, width: int) -> None:
        """Refuses a part that this backbone cannot take."""


class Mlp(Network):
    backbone: str = "mlp"
    width: Count = 256
    depth: Count = 2


class Transformer(Network):
    backbone: str = "transformer"
    width: Count = 48
    depth: Count = 3
    heads: Count = 2
    patch: Count = 2

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"heads: {self.heads} does not divide width: {self.width}.")
        return self

    def check_part(self, height: int, width: int) -> None:
        if height % self.patch or width % self.patch:
            raise PfmError(f"network.patch: {self.patch} does not divide a {height}×{width} part. Use a smaller patch.")


class Unet(Network):
    """The defaults are those of TorchCFM's MNIST example at 32×32."""

    backbone: str = "unet"
    predict: Literal["clean", "velocity"] = "velocity"
    shared: bool = False
    width: Annotated[Count, Field(multiple_of=32)] = 32
    depth: Count = 1
    multipliers: Annotated[tuple[Count, ...], Field(min_length=1)] = (1, 2, 2, 2)
    attention: tuple[Count, ...] = (16,)
    head_channels: Count | None = None
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.0

    @model_validator(mode="after")
    def _heads_divide_channels(self) -> Self:
        if any(self.width * multiplier % (self.head_channels or 1) for multiplier in self.multipliers):
            raise ValueError(f"head_channels: {self.head_channels} must divide width times each multiplier.")
        return self


class Custom(Network):
    """A user's own backbone, which is called with the layout and `options`."""

    backbone: Annotated[str, BeforeValidator(plugin_name)]
    options: dict[str, Annotated[JsonValue, BeforeValidator(as_typed)]] = Field(default_factory=dict)


SCHEMAS: dict[str, type[Network]] = {"mlp": Mlp, "transformer": Transformer, "unet": Unet}


def network_schema(given: Mapping[str, Any]) -> type[Network]:
    return SCHEMAS.get(known_or_plugin(given.get("backbone", "mlp"), "backbone", SCHEMAS), Custom)
