"""params.yaml: named experiments, each a set of variants over shared defaults."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field

from pfm.errors import PfmError, suggest
from pfm.settings.grid import MAX_NAME, expand_grid
from pfm.settings.reading import Count, Natural, Settings, check, merge, read_yaml
from pfm.settings.recipe import Positive, Recipe, with_degree

MAX_SIDE = 1024
# The share of copies that a score remarks on. A few real images are nearly copies of others too.
MANY_COPIES = 0.03

Features = Literal["inception", "inception-tv", "classifier"]
Split = Literal["test", "train", "validation", "all"]
FEATURES, SPLITS = get_args(Features), get_args(Split)


def distance_title(features: str) -> str:
    """Only the canonical Inception's distance is FID."""
    return "FID" if features == "inception" else f"{features} distance"


def _usable_name(name: str) -> str:
    """Names become file names, Snakemake patterns and spreadsheet cells."""
    if not re.fullmatch(r"[^\W_][^/\\{}\x00-\x1f]*", name) or len(name) > MAX_NAME:
        raise ValueError(
            f"a name starts with a letter or digit, has up to {MAX_NAME} characters, and no / \\ {{ or }}."
        )
    return name


def _as_list(value: Any) -> Any:
    """One value may stand for a list of one, and a repeated value counts once."""
    return (
        [item for n, item in enumerate(value) if item not in value[:n]] if isinstance(value, list | tuple) else [value]
    )


Name = Annotated[str, AfterValidator(_usable_name)]
Block = Annotated[dict[str, Any], BeforeValidator(lambda value: {} if value is None else value)]
Listed = BeforeValidator(_as_list)


def _as_sides(value: Any) -> Any:
    """32 is a square, and 24x32 is a height and a width."""
    sides = value if isinstance(value, list | tuple) else re.split("[x×]", str(value))
    return [*sides, *sides] if len(sides) == 1 else sides


Side = Annotated[Count, Field(le=MAX_SIDE)]
Size = Annotated[tuple[Side, Side], BeforeValidator(_as_sides)]


class Data(Settings):
    source: str = "digits"
    first: Count | None = None
    size: Size = (32, 32)
    channels: Annotated[Literal[1, 3], BeforeValidator(lambda text: int(str(text)))] | None = None


def read_size(given: object) -> tuple[int, int] | None:
    return None if given is None else check(Data, {"size": given}).size


class Scoring(Settings):
    features: Annotated[tuple[Features, ...], Listed, Field(min_length=1)] = ("classifier",)
    samples: Annotated[Count, Field(ge=2)] = 2048
    seed: Natural = 0
    split: Split | None = None
    weights: dict[Literal["inception", "inception-tv"], str] = Field(default_factory=dict)
    frontier: Annotated[tuple[Count, ...], Listed] = ()
    frontier_features: Annotated[tuple[Features, ...], Listed] = ()
    snapshots: Annotated[Natural, Field(le=50)] = 0


class Published(Settings):
    """Someone else's figures, to be shown beside ours."""

    fid: Positive | None = None
    ms_per_image: Positive | None = None


class Variant(Recipe):
    """A recipe, with the data that it learns and the way that it is judged."""

    data: Data = Field(default_factory=Data)
    scoring: Scoring = Field(default_factory=Scoring)
    seeds: Annotated[tuple[Natural, ...], Listed, Field(min_length=1)] = (0,)
    published: Published = Field(default_factory=Published)

    def recipe(self, seed: int) -> Recipe:
        return check(Recipe, self.model_dump(include=set(Recipe.model_fields)) | {"seed": seed})


class Outline(Settings):
    description: Annotated[str, BeforeValidator(lambda given: given or "")] = ""
    variants: dict[Name, Block] = Field(default_factory=dict)
    grid: Block = Field(default_factory=dict)
    complexity_side: Annotated[Side, Field(multiple_of=16)] | None = None


@dataclass(frozen=True)
class Experiment:
    name: str
    description: str
    variants: dict[str, Variant]
    complexity_side: int | None


class Params(Settings):
    experiment: str = "quick"
    storage: str = "artifacts"
    defaults: Block = Field(default_factory=dict)
    experiments: dict[Name, Block]

    @classmethod
    def read(cls, path: Path = Path("params.yaml")) -> Params:
        if not path.is_file():
            raise PfmError(f"There is no {path} here. Go to a study's folder, or make one with `pfm init DIR`.")
        return check(cls, read_yaml(path) or {}, str(path))

    @property
    def storage_folder(self) -> Path:
        expanded = os.path.expandvars(self.storage)
        if "$" in expanded:
            raise PfmError(f"storage: {self.storage} names an environment variable that is not set.")
        return Path(expanded).expanduser()

    def expand(self, name: str | None = None) -> Experiment:
        name = name or self.experiment
        if name not in self.experiments:
            raise PfmError(f"params.yaml has no experiment '{name}'. {suggest(name, self.experiments)}")
        where, given = f"experiments.{name}", self.experiments[name]
        shared = {key: value for key, value in given.items() if key not in Outline.model_fields}
        for key in shared:
            if key.partition(".")[0] not in Variant.model_fields:
                raise PfmError(
                    f"{where}: unknown key '{key}'. {suggest(key, Outline.model_fields | Variant.model_fields)}"
                )
        outline = check(Outline, {key: given[key] for key in given.keys() - shared.keys()}, where)
        variants: dict[str, Variant] = {}
        for key, listed in (("variants", outline.variants), ("grid", expand_grid(outline.grid, f"{where}.grid"))):
            for variant, own in listed.items():
                if variant in variants:
                    raise PfmError(f"{where}: the grid has a variant '{variant}' too. Rename yours.")
                variants[variant] = _check_variant(merge(self.defaults, shared, own), f"{where}.{key}.{variant}")
        if not variants:
            raise PfmError(f"{where}: an experiment needs `variants` or a `grid`.")
        return Experiment(name, outline.description, variants, outline.complexity_side)


def _check_variant(given: Mapping[str, Any], where: str) -> Variant:
    if "seed" in given:
        raise PfmError(f"{where}.seed: an experiment lists its training seeds, as in `seeds: [0]`.")
    data = check(Data, given.get("data", {}), f"{where}.data")
    variant = check(Variant, with_degree(given, data.size), where)
    try:
        variant.check_shape((data.channels or 1, *data.size))
    except PfmError as error:
        raise PfmError(f"{where}.{error}") from None
    return variant
