"""The report: one page that needs no other file."""

from base64 import b64encode
from pathlib import Path

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

from pfm.report.figures import write_figures
from pfm.report.frontier import speedups
from pfm.report.results import Results
from pfm.report.table import complexity_note, figure, footnotes, readable_rows, variety_rows, with_figures, write_tables
from pfm.settings.experiment import distance_title


def write_report(results: Results, folder: Path) -> None:
    write_tables(results, folder)
    pictures = {
        name: f"data:image/{file.suffix[1:]};base64,{b64encode(file.read_bytes()).decode()}"
        for name, file in write_figures(results, folder).items()
    }
    speedup_rows = [
        {
            "variant": speedup.variant,
            "against": speedup.baseline,
            "equal quality": f"{distance_title(speedup.features)} {figure(speedup.distance)}",
            "its ms": figure(speedup.variant_ms),
            "linear's ms": figure(speedup.baseline_ms),
            "speedup": f"{speedup.ratio:.2f}×",
        }
        for speedup in speedups(results)
    ]
    templates = Environment(loader=PackageLoader("pfm.report", "."), autoescape=True, undefined=StrictUndefined)
    page = templates.get_template("page.html").render(
        results=results,
        rows=readable_rows(results),
        notes=footnotes(results),
        speedups=speedup_rows,
        variety=variety_rows(results),
        complexity=results.complexity and (complexity_note(results), with_figures(results.complexity["rows"])),
        pictures=pictures,
        settings={outcome.name: yaml.safe_dump(outcome.settings, sort_keys=False) for outcome in results.outcomes},
    )
    (folder / "report.html").write_text(page, "utf-8")
