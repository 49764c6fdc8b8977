"""A training job's log: one line of JSON for each point of its curve. Others read it while it grows."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pfm.files import atomic

FILE = "history.jsonl"

Point = dict[str, Any]  # step, steps, seconds, loss; for shared weights stage_losses; now and then validation_loss


def stage_curves(name: str, history: list[Point]) -> dict[str, list[float]]:
    """A job's losses, by the name of their stage. Shared weights have a curve for each."""
    columns = zip(*(point.get("stage_losses", [point["loss"]]) for point in history), strict=True)
    return {name.replace("all stages", f"stage {n}"): list(column) for n, column in enumerate(columns, 1)}


def rewrite_history(folder: Path, points: Iterable[Point]) -> None:
    with atomic(folder / FILE) as scratch:
        scratch.write_text("".join(json.dumps(point) + "\n" for point in points))


def append_history(folder: Path, point: Point) -> None:
    with (folder / FILE).open("a") as file:
        file.write(json.dumps(point) + "\n")


def read_history(folder: Path) -> list[Point]:
    try:
        *whole, _unfinished = (folder / FILE).read_text().split("\n")
    except FileNotFoundError:
        return []
    return [json.loads(line) for line in whole]
