"""Options and output that several commands share."""

import json
from typing import Annotated, Any

from typer import Argument, Option

DataArgument = Annotated[str, Argument(help="A folder of images, a .npy or .npz file, digits, mnist or cifar10.")]
ExperimentArgument = Annotated[str | None, Argument(help="By default the one that params.yaml names.")]
SizeOption = Annotated[str | None, Option(metavar="N|HxW", help="Centre-crop and resize to this many pixels.")]
SetOption = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any setting. May be repeated.")]
TrustOption = Annotated[list[str] | None, Option(metavar="MODULE", help="A module that the model may import.")]
DeviceOption = Annotated[str, Option(help="auto, cuda, cuda:N, mps or cpu.")]
Fp32Option = Annotated[bool, Option("--fp32", help="Never use bf16.")]
JsonOption = Annotated[bool, Option("--json", help="Print the result as JSON on stdout.")]
OverwriteOption = Annotated[bool, Option("--overwrite", help="Replace what is at --out.")]


def finish(result: Any, as_json: bool, text: str) -> None:
    print(json.dumps(result) if as_json else text)
