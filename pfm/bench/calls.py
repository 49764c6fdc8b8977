"""Each command and Python call beside its floor: its arithmetic at the rate of large matrix products."""

import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch

import pfm
from pfm.bench.cases import Case
from pfm.bench.commands import run_python
from pfm.compiling import count_operations
from pfm.devices import Device, pick_device

Row = dict[str, Any]


def matrix_rate(device: Device) -> float:
    """Operations a second, in the precision that the networks use."""
    side = 1024 if device.handle.type == "cpu" else 8192
    matrix = torch.randn(side, side, device=device.handle, dtype=torch.bfloat16 if device.bf16 else None)
    return 2 * side**3 / _fastest(lambda: float((matrix @ matrix)[0, 0]), 20)


def compare_calls(cases: tuple[Case, ...], device: Device, rate: float) -> list[Row]:
    """`rate` is the device's `matrix_rate`."""
    importing = _fastest(partial(run_python, "-c", "import torch"), 3)
    rows: list[Row] = []
    for case in cases:
        with tempfile.TemporaryDirectory() as folder:
            for name, (call, words) in _calls(case, Path(folder)).items():
                # The counter cannot see into a CUDA graph. Its run also warms the caches.
                counting = partial(call, device=pick_device("cpu"))
                if name == "score":
                    counting()  # trains the classifier, which is done once
                floor = count_operations(counting) / rate
                in_python = _fastest(partial(call, device=device), 1)
                by_command = run_python("-m", "pfm", *words, "--device", device.handle).seconds
                rows.append(
                    {"call": name, "input": str(case), "arithmetic, s": floor}
                    | {"Python, s": in_python, "over arithmetic": in_python / floor}
                    | {"command, s": by_command, "over arithmetic and import": by_command / (importing + floor)}
                )
    helping = _fastest(partial(run_python, "-m", "pfm", "--help"), 3)
    return [*rows, {"call": "--help", "command, s": helping}, {"call": "import torch", "command, s": importing}]


def _calls(case: Case, folder: Path) -> dict[str, tuple[Callable[..., object], list[object]]]:
    """Each in Python and as a command's words. The commands make the files that later calls read."""
    data, model, drawn = folder / "data.npz", folder / "model.safetensors", folder / "drawn.npz"
    case.data().save(data)
    count, kept, replace = case.images, case.degree // 2, "--overwrite"
    return {
        "train": (
            partial(pfm.train, data, case.degree, steps=case.steps),
            ["train", data, "--degree", case.degree, "--steps", case.steps, "--out", model, replace],
        ),
        "sample": (
            lambda device: pfm.load(model, device=device).sample(count),
            ["sample", model, "--n", count, "--out", drawn, replace],
        ),
        "complete": (
            lambda device: pfm.load(model, device=device).complete(data, kept),
            ["sample", model, "--complete", data, "--keep", kept, "--n", 1, "--out", drawn, replace],
        ),
        "score": (
            partial(pfm.score, drawn, data, "classifier"),
            ["score", drawn, data, "--features", "classifier"],
        ),
    }


def _fastest(call: Callable[[], object], tries: int) -> float:
    return min(timeit.repeat(call, number=1, repeat=tries))
