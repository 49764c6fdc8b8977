"""Running a whole command, as a user would, for its time and its peak memory."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil

from pfm.errors import PfmError


@dataclass(frozen=True)
class Finished:
    stdout: str
    seconds: float
    peak_megabytes: float  # without mapped files, whose pages the kernel takes back as it needs them


def run_python(*arguments: object, **environment: str) -> Finished:
    started, command, peak = time.perf_counter(), [sys.executable, *map(str, arguments)], 0
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | environment) as process:
        watched = psutil.Process(process.pid)
        while process.returncode is None:
            with suppress(psutil.NoSuchProcess):
                memory = watched.memory_info()
                peak = max(peak, memory.rss - getattr(memory, "shared", 0))
            with suppress(subprocess.TimeoutExpired):
                stdout, _ = process.communicate(timeout=0.05)
    if process.returncode:
        raise PfmError(f"This command failed, for the reason above: {' '.join(command)}")
    return Finished(stdout, time.perf_counter() - started, peak / 1e6)
