"""Writing every figure, as PNG and as PDF."""

from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.rcsetup import cycler

from pfm.report import curves, pictures
from pfm.report.results import Results

PAIRED_COLOURS = [matplotlib.colormaps["tab20"](number) for number in range(20)]
STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=PAIRED_COLOURS[::2] + PAIRED_COLOURS[1::2]),  # the usual ten, then their tints
    "text.parse_math": False,  # names are text, dollar signs and all
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
}
FIGURES = {
    "samples": pictures.samples_figure,
    "copies": pictures.copies_figure,
    "paths": pictures.paths_figure,
    "parts": pictures.parts_figure,
    "strip": pictures.strip_figure,
    "frontier": curves.frontier_figure,
    "losses": curves.losses_figure,
    "snapshots": curves.snapshots_figure,
}


def write_figures(results: Results, folder: Path) -> dict[str, Path]:
    """Returns those for the page."""
    if not results.succeeded:
        return {}
    files = {"animation": folder / "animation.gif"}
    pictures.write_animation(max(results.pictured, key=lambda outcome: outcome.settings["degree"]), files["animation"])
    with matplotlib.rc_context(STYLE):
        for name, draw in FIGURES.items():
            if figure := draw(results):
                files[name] = folder / f"{name}.png"
                figure.savefig(files[name], dpi=150)
                figure.set_layout_engine("none")  # laying out is half of the work
                figure.savefig(folder / f"{name}.pdf", dpi=300)
    for outcome in results.pictured:
        grid = pictures.enlarged(pictures.sample_grid(outcome), 1100)
        for suffix in ("png", "pdf"):
            grid.save(folder / f"samples-{outcome.name}.{suffix}", resolution=300, quality=100)
    return files
