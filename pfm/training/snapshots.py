"""The averaged weights at even intervals of training, for a curve of quality against training time."""

from dataclasses import dataclass
from pathlib import Path

from pfm.history import Point, read_history
from pfm.model.model import Model


@dataclass(frozen=True)
class Snapshots:
    folder: Path
    count: int

    def __call__(self, model: Model, point: Point) -> None:
        if self._number(point) and not (file := self.file(self._number(point))).exists():
            model.to_file().save(file)

    def file(self, number: int) -> Path:
        return self.folder / f"snapshot-{number}.safetensors"

    def seconds(self) -> dict[int, float]:
        """The training time before each snapshot, by its number."""
        points = reversed(read_history(self.folder))
        return {self._number(point): point["seconds"] for point in points if self._number(point)}

    def _number(self, point: Point) -> int:
        return point["step"] * self.count // point["steps"]
