"""Options and output that several commands share."""

import json
from typing import Annotated, Any

from typer import Argument, Option

DataArgument = Annotated[str, Argument(help="A folder of images, a .npy or .npz file, digits, mnist or cifar10.")]
ExperimentArgument = Annotated[str | None, Argument(help="By default the one that params.yaml names.")]
SizeOption = Annotated[int | None, Option(min=1, max=1024, help="Centre-crop and resize to this many pixels a side.")]
DeviceOption = Annotated[str, Option(help="auto, cuda, cuda:N, mps or cpu.")]
JsonOption = Annotated[bool, Option("--json", help="Print the result as JSON on stdout.")]
OverwriteOption = Annotated[bool, Option("--overwrite", help="Replace what is at --out.")]


def square(size: int | None) -> tuple[int, int] | None:
    return (size, size) if size else None


def finish(result: Any, as_json: bool, text: str) -> None:
    print(json.dumps(result) if as_json else text)
