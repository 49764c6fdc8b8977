"""`pfm score` against pytorch-fid's command, on the same folders with the same weights."""

import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file

from pfm.bench.commands import run_python
from pfm.data.writing import write_images
from pfm.devices import Device
from pfm.files import file_digest
from pfm.metrics.weights import CANONICAL_FILE, inception_weights

# The command, with its hash check aimed at the stand-in. Users have no way to do this, on purpose.
_PFM = "import pfm.cli, pfm.metrics.weights as weights; weights.CANONICAL_SHA256 = {!r}; pfm.cli.main()"
# pytorch-fid's command asks sqrtm for an error estimate that it never reads, and that SciPy no longer gives.
_PYTORCH_FID = (
    "from scipy import linalg; from pytorch_fid.fid_score import main; "
    "sqrtm = linalg.sqrtm; linalg.sqrtm = lambda matrix, disp: (sqrtm(matrix), None); main()"
)


def compare_scoring(samples: np.ndarray, reference: np.ndarray, device: Device) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        folders = [home / "samples", home / "reference"]
        for images, folder in zip((samples, reference), folders, strict=True):
            write_images([images], len(images), folder)
        weights = _write_stand_in(home / "hub" / "checkpoints" / CANONICAL_FILE)
        places = {"TORCH_HOME": name, "PFM_CACHE": name}
        arguments = [*folders, "--device", device.handle]
        theirs = run_python("-c", _PYTORCH_FID, *arguments, **places)
        runs = {"pytorch-fid": (theirs, float(theirs.stdout.split()[-1]))}
        for title in ("pfm score", "pfm score, reference seen before"):
            ours = run_python("-c", _PFM.format(file_digest(weights)), "score", *arguments, "--json", **places)
            runs[title] = ours, json.loads(ours.stdout)["distance"]
    return [
        {"command": title, "seconds": run.seconds, "times faster": theirs.seconds / run.seconds}
        | {
            "peak MB": run.peak_megabytes,
            "score": score,
            "difference, %": abs(score / runs["pytorch-fid"][1] - 1) * 100,
        }
        for title, (run, score) in runs.items()
    ]


def _write_stand_in(file: Path) -> Path:
    """The `inception-tv` weights in the canonical file's layout, which can be had where GitHub cannot be reached."""
    weights = {name: w for name, w in load_file(inception_weights("inception-tv")).items() if "AuxLogits" not in name}
    file.parent.mkdir(parents=True)
    torch.save(weights | {"fc.weight": torch.zeros(1008, 2048), "fc.bias": torch.zeros(1008)}, file)
    return file
