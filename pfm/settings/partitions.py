"""What a partition's name says about its grid."""

import math
import re
from typing import Any

from pfm.plugins import known_or_plugin


def check_partition(given: Any) -> str:
    if fixed_grid(str(given)):
        return str(given)
    return known_or_plugin(given, "partition", ("rows", "columns", "blocks", "quadrants", "2x4"))


def fixed_grid(name: str) -> tuple[int, int] | None:
    """The rows and columns of a partition that sets the degree itself."""
    found = re.fullmatch(r"([1-9]\d*) ?[x×] ?([1-9]\d*)", "2x2" if name == "quadrants" else name)
    return (int(found[1]), int(found[2])) if found else None


def grid_of(name: str, degree: int) -> tuple[int, int]:
    if grid := fixed_grid(name):
        return grid
    columns = {"rows": 1, "columns": degree, "blocks": _divisors(degree, up_to=math.isqrt(degree))[-1]}[name]
    return degree // columns, columns


def square_root_degree(side: int) -> int:
    """The paper's √d parts, rounded to a count that divides the side."""
    return min(_divisors(side, up_to=side), key=lambda count: abs(count - math.sqrt(side)))


def _divisors(number: int, up_to: int) -> list[int]:
    return [n for n in range(1, up_to + 1) if number % n == 0]
