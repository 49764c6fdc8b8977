"""The `pfm` command. Each subcommand imports what it needs, so that --help answers at once."""

import logging
import os
import sys

import typer

from pfm.cli import bench, jobs, models, studies
from pfm.errors import StoppedError, explain

TRY_AGAIN = 75  # EX_TEMPFAIL

app = typer.Typer(
    help="Polynomial Flow Matching: images drawn part by part along a polynomial path.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (models, studies, bench, jobs):
    app.add_typer(commands.app)


def main() -> None:
    # OpenMP's threads spin for milliseconds as they wait, which can cost 100× when another program wants a core.
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
    log = logging.getLogger("pfm")
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        app(prog_name="pfm")
    except StoppedError as stopped:
        log.warning("%s", stopped)
        sys.exit(TRY_AGAIN)
    except Exception as error:
        if (message := explain(error)) is None:
            raise
        sys.exit(f"error: {message}")
