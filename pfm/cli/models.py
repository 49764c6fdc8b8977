"""Commands on images and models."""

import time
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option, Typer

import pfm
from pfm.cli.options import (
    DataArgument,
    DeviceOption,
    Fp32Option,
    JsonOption,
    OverwriteOption,
    SetOption,
    SizeOption,
    TrustOption,
    finish,
)
from pfm.errors import PfmError, suggest
from pfm.files import check_output

app = Typer()


@app.command()
def prepare(
    data: DataArgument,
    out: Annotated[Path, Option(help="The .npz file to write.")],
    size: SizeOption = "32",
    channels: Annotated[Literal["1", "3"] | None, Option(help="By default 1 if every pixel is grey.")] = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Turn images into one array, `images`: uint8, N×H×W×C."""
    from pfm.data.sources import load_images
    from pfm.settings.experiment import read_size

    out = check_output(out, overwrite)
    prepared = load_images(data, read_size(size), int(channels) if channels else None)
    prepared.save(out)
    shape = prepared.images.shape
    finish({"out": str(out), "shape": shape}, as_json, f"{out}: {'×'.join(map(str, shape))}")


@app.command()
def train(
    data: DataArgument,
    out: Annotated[Path, Option(help="The model file to write. A preview grid is written beside it.")],
    degree: Annotated[str | None, Option(metavar="K", help="The number of parts, or sqrt.  [default: 4]")] = None,
    steps: Annotated[int | None, Option(help="Training steps for each network.")] = None,
    minutes: Annotated[float | None, Option(help="Take as many steps as fit in this time.")] = None,
    start: Annotated[Path | None, Option("--from", help="A model to train further.")] = None,
    assignments: SetOption = None,
    size: SizeOption = None,
    device: DeviceOption = "auto",
    fp32: Fp32Option = False,
    trust: TrustOption = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Train a model. If it is interrupted, the same command resumes."""
    from pfm.devices import start_device
    from pfm.settings.reading import read_assignments
    from pfm.settings.recipe import Recipe
    from pfm.training.team import Team

    started, settings = time.perf_counter(), read_assignments(assignments or ())
    if unknown := sorted(settings.keys() - Recipe.model_fields.keys()):
        raise PfmError(f"--set {unknown[0]}: unknown key. {suggest(unknown[0], Recipe.model_fields)}")
    chosen = start_device(device, fp32)
    earlier = None if start is None else pfm.load(start, device=chosen, trust=trust or ())
    options: dict[str, Any] = {"steps": steps, "minutes": minutes, "size": size, "start": earlier, "device": chosen}
    settings |= {} if degree is None else {"degree": degree}
    model = pfm.train(data, out=out, overwrite=overwrite, **options, **settings)
    if Team.join().leads:
        seconds, taken = time.perf_counter() - started, model.settings.training.steps
        result = {"out": str(out), "device": str(chosen), "seconds": seconds, "steps": taken}
        finish(result, as_json, f"{out}: {taken:,} steps in {seconds:.0f} s")


@app.command()
def sample(
    model: Annotated[Path, Argument(help="A .safetensors file from `pfm train` or an experiment.")],
    out: Annotated[Path, Option(help="A .npz file, or a folder for PNG files.")],
    n: Annotated[int | None, Option(min=1, help="How many images (64), or completions of each (4).")] = None,
    seed: Annotated[int, Option(min=0)] = 0,
    steps: Annotated[str | None, Option(help="Solver steps: 8, or one for each stage, as 8,4,4,2.")] = None,
    label: Annotated[str | None, Option(help="The class to draw: its folder's name, or its number.")] = None,
    guidance: Annotated[float | None, Option(help="How hard to steer toward --label. 1 is none.")] = None,
    complete: Annotated[str | None, Option(metavar="IMAGES", help="Images whose first parts are kept.")] = None,
    keep: Annotated[int | None, Option(metavar="J", help="How many parts --complete keeps.")] = None,
    assignments: SetOption = None,
    batch: Annotated[int | None, Option(min=1, help="By default, what suits the device.")] = None,
    device: DeviceOption = "auto",
    fp32: Fp32Option = False,
    trust: TrustOption = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Draw images from a model, or complete some."""
    from pfm.data.writing import write_images
    from pfm.devices import start_device
    from pfm.metrics.timing import Stopwatch
    from pfm.model.request import Request

    if (complete is None) != (keep is None):
        raise PfmError("--complete IMAGES and --keep J go together.")
    if guidance is not None and label is None:
        raise PfmError("--guidance steers toward a class. Name one with --label.")
    sampling = _sampling_settings(assignments, steps, guidance)
    out = check_output(out, overwrite, folder=out.suffix.lower() != ".npz")
    loaded = pfm.load(model, device=start_device(device, fp32), trust=trust or (), batch=batch)
    request = Request(n or 64, seed, label) if keep is None else loaded.completion(complete, keep, n or 4, seed, label)
    batches, count = loaded.stream(request, **sampling), request.count
    stopwatch, started = Stopwatch(), time.perf_counter()
    write_images(stopwatch.during(batches), count, out)
    result = {
        "out": str(out),
        "n": count,
        "ms_per_image": stopwatch.seconds * 1000 / count,
        "ms_per_image_with_writing": (time.perf_counter() - started) * 1000 / count,
        "device": str(loaded.device),
    }
    finish(result, as_json, f"{out}: {count:,} images at {result['ms_per_image']:.3g} ms each")


def _sampling_settings(assignments: list[str] | None, steps: str | None, guidance: float | None) -> dict[str, Any]:
    from pfm.settings.reading import read_assignments

    changes = read_assignments(assignments or ())
    sampling = changes.pop("sampling", {})
    if changes or not isinstance(sampling, dict):
        raise PfmError("A trained model takes only sampling settings, as in --set sampling.solver=euler.")
    flags = {"steps": steps.strip("[]").split(",") if steps and "," in steps else steps, "guidance": guidance}
    return sampling | {key: value for key, value in flags.items() if value is not None}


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
    from pfm.devices import start_device
    from pfm.metrics.score import describe

    result = pfm.score(
        samples, reference, features, weights=weights, split=split, size=size, device=start_device(device)
    )
    finish(result, as_json, describe(result))
