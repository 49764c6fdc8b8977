"""Figures of measurements: losses, and quality against sampling and training time."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from pfm.history import stage_curves
from pfm.report.axes import make_panels, place_legend, plain_log_ticks
from pfm.report.frontier import curve, frontier
from pfm.report.results import Results
from pfm.settings.experiment import distance_title


def losses_figure(results: Results) -> Figure:
    figure, panels = make_panels(len(results.pictured), 3, (3.4, 2.7))
    for axes, outcome in zip(panels, results.pictured, strict=True):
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
        plain_log_ticks(axes.yaxis)
        if len(colours) <= 8:
            axes.legend(ncols=2, fontsize=8)
    return figure


def frontier_figure(results: Results) -> Figure | None:
    names = [name for name in results.features if any(curve(outcome, name) for outcome in results.pictured)]
    if not names:
        return None
    figure, panels = make_panels(len(names), 2, (5 if len(results.pictured) <= 4 else 8, 3.6))
    for axes, features in zip(panels, names, strict=True):
        scored = [outcome for outcome in results.pictured if features in outcome.runs[0].scores]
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
        plain_log_ticks(axes.xaxis)
        plain_log_ticks(axes.yaxis)
        place_legend(axes)
    return figure


def snapshots_figure(results: Results) -> Figure | None:
    names = list(dict.fromkeys(name for outcome in results.pictured for name in outcome.runs[0].snapshots))
    if not names:
        return None
    figure, panels = make_panels(len(names), 2, (6, 3.6))
    for axes, features in zip(panels, names, strict=True):
        for outcome in [outcome for outcome in results.pictured if features in outcome.runs[0].snapshots]:
            means = np.mean([run.snapshots[features] for run in outcome.runs], axis=0)
            axes.plot(*means.T, "o-", ms=4, label=outcome.name)
        axes.set(xlabel="training, s", ylabel=distance_title(features), yscale="log")
        plain_log_ticks(axes.yaxis)
        place_legend(axes)
    return figure
