"""Which device runs the work, and in which precision."""

import ctypes
import logging
import os
import platform
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch

from pfm.errors import PfmError
from pfm.files import cache_folder

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Device:
    handle: torch.device
    bf16: bool

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.handle.type, torch.bfloat16, enabled=self.bf16)

    def synchronize(self) -> None:
        if self.handle.type != "cpu":
            torch.accelerator.synchronize(self.handle)

    def seed_global_generator(self, seed: int) -> None:
        """torch.manual_seed would visit every kind of device, which takes as long as a small layer."""
        if self.handle.type == "cpu":
            torch.default_generator.manual_seed(seed)
        else:
            torch.get_device_module(self.handle).manual_seed(seed)

    def __str__(self) -> str:
        precision = "bf16" if self.bf16 else "fp32"
        if self.handle.type == "cuda":
            return f"cuda ({torch.cuda.get_device_name(self.handle)}), {precision}"
        if self.handle.type == "cpu":
            threads = torch.get_num_threads()
            return f"cpu ({_processor()}, {threads} thread{'s' * (threads > 1)}), {precision}"
        return f"{self.handle}, {precision}"


def pick_device(name: str = "auto", fp32: bool = False) -> Device:
    """`auto` is CUDA, else an Apple GPU, else the CPU. A device asked for by name is never swapped."""
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name == "auto":
        name = next(kind for kind, present in available.items() if present)
    kind = name.partition(":")[0]
    if kind not in available or not re.fullmatch(r"\w+(:\d+)?", name):
        raise PfmError(f"Unknown device '{name}'. Choose from: auto, cuda, cuda:N, mps, cpu.")
    if not available[kind]:
        raise PfmError(f"The device '{name}' was asked for and cannot be used: {_why_missing(kind)}.")
    if name == "cuda":
        name = f"cuda:{os.environ.get('LOCAL_RANK', 0)}"
    device = torch.device(name)
    if kind == "cuda":
        if device.index >= torch.cuda.device_count():
            raise PfmError(f"There is no {name}: {torch.cuda.device_count()} GPUs are visible.")
        torch.cuda.set_device(device)
    return Device(device, bf16=not fp32 and _has_bf16_units(kind))


def start_device(name: str = "auto", fp32: bool = False) -> Device:
    """What a command does before it computes: picks the device, says so, and tunes its own process."""
    device = pick_device(name, fp32)
    log.info("device: %s", device)
    _keep_freed_memory()
    torch.backends.cudnn.benchmark = True
    os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", str(cache_folder().resolve() / "compiled"))
    return device


def largest_that_fits(run: Callable[[int], object], size: int) -> int:
    """Halves a batch until `run` has room for it on the device."""
    while True:
        try:
            run(size)
        except torch.OutOfMemoryError:
            if size == 1:
                raise PfmError("One image does not fit in the device's memory. Use a smaller network.") from None
            size = (size + 1) // 2
        else:
            return size


def _keep_freed_memory() -> None:
    """glibc hands each large tensor back to the kernel, and the next one pays a fault per page."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max, libc = -1, -4, ctypes.CDLL(None)
        libc.mallopt(trim_threshold, 2**30)
        libc.mallopt(mmap_max, 0)  # not a high mmap threshold, which glibc up to 2.34 refuses


def _has_bf16_units(kind: str) -> bool:
    if kind == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return kind == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)


def _why_missing(kind: str) -> str:
    if kind == "mps":
        return "PyTorch finds no Apple GPU"
    if torch.version.cuda is None:
        return f"PyTorch {torch.__version__} was built without CUDA; install a CUDA build"
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", "unset")
    return (
        f"PyTorch finds no working GPU on {platform.node()} (CUDA_VISIBLE_DEVICES is {visible}); "
        f"check with nvidia-smi that the driver supports CUDA {torch.version.cuda}"
    )


def _processor() -> str:
    if sys.platform == "linux" and (found := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())):
        return found[1]
    return platform.machine()
