"""Training a whole model in one process, network after network, so that the same call resumes it."""

import logging
import shutil
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from pfm.errors import DivergedError, PfmError
from pfm.files import array_digest, cache_folder, digest, read_json, write_json
from pfm.model.storage import ModelFile, merge_files
from pfm.training.preview import Preview
from pfm.training.team import Team
from pfm.training.train import Course, save_once

log = logging.getLogger(__name__)

# Of a time budget. The rest is for start-up, timing some steps, validation, checkpoints and previews.
TRAINING_SHARE = 0.87
PROBE_SHARE = 0.025
MAX_PROBE_SECONDS = 20


def train_model(course: Course, out: Path | None = None, minutes: float | None = None) -> ModelFile:
    """Checkpoints lie beside `out`, or else in the cache, in a folder that is named by all that decides them."""
    name, team = _identity(course, minutes), Team.join()
    folder = out.with_name(f".{out.name}.{name}.partial") if out else cache_folder() / "training" / name
    preview = Preview(out.with_suffix(".preview.png"), course.device) if out and team.leads else None
    try:
        with FileLock(folder / f"{team.rank}.lock", timeout=0):
            if minutes:
                course = _within(minutes, course, folder / "steps.json")
            model = _train_networks(course, folder, preview)
            if out:
                save_once(model, out)
    except Timeout:
        raise PfmError("Another process is training this very model. Wait for it to end.") from None
    except DivergedError:
        shutil.rmtree(folder, ignore_errors=True)
        if preview:
            preview.file.unlink(missing_ok=True)
        raise
    team.wait()
    if team.leads:
        shutil.rmtree(folder)
    if preview:
        preview.draw(model)
    return model


def _identity(course: Course, minutes: float | None) -> str:
    arrays = [course.data.images, course.data.labels, *(course.start.weights.values() if course.start else ())]
    settings = course.recipe.model_dump(mode="json", exclude={"sampling"})
    return digest([settings, minutes, course.classes, *map(array_digest, arrays)])


def _train_networks(course: Course, folder: Path, preview: Preview | None) -> ModelFile:
    def once(job: str, run: Callable[..., ModelFile]) -> ModelFile:
        if not (file := folder / job / "model").exists():
            save_once(run(folder=file.parent), file)
        return ModelFile.load(file, course.recipe.plugins)

    networks = preview.finished if preview else []
    for index in range(course.recipe.network_count):
        network = once(f"train-{index}", partial(course.train, index, watch=preview))
        if course.recipe.distillation.length:
            network = once(f"distill-{index}", partial(course.distill, index, network))
        networks.append(network)
    return merge_files(networks, course.recipe)


def _within(minutes: float, course: Course, record: Path) -> Course:
    """Times a few steps, once. A resumed run reads the count that came of it."""

    def with_steps(steps: int) -> Course:
        return replace(course, recipe=course.recipe.replace({"training": {"steps": steps, "epochs": None}}))

    team, recipe = Team.join(), course.recipe
    if not record.exists():
        trial, middle = with_steps(1), recipe.network_count // 2
        learner = trial.learner(middle)
        probe = min(MAX_PROBE_SECONDS, PROBE_SHARE * 60 * minutes)
        seconds = learner.seconds_per_step(probe)
        if recipe.distillation.length:
            distiller = trial.distiller(middle, learner.objective.model.to_file())
            seconds += recipe.distillation.length * distiller.seconds_per_step(probe / 2)
        if team.leads:
            write_json(record, max(1, round(TRAINING_SHARE * 60 * minutes / seconds / recipe.network_count)))
        team.wait()
    log.info("%g minutes make %d steps", minutes, steps := read_json(record))
    return with_steps(steps)
