"""Cutting an image into equal parts, in the order in which they are drawn."""

from dataclasses import dataclass
from typing import Protocol

from torch import Tensor

from pfm.plugins import is_plugin, load_plugin
from pfm.settings.partitions import grid_of


class Partition(Protocol):
    def split(self, images: Tensor) -> Tensor:
        """(N, C, H, W) to (N, k, c, h, w)."""

    def join(self, parts: Tensor) -> Tensor:
        """Undoes `split`."""


@dataclass(frozen=True)
class Grid:
    """`rows` × `columns` blocks in reading order. Row strips are a grid with one column."""

    rows: int
    columns: int

    def split(self, images: Tensor) -> Tensor:
        blocks = images.unflatten(3, (self.columns, -1)).unflatten(2, (self.rows, -1))
        return blocks.permute(0, 2, 4, 1, 3, 5).flatten(1, 2)

    def join(self, parts: Tensor) -> Tensor:
        blocks = parts.unflatten(1, (self.rows, self.columns)).permute(0, 3, 1, 4, 2, 5)
        return blocks.flatten(4, 5).flatten(2, 3)


def make_partition(name: str, degree: int) -> Partition:
    return load_plugin(name)(degree) if is_plugin(name) else Grid(*grid_of(name, degree))
