"""The report's figures."""

import math
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from pfm.data.grids import image_grid
from pfm.history import stage_curves
from pfm.report.frontier import curve, frontier
from pfm.report.results import Results
from pfm.settings.experiment import distance_title

STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # names are text, dollar signs and all
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


def _panels(count: int, columns: int, size: tuple[float, float]) -> tuple[Figure, list[Axes]]:
    columns = min(count, columns)
    rows = math.ceil(count / columns)
    figure = Figure((size[0] * columns, size[1] * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def _plain_log_ticks(axis: matplotlib.axis.Axis) -> None:
    axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())


def samples_figure(results: Results) -> Figure:
    files = {f"real: {name}": file for name, file in results.data.items()}
    files |= {outcome.name: outcome.runs[0].samples for outcome in results.succeeded}
    figure, panels = _panels(len(files), 4, (2.6, 2.8))
    for axes, (title, file) in zip(panels, files.items(), strict=True):
        images = np.load(file)["images"]
        # Real data may be sorted by class.
        step = max(1, len(images) // 64) if file in results.data.values() else 1
        axes.imshow(image_grid(images[::step]).convert("RGB"))
        axes.set_title(title)
        axes.set_axis_off()
    return figure


def losses_figure(results: Results) -> Figure:
    figure, panels = _panels(len(results.succeeded), 3, (3.4, 2.7))
    for axes, outcome in zip(panels, results.succeeded, strict=True):
        colours: dict[str, str] = {}
        for name, history in outcome.runs[0].histories.items():
            for title, losses in stage_curves(name, history).items():
                stage = title.removesuffix(" distilled")
                colour = colours.setdefault(stage, f"C{len(colours)}")
                style: dict[str, Any] = {"label": stage} if stage == title else {"linestyle": "--"}
                axes.plot([point["step"] for point in history], losses, linewidth=1, color=colour, **style)
            checks = [(point["step"], point["validation_loss"]) for point in history if "validation_loss" in point]
            axes.plot(
                *np.reshape(checks, (-1, 2)).T, "o", ms=2.5, color="0.3" if "stage_losses" in history[0] else colour
            )
        axes.set(title=outcome.name, xlabel="step", ylabel="loss", yscale="log")
        _plain_log_ticks(axes.yaxis)
        if len(colours) <= 8:
            axes.legend(ncols=2, fontsize=8)
    return figure


def frontier_figure(results: Results) -> Figure:
    figure, panels = _panels(len(results.features), 2, (5, 3.6))
    for axes, features in zip(panels, results.features, strict=True):
        scored = [outcome for outcome in results.succeeded if features in outcome.runs[0].scores]
        for outcome in scored:
            settings = curve(outcome, features)
            best = frontier(settings)
            (line,) = axes.plot([s.ms_per_image for s in best], [s.distance for s in best], label=outcome.name)
            for setting in settings:
                place, default = (setting.ms_per_image, setting.distance), setting.steps == "default"
                axes.plot(*place, "*" if default else "o", ms=12 if default else 4, color=line.get_color())
                if not default:
                    axes.annotate(
                        setting.steps,
                        place,
                        (4, 3),
                        textcoords="offset points",
                        fontsize=7,
                        color=line.get_color(),
                    )
        for index, floor in enumerate({outcome.runs[0].scores[features]["floor"] for outcome in scored} - {None}):
            axes.axhline(floor, color="grey", linestyle=":", label="_" if index else "real images")
        axes.set(xlabel="ms per image", ylabel=distance_title(features), xscale="log", yscale="log")
        _plain_log_ticks(axes.xaxis)
        _plain_log_ticks(axes.yaxis)
        axes.legend()
    return figure


def write_figures(results: Results, folder: Path) -> dict[str, Path]:
    if not results.succeeded:
        return {}
    files = {}
    with matplotlib.rc_context(STYLE):
        for name, draw in (
            ("samples", samples_figure),
            ("frontier", frontier_figure),
            ("losses", losses_figure),
        ):
            files[name] = folder / f"{name}.png"
            draw(results).savefig(files[name], dpi=150)
    return files
