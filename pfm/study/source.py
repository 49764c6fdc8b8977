"""Which source files decide each kind of job, and their fingerprints."""

import io
import tokenize
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from pfm.files import digest
from pfm.plugins import module_file

PACKAGE = Path(__file__).parent.parent

_NETWORKS = ["flow/*.py", "nets/*.py", "model/stage.py", "data/tensors.py"]
_TRAINING = [*_NETWORKS, "data/batches.py", "training/objective.py", "training/update.py", "training/loop.py"]
_SAMPLING = [*_NETWORKS, "model/model.py", "model/request.py"]
_SCORING = [f"metrics/{name}.py" for name in ("features", "inception", "distances", "neighbours", "score")]
DECIDED_BY = {
    "data": [
        "data/dataset.py",
        "data/pixels.py",
        "data/folders.py",
        "data/arrays.py",
        "data/named.py",
        "data/sources.py",
    ],
    "weights": [],
    "classifier": ["metrics/classifier.py", "data/batches.py"],
    "reference": _SCORING,
    "train": [*_TRAINING, "training/flow_matching.py"],
    "distill": [*_TRAINING, "training/distillation.py"],
    "model": ["model/storage.py"],
    "samples": [*_SAMPLING, "model/sampler.py"],
    "score": _SCORING,
    "frontier": [*_SAMPLING, "model/sampler.py", *_SCORING],
    "inspection": [*_SAMPLING, "model/inspection.py", "metrics/neighbours.py"],
    "snapshots": [*_SAMPLING, "model/sampler.py", "training/snapshots.py", *_SCORING],
    "complexity": [*_SAMPLING, "model/sampler.py", "metrics/timing.py", "metrics/complexity.py"],
    "timing": [*_SAMPLING, "model/sampler.py", "metrics/timing.py"],
    "report": ["report/*.*", "data/grids.py", "study/outcomes.py"],
}


@cache
def source_of(kind: str) -> dict[str, str]:
    files = sorted(file for pattern in DECIDED_BY[kind] for file in PACKAGE.glob(pattern))
    return {file.relative_to(PACKAGE.parent).as_posix(): _fingerprint(file) for file in files}


def source_of_plugins(modules: Iterable[str]) -> dict[str, str]:
    return {f"{module}.py": _fingerprint(module_file(module)) for module in modules}


@cache
def _fingerprint(file: Path) -> str:
    text = file.read_text("utf-8-sig")
    return digest(without_comments(text) if file.suffix == ".py" else text)


def without_comments(code: str) -> str:
    """Cuts the text itself, since tokens and syntax trees differ between Python versions."""
    lines = code.split("\n")
    for token in tokenize.generate_tokens(io.StringIO(code).readline):
        if token.type == tokenize.COMMENT:
            row, column = token.start
            lines[row - 1] = lines[row - 1][:column]
    return "\n".join(line.rstrip() for line in lines if line.strip())
