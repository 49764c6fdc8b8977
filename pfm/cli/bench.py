"""The benchmark's command."""

import json
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from pfm.cli.options import DeviceOption, JsonOption
from pfm.errors import PfmError

app = Typer()

Part = StrEnum("Part", ["sampling", "training", "partition", "scoring", "scale", "data", "calls", "workflow"])


@app.command()
def bench(
    parts: Annotated[list[Part] | None, Argument(help="By default all.")] = None,
    models: Annotated[Path, Option(help="Holds pfm.safetensors and linear.safetensors.")] = Path("results/fast/models"),
    data: Annotated[str, Option(help="What those models learned. It needs labels and a test split.")] = "mnist",
    samples: Annotated[int, Option(min=2, help="Images for each score. Other counts scale with it.")] = 2048,
    rounds: Annotated[int, Option(min=1, help="Timed turns for each contender.")] = 5,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Time pfm beside TorchCFM, pytorch-fid and its own floors. Run it on an idle machine."""
    from pfm.report.table import markdown_table, with_figures

    wanted = set(parts or Part)
    files = {name: models.expanduser() / f"{name}.safetensors" for name in ("linear", "pfm")}
    if wanted & {Part.sampling, Part.training, Part.scale} and not all(file.is_file() for file in files.values()):
        raise PfmError(f"{models} lacks the models to time. Make them with `snakemake --config experiment=fast`.")
    tables = {}
    for title, rows in _measure(wanted, files, data, samples, rounds, device):
        tables[title] = rows
        if not as_json:
            print(f"## {title}\n\n{markdown_table(with_figures(rows))}\n", flush=True)
    if as_json:
        print(json.dumps(tables))


def _measure(
    wanted: set[Part], files: dict[str, Path], source: str, samples: int, rounds: int, device_name: str
) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    import torch

    from pfm.bench import calls, cases, lead, preparing, scale, scoring, workflow
    from pfm.data.sources import load_images
    from pfm.devices import start_device
    from pfm.metrics.complexity import partition_speedups
    from pfm.model.storage import ModelFile

    device = start_device(device_name)
    rate = calls.matrix_rate(device)
    yield "machine", [{"device": str(device), "torch": torch.__version__, "GFLOP/s": rate / 1e9}]
    if Part.partition in wanted:
        yield "partition", partition_speedups(device, rounds)
    few_and_many = round(samples / 2048 * 20_000), round(samples / 2048 * 200_000)
    if Part.data in wanted:
        yield "camera JPEGs", preparing.compare_preparing(max(2, samples // 64), rounds)
        yield "large data", preparing.large_data(few_and_many)
    if Part.scale in wanted:
        yield "one image", scale.one_image(files["pfm"], device)
        yield "many images", scale.many_images(files["pfm"], device, (samples, few_and_many[1]))
    if Part.calls in wanted:
        yield "calls", calls.compare_calls((cases.SMALL, cases.LARGE), device, rate)
    if Part.workflow in wanted:
        yield "workflow", [workflow.time_workflow(case) for case in (None, cases.LARGE)]
    if not wanted & {Part.scoring, Part.sampling, Part.training}:
        return
    data = load_images(source, (32, 32))
    if Part.scoring in wanted:
        yield "scoring", scoring.compare_scoring(data.images[:samples], data.images[-samples:], device)
    if wanted & {Part.sampling, Part.training}:
        contest = lead.Contest(data, device, samples)
        if Part.sampling in wanted:
            yield from contest.sampling(files, rounds).items()
        if Part.training in wanted:
            yield "training", contest.training(ModelFile.load(files["pfm"]).recipe)
