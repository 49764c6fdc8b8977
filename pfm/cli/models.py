"""Commands on images and models."""

import time
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option, Typer

from pfm.cli.options import (
    DataArgument,
    DeviceOption,
    JsonOption,
    OverwriteOption,
    SizeOption,
    finish,
    square,
)
from pfm.errors import PfmError

app = Typer()

SetOption = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any setting. May be repeated.")]


def _free(out: Path, overwrite: bool, folder: bool = False) -> Path:
    from pfm.files import check_output

    check_output(out.expanduser(), overwrite, folder)
    return out.expanduser()


@app.command()
def prepare(
    data: DataArgument,
    out: Annotated[Path, Option(help="The .npz file to write.")],
    size: SizeOption = 32,
    channels: Annotated[Literal["1", "3"] | None, Option(help="By default, the images' own.")] = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Turn images into one array, `images`: uint8, N×H×W×C."""
    from pfm.data.sources import load_images

    out = _free(out, overwrite)
    prepared = load_images(data, square(size), int(channels) if channels else None)
    prepared.save(out)
    shape = prepared.images.shape
    finish({"out": str(out), "shape": shape}, as_json, f"{out}: {'×'.join(map(str, shape))}")


@app.command()
def train(
    data: DataArgument,
    out: Annotated[Path, Option(help="The model file to write.")],
    degree: Annotated[
        int | None, Option(help="The number of parts. 1 is ordinary flow matching.  [default: 4]")
    ] = None,
    steps: Annotated[int | None, Option(help="Training steps for each stage's network.")] = None,
    assignments: SetOption = None,
    size: SizeOption = None,
    device: DeviceOption = "auto",
    fp32: Annotated[bool, Option("--fp32", help="Never use bf16.")] = False,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Train a model. If it is interrupted, the same command resumes."""
    from pfm.data.sources import load_for_training
    from pfm.settings.reading import check, merge, read_assignments
    from pfm.settings.recipe import Recipe

    flags: dict[str, Any] = {} if degree is None else {"degree": degree}
    flags |= {} if steps is None else {"training": {"steps": steps, "epochs": None}}
    recipe = check(Recipe, merge(read_assignments(assignments or ()), flags))
    out = _free(out, overwrite)
    images = load_for_training(data, square(size))
    recipe.part_shape(images.shape)

    from pfm.devices import start_device
    from pfm.training.train import train_to_file

    chosen = start_device(device, fp32)
    if summary := train_to_file(recipe, images, chosen, out):
        finish(
            {"out": str(out), "device": str(chosen), **summary},
            as_json,
            f"{out}: trained in {summary['seconds']:.0f} s",
        )


@app.command()
def sample(
    model: Annotated[Path, Argument(help="A .safetensors file from `pfm train` or an experiment.")],
    n: Annotated[int, Option(min=1, help="How many images.")],
    out: Annotated[Path, Option(help="A .npz file, or a folder for PNG files.")],
    seed: Annotated[int, Option(min=0)] = 0,
    steps: Annotated[str | None, Option(help="Solver steps: 8, or one for each stage, as 8,4,4,2.")] = None,
    assignments: SetOption = None,
    batch: Annotated[int | None, Option(min=1, help="By default, what suits the device.")] = None,
    device: DeviceOption = "auto",
    fp32: Annotated[bool, Option("--fp32", help="Never use bf16.")] = False,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Draw images from a model."""
    from pfm.model.storage import ModelFile
    from pfm.settings.reading import merge, read_assignments

    changes = read_assignments(assignments or ())
    if fixed := changes.keys() - {"sampling"}:
        raise PfmError(f"--set {min(fixed)}: a trained model takes only sampling settings, such as sampling.solver.")
    if steps is not None:
        changes = merge(changes, {"sampling.steps": steps.strip("[]").split(",") if "," in steps else steps})
    file = ModelFile.load(model.expanduser()).with_settings(changes)
    out = _free(out, overwrite, folder=out.suffix.lower() != ".npz")

    from pfm.data.writing import write_images
    from pfm.devices import start_device
    from pfm.metrics.timing import Stopwatch
    from pfm.model.model import Model
    from pfm.model.sampler import Sampler

    sampler = Sampler(Model.from_file(file), start_device(device, fp32), batch)
    sampler.get_ready(n)
    stopwatch, started = Stopwatch(), time.perf_counter()
    write_images(stopwatch.during(sampler.batches(n, seed)), n, out)
    result = {
        "out": str(out),
        "n": n,
        "ms_per_image": stopwatch.seconds * 1000 / n,
        "ms_per_image_with_writing": (time.perf_counter() - started) * 1000 / n,
        "device": str(sampler.device),
    }
    finish(result, as_json, f"{out}: {n:,} images at {result['ms_per_image']:.3g} ms each")


@app.command()
def score(
    samples: Annotated[str, Argument(help="A folder of images, or a .npy or .npz file.")],
    reference: DataArgument,
    features: Literal["inception", "inception-tv", "classifier"] = "inception",
    weights: Annotated[Path | None, Option(help="The Inception's weights, in place of a download.")] = None,
    split: Annotated[
        Literal["test", "train", "validation", "all"] | None,
        Option(help="The real images to compare with. By default the test split, or else all."),
    ] = None,
    size: SizeOption = None,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Measure how far samples are from real images, beside what real images score."""
    from pfm.data.sources import load_pair

    drawn, real = load_pair(samples, reference, square(size))

    from pfm.devices import start_device
    from pfm.metrics.features import Extractor, find_weights
    from pfm.metrics.score import build_reference, describe

    chosen = start_device(device)
    extractor = Extractor(features, find_weights(features, real, chosen, weights), chosen)
    split = split or ("all" if real.test_images is None else "test")
    result = build_reference(real, extractor, len(drawn), split).score(drawn, extractor)
    finish(result, as_json, describe(result))
