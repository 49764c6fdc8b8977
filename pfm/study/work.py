"""What each kind of job does. Each imports what it needs, so that the light ones never load torch."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pfm.data.locating import fingerprint
from pfm.data.sources import load_images
from pfm.errors import PfmError
from pfm.files import write_json
from pfm.model.storage import ModelFile, merge_files
from pfm.study.outcomes import ARRAYS, DATA, MODEL, RESULT, SAMPLES, gather
from pfm.study.task import FEATURES, WEIGHTS, Task

DIVERGENCE_IMAGES = 256


def data(task: Task) -> None:
    source, settings = str(task.job.location), task.job.settings
    prepared = load_images(source, tuple(settings["size"]), settings["channels"])
    if fingerprint(source) != settings["source"]:
        raise PfmError(f"{source} changed during the run. Run again.")
    prepared.first(settings["first"]).save(task.out / DATA)


def weights(task: Task) -> None:
    from pfm.metrics.weights import inception_weights

    file = Path(task.job.location) if task.job.location else None
    shutil.copyfile(inception_weights(task.job.settings["features"], file), task.out / WEIGHTS)


def classifier(task: Task) -> None:
    from pfm.metrics.classifier import train_classifier

    train_classifier(task.data, task.out / WEIGHTS, task.device)


def reference(task: Task) -> None:
    from safetensors.torch import save

    from pfm.metrics.score import build_reference

    split = task.job.settings["split"] or ("train" if task.data.test_images is None else "test")
    built = build_reference(task.data, task.extractor, task.job.settings["count"], split)
    (task.out / FEATURES).write_bytes(save({"features": built.features}))
    write_json(task.out / RESULT, built.facts)


def train(task: Task) -> None:
    from pfm.training.snapshots import Snapshots
    from pfm.training.train import Course, save_once

    course, settings = Course(task.recipe, task.data, task.device), task.job.settings
    save_once(course.train(settings["index"], task.out, Snapshots(task.out, settings["snapshots"])), task.out / MODEL)


def distill(task: Task) -> None:
    from pfm.training.train import Course, save_once

    course = Course(task.recipe, task.data, task.device)
    save_once(course.distill(task.job.settings["index"], task.model("teacher"), task.out), task.out / MODEL)


def model(task: Task) -> None:
    merge_files([task.model(role) for role in task.job.inputs], task.recipe).save(task.out / MODEL)


def samples(task: Task) -> None:
    from pfm.data.writing import write_images
    from pfm.model.request import Request

    request, sampler = Request(**task.job.settings), task.sampler("model")
    sampler.get_ready(request.count)
    write_images(sampler.batches(request), request.count, task.out / SAMPLES)


def score(task: Task) -> None:
    images = load_images(task.input("samples") / SAMPLES).images
    write_json(task.out / RESULT, task.reference.score(images, task.extractor))


def frontier(task: Task) -> None:
    settings, distances = task.job.settings, {}
    for steps in settings["steps"]:
        images = task.sampler("model", steps).sample(settings["count"], settings["seed"])
        distances[steps] = task.reference.distance(images, task.extractor)
    write_json(task.out / RESULT, distances)


def inspection(task: Task) -> None:
    import numpy as np

    from pfm.data.tensors import in_batches
    from pfm.metrics.neighbours import check_copying
    from pfm.model.inspection import mean_divergence, trace
    from pfm.model.model import Model

    data, device = task.data, task.device.handle
    inspected = Model.from_file(task.model("model")).to(device)
    drawn = load_images(task.input("samples") / SAMPLES).images
    figures, arrays = check_copying(drawn, data, inspected.recipe.training.flips, device)
    fitted, held_out = data.split()
    real = data.images[np.concatenate([held_out, fitted])[:DIVERGENCE_IMAGES]]
    shares = [mean_divergence(inspected, batch) * len(batch) for batch in in_batches(real, 16, device)]
    write_json(task.out / RESULT, figures | {"divergence": sum(shares) / len(real)})
    np.savez_compressed(task.out / ARRAYS, allow_pickle=False, **arrays, **trace(inspected, device))


def snapshots(task: Task) -> None:
    from pfm.model.model import Model
    from pfm.model.sampler import Sampler
    from pfm.training.snapshots import Snapshots

    settings, recipe = task.job.settings, task.model("model").recipe
    if recipe.distillation.length:  # which comes after the snapshots
        recipe = recipe.replace({"distillation.length": 0, "sampling.steps": None})
    stages = [Snapshots(task.input(recipe.network_name(n)), settings["snapshots"]) for n in range(recipe.network_count)]
    points = []
    for number in sorted(stages[0].seconds()):
        file = merge_files([ModelFile.load(stage.file(number), task.plan.plugins) for stage in stages], recipe)
        images = Sampler(Model.from_file(file), task.device).sample(settings["count"], settings["seed"])
        seconds = sum(stage.seconds()[number] for stage in stages)
        points.append([seconds, task.reference.distance(images, task.extractor)])
    write_json(task.out / RESULT, {settings["features"]: points})


def complexity(task: Task) -> None:
    from pfm.metrics.complexity import partition_speedups

    side = task.job.settings["side"]
    rows = partition_speedups(task.device, side=side)
    write_json(task.out / RESULT, {"side": side, "device": str(task.device), "rows": rows})


def timing(task: Task) -> None:
    from pfm.metrics.timing import time_samplers

    # A variant whose samples were refused has nothing to time.
    working = {
        run.variant
        for run in task.plan.runs
        if task.store.finished(run.samples) and run.model in task.job.inputs.values()
    }
    samplers = {
        (variant, str(steps or "default")): (
            task.sampler(variant, steps),
            timed["count"],
        )
        for variant, timed in task.job.settings.items()
        if variant in working
        for steps in (None, *timed["steps"])
    }
    result: dict[str, dict[str, Any]] = {}
    for (variant, steps), measured in time_samplers(samplers).items():
        result.setdefault(variant, {})[steps] = measured
    write_json(task.out / RESULT, result)


def report(task: Task) -> None:
    from pfm.report.page import write_report

    write_report(gather(task.plan, task.store), task.out)


WORK: dict[str, Callable[[Task], None]] = {
    work.__name__: work
    for work in (
        data,
        weights,
        classifier,
        reference,
        train,
        distill,
        model,
        samples,
        score,
        frontier,
        inspection,
        snapshots,
        complexity,
        timing,
        report,
    )
}
