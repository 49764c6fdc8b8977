"""What all figures share."""

import math
from textwrap import fill

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from PIL.Image import Image


def make_panels(count: int, columns: int, size: tuple[float, float]) -> tuple[Figure, list[Axes]]:
    columns = min(count, columns)
    rows = math.ceil(count / columns)
    figure = Figure((size[0] * columns, size[1] * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def plain_log_ticks(axis: Axis) -> None:
    axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())


def place_legend(axes: Axes) -> None:
    """Beside the plot, if it would hide much of it."""
    crowded = len(axes.get_legend_handles_labels()[0]) > 5
    axes.legend(**({"loc": "upper left", "bbox_to_anchor": (1, 1), "fontsize": 7} if crowded else {}))


def show_picture(axes: Axes, picture: Image, title: str = "") -> None:
    axes.imshow(picture.convert("RGB"), interpolation="nearest")
    axes.set_title(fill(title, 40))
    axes.set_axis_off()
