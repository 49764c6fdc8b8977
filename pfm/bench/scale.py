"""Sampling at both ends: one image from a loaded model, and a great many to a file."""

import json
import tempfile
from pathlib import Path
from typing import Any

from pfm.bench.commands import run_python
from pfm.devices import Device
from pfm.metrics.timing import time_turns
from pfm.model.sampler import load_sampler


def one_image(model: Path, device: Device) -> list[dict[str, float]]:
    sampler = load_sampler(model, device)
    return list(time_turns({"one": lambda: len(sampler.sample(1))}, rounds=200).values())


def many_images(model: Path, device: Device, counts: tuple[int, ...]) -> list[dict[str, Any]]:
    rows = []
    for count in counts:
        with tempfile.TemporaryDirectory() as folder:
            options = ["--n", count, "--out", Path(folder, "samples.npz"), "--device", device.handle, "--json"]
            run = run_python("-m", "pfm", "sample", model, *options)
        written = json.loads(run.stdout)["ms_per_image_with_writing"]
        rows.append(
            {"images": count, "ms_per_image": written, "command, s": run.seconds, "peak MB": run.peak_megabytes}
        )
    return rows
