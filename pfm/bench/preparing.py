"""Reading data: camera JPEGs against torchvision's ImageFolder, and arrays too large to hold."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from pfm.bench.commands import run_python
from pfm.data.folders import worker_count
from pfm.data.sources import load_images
from pfm.data.writing import write_images
from pfm.files import cache_folder
from pfm.metrics.timing import time_turns

CAMERA = (3000, 4000)
SIDE = 32


def compare_preparing(count: int, rounds: int) -> list[dict[str, Any]]:
    from torch.utils.data import DataLoader
    from torchvision import transforms
    from torchvision.datasets import ImageFolder

    with tempfile.TemporaryDirectory() as folder:
        _write_photographs(Path(folder, "class"), count)
        steps = transforms.Compose([transforms.Resize(SIDE), transforms.CenterCrop(SIDE), transforms.PILToTensor()])
        # The workers start in the warm-up turn, so their imports do not count against the peer.
        loader = DataLoader(ImageFolder(folder, steps), 4, num_workers=worker_count(), persistent_workers=True)
        turns = {
            "ImageFolder": lambda: sum(len(images) for images, _ in loader),
            "pfm": lambda: len(load_images(folder, (SIDE, SIDE)).images),
        }
        times = time_turns(turns, rounds)
    theirs = times["ImageFolder"]["ms_per_image"]
    return [{"reader": name, **timed, "times faster": theirs / timed["ms_per_image"]} for name, timed in times.items()]


def _write_photographs(folder: Path, count: int) -> None:
    """Smooth colours with a sensor's grain, which makes files of a camera's size."""
    random, (height, width) = np.random.default_rng(0), CAMERA
    scene = Image.fromarray(random.integers(16, 240, (30, 40, 3), np.uint8)).resize((width, height))
    folder.mkdir()
    Image.fromarray(np.asarray(scene) + random.integers(0, 12, (height, width, 1), np.uint8)).save(
        folder / "0.jpg", quality=92
    )
    for number in range(1, count):
        (folder / f"{number}.jpg").hardlink_to(folder / "0.jpg")


def large_data(counts: tuple[int, ...]) -> list[dict[str, Any]]:
    """On 64×64 colour images. The scratch folder is in the cache, since /tmp is often memory."""
    rows, block = [], np.random.default_rng(0).integers(0, 256, (100, 64, 64, 3), np.uint8)
    cache_folder().mkdir(parents=True, exist_ok=True)
    for count in counts:
        with tempfile.TemporaryDirectory(dir=cache_folder()) as folder:
            write_images((block[: count - n] for n in range(0, count, 100)), count, data := Path(folder, "data.npz"))
            commands = {
                "prepare, to 32×32": ["prepare", data, "--out", Path(folder, "small.npz")],
                "train, 20 steps": ["train", data, "--steps", 20, "--out", Path(folder, "model")],
            }
            for title, words in commands.items():
                run = run_python("-m", "pfm", *words)
                rows.append(
                    {"command": title, "images": count, "data, MB": data.stat().st_size / 1e6}
                    | {"seconds": run.seconds, "peak MB": run.peak_megabytes}
                )
    return rows
