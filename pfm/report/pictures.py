"""Figures of images: samples, their nearest training images, and their way along ψ."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from pfm.data.grids import image_grid
from pfm.data.pixels import to_picture
from pfm.report.axes import make_panels, show_picture
from pfm.report.results import Outcome, Results

STRIP_FRAMES = 16
ANIMATION_WIDTH = 640
ANIMATION_MILLISECONDS = 4000


def sample_grid(outcome: Outcome, rows: int = 8) -> Image.Image:
    return image_grid(np.load(outcome.runs[0].samples)["images"], rows)


def samples_figure(results: Results) -> Figure:
    grids = {}
    for name, file in results.data.items():
        real = np.load(file)["images"]
        grids[f"real: {name}"] = image_grid(real[:: max(1, len(real) // 64)])  # it may be sorted by class
    grids |= {outcome.name: sample_grid(outcome) for outcome in results.pictured}
    figure, panels = make_panels(len(grids), 4, (2.6, 3))
    for axes, (title, grid) in zip(panels, grids.items(), strict=True):
        show_picture(axes, grid, title)
    return figure


def copies_figure(results: Results) -> Figure:
    figure, panels = make_panels(len(results.pictured), 3, (3.4, 1.25))
    for axes, outcome in zip(panels, results.pictured, strict=True):
        pairs = np.load(outcome.runs[0].arrays)["closest_pairs"]
        show_picture(axes, image_grid(pairs, 2, len(pairs) // 2), outcome.name)
    return figure


def paths_figure(results: Results) -> Figure:
    figure, panels = make_panels(len(results.pictured), 3, (3.4, 3.5))
    for axes, outcome in zip(panels, results.pictured, strict=True):
        above, below = axes.get_subplotspec().subgridspec(2, 1, height_ratios=(5, 2))  # type: ignore[union-attr, misc]
        axes.set_subplotspec(above)
        _draw_path(axes, outcome)
        show_picture(figure.add_subplot(below), sample_grid(outcome, rows=2))
    return figure


def _draw_path(axes: Axes, outcome: Outcome) -> None:
    arrays = np.load(outcome.runs[0].arrays)
    curve = arrays["curve"]
    nodes = np.linspace(-1, 1, len(curve) + 1)
    if "polynomial" in arrays and len(curve) <= 8:  # beyond that its swings would dwarf the rest
        axes.plot(np.linspace(-1, 1, len(arrays["polynomial"])), arrays["polynomial"], ":", color="grey")
    for stage, values in enumerate(curve):
        times = np.linspace(nodes[stage], nodes[stage + 1], len(values))
        (line,) = axes.plot(times, values, marker="o", markevery=[-1])
        axes.plot(times[0], values[0], "o", color=line.get_color(), markerfacecolor="white")
    axes.set_title(outcome.name, wrap=True)
    axes.set(xlabel="t", ylabel="ψ at one pixel")


def parts_figure(results: Results) -> Figure | None:
    """Each partition once, over a sample."""
    shown = {}
    for outcome in results.pictured:
        if (arrays := np.load(outcome.runs[0].arrays))["order"].any():
            shown[arrays["order"].tobytes()] = outcome.settings["partition"], arrays["order"], arrays["frames"][-1, 0]
    if not shown:
        return None
    figure, panels = make_panels(len(shown), 5, (2, 2.2))
    for axes, (name, order, image) in zip(panels, shown.values(), strict=True):
        count = order.max() + 1
        show_picture(axes, to_picture(image), f"{count} {name}" if name in ("rows", "columns", "blocks") else name)
        axes.imshow(order, cmap="rainbow", alpha=0.4, interpolation="nearest")
        for part in range(count if count <= 16 else 0):
            row, column = np.argwhere(order == part).mean(0)
            axes.text(column, row, str(part + 1), color="yellow", weight="bold", ha="center", va="center")
    return figure


def strip_figure(results: Results) -> Figure:
    figure, panels = make_panels(len(results.pictured), 1, (10.2, 0.95))
    for axes, outcome in zip(panels, results.pictured, strict=True):
        frames = np.load(outcome.runs[0].arrays)["frames"][:, 0]
        chosen = np.linspace(0, len(frames) - 1, STRIP_FRAMES).round().astype(int)
        show_picture(axes, image_grid(frames[chosen], 1, STRIP_FRAMES), outcome.name)
    return figure


def write_animation(outcome: Outcome, file: Path) -> None:
    rows = [image_grid(images, 1, len(images)) for images in np.load(outcome.runs[0].arrays)["frames"]]
    first, *rest = (enlarged(row, ANIMATION_WIDTH) for row in rows)
    pauses = [max(20, ANIMATION_MILLISECONDS // len(rows))] * len(rest) + [1500]
    first.save(file, save_all=True, append_images=rest, duration=pauses, loop=0)


def enlarged(picture: Image.Image, width: int) -> Image.Image:
    """By a whole factor, so that pixels stay sharp."""
    factor = max(1, width // picture.width)
    return picture.resize((picture.width * factor, picture.height * factor), Image.Resampling.NEAREST)
