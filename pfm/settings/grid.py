"""A grid: lists of values, every combination of which is a variant."""

import math
import re
from collections.abc import Mapping
from itertools import product
from typing import Any

from pfm.errors import PfmError
from pfm.files import digest
from pfm.settings.reading import flatten, merge

MAX_COMBINATIONS = 10_000
MAX_NAME = 80


def expand_grid(grid: Mapping[str, Any], where: str) -> dict[str, dict[str, Any]]:
    """The variants by name. Seeds are repeats of one variant, so they make no new ones."""
    axes = flatten(merge(grid))
    if "seed" in axes and "seeds" not in axes:
        axes["seeds"] = axes.pop("seed")
    repeats = {"seeds": axes.pop("seeds")} if "seeds" in axes else {}
    for key, values in axes.items():
        if not isinstance(values, list) or not values:
            raise PfmError(f"{where}.{key}: expected a list of the values to try, got {values!r}.")
    if (count := math.prod(map(len, axes.values()))) > MAX_COMBINATIONS:
        raise PfmError(f"{where}: {count:,} combinations are past the limit of {MAX_COMBINATIONS:,}. Split the search.")
    if repeats and not axes:
        raise PfmError(f"{where}: there is nothing to vary but seeds. Put `seeds:` beside `variants:` instead.")
    combinations = (dict(zip(axes, values, strict=True)) for values in product(*axes.values())) if axes else ()
    return {_name(combination): merge(combination, repeats) for combination in combinations}


def _name(combination: dict[str, Any]) -> str:
    """Such as `degree=4, backbone=mlp`. If that cannot be a file's name, a hash keeps what is left of it distinct."""
    endings = [key.rpartition(".")[2] for key in combination]
    keys = endings if len(set(endings)) == len(endings) else list(combination)
    name = ", ".join(f"{key}={_text(value)}" for key, value in zip(keys, combination.values(), strict=True))
    safe = re.sub(r"[/\\{}\x00-\x1f]", "_", name)
    return name if safe == name and len(name) <= MAX_NAME else f"{safe[: MAX_NAME - 9]} {digest(name)[:8]}"


def _text(value: Any) -> str:
    if isinstance(value, Mapping):
        return " ".join(f"{key} {_text(inner)}" for key, inner in value.items())
    return f"({' '.join(map(_text, value))})" if isinstance(value, list) else str(value)
